"""The ticket's start: only when it may, from the branch as it is now, and on a base that runs."""

from collections.abc import Iterator
from functools import partial

from lab.core.plan import SETUP_LOG
from lab.fleet.consented import ticket_of
from lab.fleet.order import held_by
from lab.fleet.phases.briefing import briefings
from lab.fleet.phases.judging import Court, judging
from lab.fleet.phases.phase import LISTED, TicketPhase
from lab.gates.base import Footing, footing
from lab.gates.report import Outcome
from lab.gates.room import OutOfTimeError, SetupError
from lab.gates.ticket.gate import Gate
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked
from lab.turn.setup import unprepared


def run(phase: TicketPhase) -> Verdict | Blocked:
    member, branch = phase.member, phase.branch
    with judging(phase) as court:
        if reason := held_by(member, court.fleet):
            return Blocked(f"{reason}. `sense-lab fleet` starts each ticket when it may start.")
        tip, ticket, gates = branch.tip(), court.ticket, court.project_gates(with_dropped=True)
        runs = court.runs(court.rungs(gates), base := court.at(tip), None, base)
        try:
            found = footing(runs, base, gates, partial(_tickets_gates, court), court.is_mending)
        except SetupError as error:
            return Blocked(unprepared(f"on the base, {error}", phase.folder / SETUP_LOG))
        except OutOfTimeError:  # a plan set of format 1 gives this phase five minutes
            found = Footing({}, None, [], {})
        gates = [each for each in gates if each.gate.id not in found.dropped]
        if found.unfit:
            return _unfit(phase, found.unfit, tip)
        if not (gates or ticket.ladder or ticket.oath):
            return Blocked("no gate would hold it. Name `gates` in lab.yaml, or give it a gate.")
        court.memory.keep()
        facts = {
            "base": tip,
            "dropped": list(found.dropped),
            "notes": found.notes,
            "excused": found.excused[:LISTED],
            "briefing": briefings(court, base, gates, found),
        }
    if tip != phase.head:
        phase.release()
    verdict = "EXISTING" if member.terms.tests == "existing" else "NEW"
    table = " ".join((f"It starts from {branch.name} at {tip[:12]}.", *found.notes))
    return phase.say(verdict, table, tip)._replace(facts={k: v for k, v in facts.items() if v})


def _tickets_gates(court: Court) -> Iterator[Gate]:
    live = (member for member in court.fleet.values() if member.consented)
    return (gate for member in live for gate in ticket_of(member).ladder)


def _unfit(phase: TicketPhase, outcome: Outcome, tip: str) -> Blocked:
    (log := phase.folder / "base.log").write_bytes(outcome.output)
    return Blocked(
        f"the project's gate `{outcome.id}` cannot pass at {tip[:12]}: {outcome.summary}. "
        "Mend `setup` or `gates` in lab.yaml. If a ticket is to mend this, give it "
        f"`tests: existing`. The output is in {log}."
    )
