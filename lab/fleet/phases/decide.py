"""Joining the verdicts on one commit."""

from itertools import takewhile

from lab.core.record import Attempt
from lab.fleet.follow_ups import write_follow_ups
from lab.fleet.phases.phase import TicketPhase, cut
from lab.store.files import read_tail
from lab.turn.phase import Verdict

_NOTES_BYTES, _NOTES_CHARS = 1 << 20, 8000


def run(work: TicketPhase) -> Verdict:
    verdicts = (a for a in reversed(work.phase.history.attempts) if a.verdict)
    latest: dict[str, Attempt] = {}
    for attempt in takewhile(lambda a: a.phase != "implement", verdicts):
        if attempt.commit == work.head:
            latest.setdefault(attempt.phase, attempt)
    said = {phase: attempt.verdict for phase, attempt in latest.items()}
    owed = {"verify": "GREEN", "adversary": "PASS", "review": "PASS"}
    if said.get("verify") == "SUSPECT":
        owed |= {"verify": "SUSPECT", "adjudicate": "BENIGN"}
    facts = ", ".join(f"{phase} said {said.get(phase, 'nothing')}" for phase in owed)
    reviews = [latest[phase] for phase in ("adversary", "review") if phase in latest]
    written = [path for review in reviews for path in write_follow_ups(work.member, review)]
    also = f" Follow-ups: {', '.join(written)}." if written else ""
    if all(said.get(phase) == verdict for phase, verdict in owed.items()):
        return work.say("PASS", f"{work.head[:12]} is blessed: {facts}.{also}")
    notes = [_notes(work, review) for review in reviews if review.verdict == "FAIL"]
    return work.say("FAIL", "\n\n".join((f"{work.head[:12]} is rejected: {facts}.{also}", *notes)))


def _notes(work: TicketPhase, review: Attempt) -> str:
    state = work.phase.state
    notes = read_tail(state.tree / (review.artifact or ""), _NOTES_BYTES)
    return f"The notes of {review.phase}:\n{cut(notes.decode(errors='replace'), _NOTES_CHARS)}"
