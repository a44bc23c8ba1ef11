"""The ticket's start: only when it may, and from the branch as it is now."""

from lab.fleet.order import held_by
from lab.fleet.phases.phase import TicketPhase
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    member, branch = phase.member, phase.branch
    if reason := held_by(member, phase.fleet()):
        return Blocked(f"{reason}. `sense-lab fleet` starts each ticket when it may start.")
    tip = branch.tip()
    if tip != phase.head:
        phase.move_to(tip)
    verdict = "EXISTING" if member.terms.tests == "existing" else "NEW"
    return phase.say(verdict, f"It starts from {branch.name} at {tip[:12]}.", tip)
