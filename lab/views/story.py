"""`why`: a repository's whole record, in order."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any, NamedTuple

from lab.core.plan import STDOUT
from lab.core.record import Attempt, Decision, Record
from lab.crank import Turn
from lab.formats import counted, format_duration, listed
from lab.store.files import fault, shown
from lab.store.state import State
from lab.views.position import position_row, turn_text

_TABLE_CHARS = 4000
_DEEDS = {
    "resume": "resumed it",
    "consent": "consented",
    "withdraw": "withdrew it",
    "accept": "accepted it",
    "publish": "published it",
    "update": "moved its fleet",
    "stop": "stopped it",
    "go_on": "let it go on",
    "tell": "left a note",
    "limits": "set the night's limits",
}


class Remark(NamedTuple):
    """What is told between attempts: an edit, a decision or a note."""

    kind: str
    text: str


def story_row(state: State) -> dict[str, Any]:
    edits = dict(_plan_edits(state))
    attempts = [
        {
            **attempt.data,
            "cost_usd": attempt.usage.cost_usd,
            "file": attempt.file,
            "charged": state.plans.is_charged(attempt),
            "log": f"{attempt.folder}/{STDOUT}",
            "edited": edits.get(attempt.file),
        }
        for attempt in state.history.attempts
    ]
    return {
        **position_row(state, state.standing),
        "source": state.admission.source,
        "commit": state.admission.commit,
        "plans": state.admission.plans,
        "attempts": attempts,
        "decisions": [decision.data for decision in state.history.decisions],
        "edited": edits.get(""),
    }


def story(state: State) -> str:
    admission = state.admission
    pin = (admission.commit or "")[:12]
    origin = f"{admission.source} at {pin}" if admission.source else "kept by hand"
    parts = [f"{state.repo}: {origin}, plan set {admission.plans}"]
    for event in told_events(state):
        parts.append(_attempt(state, event) if isinstance(event, Attempt) else event.text)
    spent = state.position.spent
    charged = sum(map(state.plans.is_charged, state.history.attempts))
    totals = (
        f"{counted(len(state.history.attempts), 'attempt')}, {charged} charged. "
        f"Cost: {spent.cost_text}."
    )
    ending = "\n".join((totals, *state.notes(), turn_text(Turn(state.standing, state))))
    return "\n\n".join((*parts, ending))


def told_events(state: State, first: int = 0) -> Iterator[Attempt | Remark]:
    """The records from the `first` on, each after any edit to the plans that came before it."""
    edits = dict(_plan_edits(state))
    for event in state.history.events[first:]:
        if event.file in edits:
            yield Remark("edit", edits[event.file])
        yield event if isinstance(event, Attempt) else Remark("decision", _decision(event))
    if "" in edits:
        yield Remark("edit", edits[""])


def _plan_edits(state: State) -> Iterator[tuple[str, str]]:
    """Each edit to the plan set, under the record of the first attempt that ran with it.

    One that no attempt has run with yet comes under the empty name.
    """
    latest: dict[str, Attempt] = {}
    graph = None
    for attempt in state.history.attempts:
        said = []
        if graph and attempt.graph_sha256 not in (None, graph):
            said.append("graph.yaml was edited here.")
        graph = attempt.graph_sha256 or graph
        if now := attempt.plan_sha256:
            before = latest.get(attempt.phase)
            if before and before.plan_sha256 != now:
                said.append(_edit(before, attempt.wall, "here"))
            latest[attempt.phase] = attempt
        if said:
            yield attempt.file, "\n".join(said)
    said = [
        _edit(before, plan.wall, "since it last ran")
        for phase, before in latest.items()
        if (plan := state.plans.plans.get(phase)) and plan.sha256 != before.plan_sha256
    ]
    if graph not in (None, state.plans.graph.sha256):
        said.append("graph.yaml was edited since the last attempt.")
    if said:
        yield "", "\n".join(said)


def _edit(before: Attempt, now: float | None, when: str) -> str:
    old, wall = (format_duration(each) if each else "unknown" for each in (before.wall, now))
    change = f"its wall is still {wall}" if old == wall else f"its wall went from {old} to {wall}"
    return f"The plan of {before.phase} was edited {when}: {change}."


def _attempt(state: State, attempt: Attempt) -> str:
    again = f", try {attempt.number}" if attempt.number > 1 else ""
    uncharged = "" if state.plans.is_charged(attempt) else " (not charged)"
    head = f"cycle {attempt.during}, {attempt.phase}{again}: {attempt.result}{uncharged}"
    table = attempt.table
    if len(table) > _TABLE_CHARS:
        table = f"{table[:_TABLE_CHARS]}... (all of it is in {shown(state.tree / attempt.file)})"
    folder = state.tree / attempt.folder
    artifact = attempt.artifact and state.tree / attempt.artifact
    lines = (
        # Quoted, so that an agent's text cannot pass for the lab's.
        indent(table, "| ", lambda _line: True),
        ", ".join(_facts(attempt)),
        artifact and not fault(artifact) and f"artifact: {shown(artifact)}",
        fault(folder / STDOUT) != "absent" and f"log: {shown(folder / STDOUT)}",
    )
    return "\n".join((head, *(indent(line, "  ") for line in lines if line)))


def who_did(record: Record) -> Iterator[str]:
    if record.agent:
        yield f"agent {record.agent}"
    if record.model:
        why = record.model_why if isinstance(record, Attempt) else None
        yield f"model {record.model} ({why})" if why else f"model {record.model}"


def time_used(attempt: Attempt) -> str:
    time = "unknown time" if attempt.seconds is None else format_duration(attempt.seconds)
    return f"{time} of {format_duration(attempt.wall)}" if attempt.wall else time


def _facts(attempt: Attempt) -> Iterator[str]:
    yield from who_did(attempt)
    if attempt.wall:
        yield time_used(attempt)
    usage = attempt.usage
    yield f"cost {usage.cost_text}"
    if usage.tokens:
        yield f"{usage.input_tokens or 0:,} tokens in and {usage.output_tokens or 0:,} out"
    if attempt.sandboxed:
        yield "sandboxed"
    if attempt.denied:
        yield f"not allowed to write {listed(attempt.denied, 12)}"
    if attempt.commit and attempt.base_commit not in (None, attempt.commit):
        yield f"commit {attempt.commit[:12]}"


def _decision(decision: Decision) -> str:
    effects = list(who_did(decision))
    if decision.ceiling:
        effects.append(f"{counted(decision.ceiling - 1, 'repair')} after the first attempt")
    if decision.cycles:
        effects.append(f"the ceiling rises by {decision.cycles}")
    if decision.goes_to:
        effects.append(f"on to {decision.goes_to[1]} in cycle {decision.goes_to[0]}")
    did = _DEEDS.get(decision.kind, f"decided ({decision.kind})")
    head = "It was stopped" if decision.limit else f"A person {did}"
    head += f": {decision.why}" if decision.why else "."
    return head + (f"\n  {', '.join(effects)}" if effects else "")
