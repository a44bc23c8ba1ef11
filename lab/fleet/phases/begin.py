"""The ticket's start: only when it may, and from the branch as it is now."""

from lab.fleet.order import held_by
from lab.fleet.phases.phase import TicketPhase
from lab.turn.phase import Blocked, Verdict


def run(work: TicketPhase) -> Verdict | Blocked:
    member, branch = work.member, work.branch
    if reason := held_by(member, work.fleet()):
        return Blocked(f"{reason}. `sense-lab fleet` starts each ticket when it may start.")
    tip = branch.tip()
    if tip != work.head:
        work.move_to(tip)
    verdict = "EXISTING" if member.terms.tests == "existing" else "NEW"
    return work.say(verdict, f"It starts from {branch.name} at {tip[:12]}.", tip)
