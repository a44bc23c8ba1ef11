"""Joining the verdicts on one commit."""

from lab.core.record import Attempt
from lab.fleet.follow_ups import write_follow_ups
from lab.fleet.phases.phase import TicketPhase, cut
from lab.fleet.review import judgments, objections, reviewers
from lab.store.files import read_tail
from lab.store.protocol import Verdict

_NOTES_BYTES, _NOTES_CHARS = 1 << 20, 8000


def run(phase: TicketPhase) -> Verdict:
    plans, commit = phase.state.plans, phase.head[:12]
    latest = judgments(phase.history.attempts, phase.head)
    reviews = [latest[name] for name in reviewers(plans) if name in latest and latest[name].verdict]
    written = [path for review in reviews for path in write_follow_ups(phase.member, review)]
    also = f" Follow-ups: {', '.join(written)}." if written else ""
    if against := objections(plans, latest):
        notes = [_notes(phase, review) for review in reviews if review.verdict != "PASS"]
        rejected = f"{commit} is rejected: {', '.join(against)}.{also}"
        return phase.say("FAIL", "\n\n".join((rejected, *notes)))
    facts = ", ".join(f"{name} said {latest[name].result}" for name in reversed(latest))
    return phase.say("PASS", f"{commit} is blessed: {facts}.{also}")


def _notes(phase: TicketPhase, review: Attempt) -> str:
    notes = read_tail(phase.state.tree / (review.artifact or ""), _NOTES_BYTES)
    return f"The notes of {review.phase}:\n{cut(notes.decode(errors='replace'), _NOTES_CHARS)}"
