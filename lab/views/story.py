"""`why`: a repository's whole record, in order."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from lab.core.cost import format_cost
from lab.core.plan import STDOUT
from lab.core.record import Attempt, Decision
from lab.crank import Turn
from lab.formats.duration import format_duration
from lab.formats.wording import counted
from lab.store.files import fault, shown
from lab.store.state import State
from lab.views.position import position_row, turn_text

_TABLE_CHARS = 4000
_DEEDS = {
    "resume": "resumed it",
    "consent": "consented",
    "withdraw": "withdrew it",
    "accept": "accepted it",
}


def story_row(state: State) -> dict[str, Any]:
    edits = dict(plan_edits(state))
    attempts = [
        {
            **attempt.data,
            "file": attempt.file,
            "charged": state.plans.is_charged(attempt),
            "log": f"{state.plans.folder_of(attempt)}/{STDOUT}",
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
    admission, edits = state.admission, dict(plan_edits(state))
    pin = (admission.commit or "")[:12]
    origin = f"{admission.source} at {pin}" if admission.source else "kept by hand"
    parts = [f"{state.repo}: {origin}, plan set {admission.plans}"]
    for event in state.history.events:
        if event.file in edits:
            parts.append(edits[event.file])
        parts.append(_attempt(state, event) if isinstance(event, Attempt) else decision_text(event))
    spent = state.position.spent
    charged = sum(map(state.plans.is_charged, state.history.attempts))
    totals = (
        f"{counted(len(state.history.attempts), 'attempt')}, {charged} charged. "
        f"Cost: {format_cost(spent.cost_usd, spent.partial)}."
    )
    ending = "\n".join((totals, *state.notes(), turn_text(Turn(state.standing, state))))
    return "\n\n".join(filter(None, (*parts, edits.get(""), ending)))


def plan_edits(state: State) -> Iterator[tuple[str, str]]:
    """Each edit to the plan set, under the record of the first attempt that ran with it.

    One that no attempt has run with yet comes under the empty name.
    """
    latest: dict[str, Attempt] = {}
    graph = None
    for attempt in state.history.attempts:
        said = []
        if graph and attempt.text("graph_sha256") not in (None, graph):
            said.append("graph.yaml was edited here.")
        graph = attempt.text("graph_sha256") or graph
        if now := attempt.text("plan_sha256"):
            before = latest.get(attempt.phase)
            if before and before.text("plan_sha256") != now:
                said.append(_edit(before, attempt.text("wall"), "here"))
            latest[attempt.phase] = attempt
        if said:
            yield attempt.file, "\n".join(said)
    said = [
        _edit(before, format_duration(plan.wall), "since it last ran")
        for phase, before in latest.items()
        if (plan := state.plans.plans.get(phase)) and plan.sha256 != before.text("plan_sha256")
    ]
    if graph not in (None, state.plans.graph.sha256):
        said.append("graph.yaml was edited since the last attempt.")
    if said:
        yield "", "\n".join(said)


def _edit(before: Attempt, wall: str | None, when: str) -> str:
    old = before.text("wall")
    change = f"its wall is still {wall}" if old == wall else f"its wall went from {old} to {wall}"
    return f"The plan of {before.phase} was edited {when}: {change}."


def _attempt(state: State, attempt: Attempt) -> str:
    again = f", try {attempt.number}" if attempt.number > 1 else ""
    uncharged = "" if state.plans.is_charged(attempt) else " (not charged)"
    head = f"cycle {attempt.during}, {attempt.phase}{again}: {attempt.result}{uncharged}"
    table = attempt.table
    if len(table) > _TABLE_CHARS:
        table = f"{table[:_TABLE_CHARS]}... (all of it is in {shown(state.tree / attempt.file)})"
    folder = state.tree / state.plans.folder_of(attempt)
    artifact = state.plans.artifact_of(attempt)
    lines = (
        indent(
            table, "| ", lambda _line: True
        ),  # so that an agent's text cannot pass for the lab's
        ", ".join(_facts(attempt)),
        artifact
        and not fault(state.tree / artifact)
        and f"artifact: {shown(state.tree / artifact)}",
        fault(folder / STDOUT) != "absent" and f"log: {shown(folder / STDOUT)}",
    )
    return "\n".join((head, *(indent(line, "  ") for line in lines if line)))


def _facts(attempt: Attempt) -> Iterator[str]:
    if agent := attempt.text("agent"):
        yield f"agent {agent}"
    if model := attempt.text("model"):
        why = attempt.text("model_why")
        yield f"model {model} ({why})" if why else f"model {model}"
    if wall := attempt.text("wall"):
        seconds = attempt.amount("seconds")
        yield f"{'unknown time' if seconds is None else format_duration(seconds)} of {wall}"
    usage = attempt.usage
    yield f"cost {format_cost(usage.cost_usd, usage.partial)}"
    if usage.has_tokens:
        yield f"{usage.input_tokens or 0:,} tokens in and {usage.output_tokens or 0:,} out"
    if attempt.data.get("sandboxed"):
        yield "sandboxed"
    if attempt.commit and attempt.text("base_commit") not in (None, attempt.commit):
        yield f"commit {attempt.commit[:12]}"


def decision_text(decision: Decision) -> str:
    effects = [f"{key} {value}" for key in ("agent", "model") if (value := decision.text(key))]
    if decision.cycles:
        effects.append(f"the ceiling rises by {decision.cycles}")
    if decision.goes_to:
        effects.append(f"on to {decision.goes_to[1]} in cycle {decision.goes_to[0]}")
    did = _DEEDS.get(decision.kind, f"decided ({decision.kind})")
    return f"A person {did}: {decision.why}" + (f"\n  {', '.join(effects)}" if effects else "")
