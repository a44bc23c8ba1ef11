"""A phase's prompt: the facts, then the plan's body, which is never templated."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from lab.core.history import History
from lab.core.plan import Plan
from lab.core.planset import PlanSet
from lab.core.record import RESUME, TELL, Attempt
from lab.formats import counted, format_duration
from lab.formats.excerpt import excerpt, unstyled

# docs/plan-sets.md states these.
_TABLES_CHARS, _LEAST_CHARS = 24_000, 200
_MOST_QUOTED, _STILL_QUOTED = 100, 20


class Facts(NamedTuple):
    """Paths are absolute. `cycle` is what the verdict must say; `during` is the cycle under way.

    `brief` is a task that every phase of this repository is given, such as a ticket.
    """

    repo: str
    cycle: int
    during: int
    ceiling: int
    tree: str
    checkout: str
    reads: dict[str, str | None]
    artifact: str
    verdict: str
    brief: str = ""


def compose(plans: PlanSet, plan: Plan, history: History, facts: Facts) -> str:
    sections = [
        *_facts(plan, facts, _anchor(plan, history, facts.during)),
        *_owed(plan, facts),
        *(("## The task", facts.brief.strip()) if facts.brief else ()),
        *_briefing(plan, history),
        *_rejections(plans, plan, history, facts),
        *_guidance(history),
        *("## Instructions", plan.body),
    ]
    return "\n\n".join(sections) + "\n"


def _anchor(plan: Plan, history: History, cycle: int) -> str | None:
    """An agent could pass its opinion on in the anchor, so for a blind phase a command's wins."""
    computed = (a for a in reversed(history.attempts) if a.verdict and a.by_command)
    latest = next(computed, None) if plan.blind else None
    return latest.anchor if latest and latest.during == cycle else history.anchor


def _facts(plan: Plan, facts: Facts, anchor: str | None) -> Iterator[str]:
    changes = "kept as a commit" if plan.edits else "thrown away"
    yield "# Your phase"
    yield "\n".join(
        (
            f"- Repository: {facts.repo}",
            f"- Cycle: {facts.cycle} of {facts.ceiling}",
            f"- Phase: {plan.phase}",
            f"- Wall: {format_duration(plan.wall)}. You are stopped then, and nothing counts.",
            f"- Checkout: {facts.checkout} (your working folder; changes to it are {changes})",
            *([f"- Anchor: {unstyled(anchor)}"] if anchor else []),
        )
    )
    if facts.reads:
        lines = (f"- {name}: {path or '(not written)'}" for name, path in facts.reads.items())
        yield "\n".join(("Read:", *lines))


def _owed(plan: Plan, facts: Facts) -> Iterator[str]:
    document = {
        "phase": plan.phase,
        "repo": facts.repo,
        "cycle": facts.cycle,
        "verdict": " | ".join(plan.emits),
        "table": "why, in a few sentences",
    }
    yield (
        "Write both of these before you stop, whatever your verdict:\n"
        f"- the artifact, a regular file that is not empty: {facts.artifact}\n"
        f"- the verdict, one JSON object: {facts.verdict}"
    )
    yield json.dumps(document, ensure_ascii=False)
    yield (
        f'"verdict" is exactly one of: {", ".join(plan.emits)}. Add "anchor" if the instructions '
        "ask for one. Nobody is there to answer a question. Outside the checkout, write only in "
        "the folder of those two files: any other change to the run tree, the plans or lab.yaml "
        "makes this attempt unusable."
    )


def _briefing(plan: Plan, history: History) -> Iterator[str]:
    """What a command last worked out for this phase."""
    for record in reversed(history.events):
        briefing = record.facts.get("briefing")
        if isinstance(briefing, dict) and plan.phase in briefing:
            yield unstyled(str(briefing[plan.phase]))
            return


def _rejections(plans: PlanSet, plan: Plan, history: History, facts: Facts) -> Iterator[str]:
    rejections = list(filter(plans.is_rejection, history.attempts))
    if plan.blind:
        rejections = [attempt for attempt in rejections if attempt.during != facts.during]
    if not rejections:
        return
    yield "## Rejections so far, oldest first"
    if len(rejections) > _MOST_QUOTED:
        yield _counted(rejections[:-_STILL_QUOTED], facts.tree)
        rejections = rejections[-_STILL_QUOTED:]
    entries, left = [], _TABLES_CHARS
    for attempt in reversed(rejections):
        # Each leaves a third of the room to those before it, and a short one leaves more.
        table = excerpt(attempt.table, max(left * 2 // 3, _LEAST_CHARS))
        left -= len(table)
        entries.append(_quoted(attempt, table, facts.tree))
    yield from reversed(entries)


def _quoted(attempt: Attempt, table: str, tree: str) -> str:
    lines = [unstyled(f"### Cycle {attempt.during}, {attempt.phase}: {attempt.result}")]
    if attempt.anchor:
        lines.append(f"Anchor: {unstyled(attempt.anchor)}")
    if table:
        lines.append(table)
    if table != attempt.table:
        lines.append(f'The whole "table": {tree}/{attempt.file}')
    if attempt.artifact:
        lines.append(f"Its artifact: {tree}/{attempt.artifact}")
    return "\n".join(lines)


def _counted(rejections: list[Attempt], tree: str) -> str:
    """One line for each kind, so that a prompt does not grow with the ledger."""
    kinds: dict[tuple[str, str], list[Attempt]] = {}
    for attempt in rejections:
        kinds.setdefault((attempt.phase, attempt.result), []).append(attempt)
    lines = [
        f"### The first {len(rejections)}",
        f'Each is the "table" of a record, <cycle>-<phase>-<try>.json, in: {tree}/attempts',
    ]
    for (phase, result), attempts in kinds.items():
        first, last = attempts[0].file, attempts[-1].file
        times = counted(len(attempts), "time")
        lines.append(unstyled(f"- {phase}: {result}, {times}, from {first} to {last}"))
    return "\n".join(lines)


def _guidance(history: History) -> Iterator[str]:
    if notes := notes_in(history):
        yield "## What a person said about this work, oldest first"
        yield notes


def notes_in(history: History) -> str:
    """What a person has said, as a list."""
    notes = (d.why for d in history.decisions if d.kind in (RESUME, TELL) and d.why.strip(". "))
    return "\n".join(f"- {unstyled(note)}" for note in notes)
