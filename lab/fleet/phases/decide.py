"""Joining the verdicts on one commit."""

from collections.abc import Iterator

from lab.core.record import Attempt
from lab.fleet.follow_ups import proposer_of, write_follow_ups
from lab.fleet.phases.phase import TicketPhase
from lab.fleet.review import judgments, objections, reviewers
from lab.formats.excerpt import excerpt
from lab.store.files import read_tail
from lab.store.protocol import Verdict

_NOTES_BYTES, _NOTES_CHARS = 1 << 20, 8000
_ENOUGH_CHARS = 200


def run(phase: TicketPhase) -> Verdict:
    plans, commit = phase.state.plans, phase.head[:12]
    latest = judgments(phase.history.attempts, phase.head)
    reviews = [latest[name] for name in reviewers(plans) if name in latest and latest[name].verdict]
    proposer = proposer_of(phase.member)
    written = [path for review in reviews for path in write_follow_ups(proposer, review)]
    also = f" Follow-ups: {', '.join(written)}." if written else ""
    if against := objections(plans, latest):
        failed = (review for review in reviews if review.verdict != "PASS")
        notes = [part for review in failed for part in _untold(phase, review)]
        rejected = f"{commit} is rejected: {', '.join(against)}."
        table = "\n\n".join((rejected, *notes))
        return phase.say("FAIL", table, whole=f"{table}\n\n{also}".strip())
    phase.release()  # it may wait long for its merge
    facts = ", ".join(f"{name} said {latest[name].result}" for name in reversed(latest))
    return phase.say("PASS", f"{commit} is blessed: {facts}.{also}")


def _untold(phase: TicketPhase, review: Attempt) -> Iterator[str]:
    """What the next prompt lacks. It already has the `table` of every rejection."""
    if not phase.state.plans.is_rejection(review):
        yield f"{review.phase}: {review.table}"
    if len(review.table) >= _ENOUGH_CHARS:
        return
    told = {line.strip() for line in review.table.splitlines()} - {""}
    data = read_tail(phase.state.tree / (review.artifact or ""), _NOTES_BYTES)
    lines = data.decode(errors="replace").splitlines()
    if notes := "\n".join(line for line in lines if line.strip() not in told).strip():
        yield f"The notes of {review.phase}:\n{excerpt(notes, _NOTES_CHARS)}"
