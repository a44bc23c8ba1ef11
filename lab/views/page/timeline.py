"""One repository's attempts, decisions and plan edits, in the ledger's order."""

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
    share = None
    if attempt.wall and attempt.seconds is not None:
        share = attempt.seconds / attempt.wall
    who = ", ".join(who_did(attempt))
    if not kind_of(attempt.agent).has_model:
        who = f"agent {attempt.agent}"
    paths = (state.tree / file for file in (attempt.artifact, f"{attempt.folder}/{STDOUT}"))
    files = [shown(path) for path in paths if not fault(path)]
    charged = state.plans.is_charged(attempt)
    return Tile(attempt, _tone(state, attempt), charged, time_used(attempt), share, who, files)


def _tone(state: State, attempt: Attempt) -> str:
    if attempt.outcome:
        return "bad" if attempt.outcome in REFUSALS else "idle"
    return "warn" if state.plans.is_rejection(attempt) else "good"
