"""One repository's attempts, decisions and plan edits, in the ledger's order."""

from contextlib import suppress
from typing import NamedTuple

from lab.agents.kinds import kind_of
from lab.core.plan import STDOUT
from lab.core.record import REFUSALS, Attempt
from lab.store.files import fault, shown
from lab.store.state import State
from lab.views.story import Remark, time_used, told_events, who_did

MOST_EVENTS = 200


class Tile(NamedTuple):
    """One attempt on the timeline. `share` is the part of its wall that it used, if known."""

    attempt: Attempt
    tone: str
    charged: bool
    time: str
    share: float | None
    who: str
    files: list[str]
    kind: str = "attempt"


def timeline(state: State) -> list[Tile | Remark]:
    earlier = max(0, len(state.history.events) - MOST_EVENTS)
    told: list[Tile | Remark] = []
    if earlier:
        told.append(Remark("note", f"Earlier records left out: {earlier:,}. `why` tells them all."))
    for event in told_events(state, earlier):
        told.append(_tile(state, event) if isinstance(event, Attempt) else event)
    return told + [Remark("note", note) for note in state.notes()]


def _tile(state: State, attempt: Attempt) -> Tile:
    plans = state.plans
    seconds, wall = attempt.seconds, attempt.wall
    files = (attempt.artifact, f"{attempt.folder}/{STDOUT}")
    return Tile(
        attempt,
        _tone(state, attempt),
        plans.is_charged(attempt),
        time_used(attempt),
        seconds / wall if seconds is not None and wall else None,
        ", ".join(who_did(attempt))
        if kind_of(attempt.agent).has_model
        else f"agent {attempt.agent}",
        [shown(state.tree / f) for f in files if f and _is_there(f"{state.tree}/{f}")],
    )


def _is_there(path: str) -> bool:
    with suppress(ValueError):  # a record may name what no file can be called
        return not fault(path)
    return False


def _tone(state: State, attempt: Attempt) -> str:
    if attempt.outcome:
        return "bad" if attempt.outcome in REFUSALS else "idle"
    return "warn" if state.plans.is_rejection(attempt) else "good"
