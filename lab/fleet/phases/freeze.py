"""Pinning the tests, once they are known to be red for want of the work."""

from attrs import evolve

from lab.fleet.phases import gates
from lab.fleet.phases.gates import frozen_at, options, put_back, run_gates, ticket_of
from lab.fleet.phases.phase import TicketPhase, named
from lab.fleet.scope import outside
from lab.gates.options import Options
from lab.gates.red import check_red
from lab.gates.report import Outcome
from lab.gates.ticket.reader import Ticket
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked

_GREEN = (
    "The tests are green before any work, so they prove nothing. Write tests that fail until the "
    "ticket is done. If it adds no behaviour, a person can put `tests: existing` in its header."
)
_UNWRITTEN = (
    "specify wrote no test, and what is red was red before. Write tests for this ticket. If it is "
    "to mend those that fail, a person can put `tests: existing` in its header."
)


def run(phase: TicketPhase) -> Verdict | Blocked:
    ticket, base = ticket_of(phase.member), phase.branch.base_of(phase.head)
    asked, changed = options(phase, base), phase.branch.changed(base, phase.head)
    tests, _ = frozen_at(ticket, asked, phase.head)
    # Some tests need a stub to build at all. It can break nothing that was there if it is new.
    others = [path for path in changed if path not in tests]
    added = phase.branch.changed(base, phase.head, "--diff-filter=A") if others else []
    if set(others) - set(added) or outside(ticket.files, others):
        return _only_tests(phase, others, base, "changed what is not a test, or removed a test")
    if ticket.tests == "existing":
        return _pin(phase, tests, "The tests are frozen as they are.")

    outcomes: list[Outcome] = []
    if gates.has_runner(ticket):
        redness = check_red(ticket, asked)
        if redness.blocked:
            return Blocked(f"{redness.blocked}.")
        outcomes += redness.outcomes
        if redness.problems:
            problems = "\n".join(("The tests are not fit to freeze.", *redness.problems))
            return phase.say("UNFIT", "\n\n".join((problems, *_told(outcomes))))
    if not any(outcome.result == "fail" for outcome in outcomes):
        outcomes += _other_gates(phase, ticket, asked)
    if error := next((outcome for outcome in outcomes if outcome.result == "error"), None):
        return Blocked(f"{error.id} could not run: {error.summary}.")
    red = [outcome for outcome in outcomes if outcome.result == "fail"]
    if not red and others:
        return _only_tests(phase, others, base, "wrote more than tests, and with that none is red")
    if not red:
        return phase.say("GREEN", "\n\n".join((_GREEN, *_told(outcomes))))
    if tests.isdisjoint(changed) and {outcome.id for outcome in red} <= _whole_suites(ticket):
        return phase.say("UNFIT", "\n\n".join((_UNWRITTEN, *_told(red))))
    why = [f"{outcome.id} is red: {outcome.summary}." for outcome in red]
    why += [f"Also written, and not frozen: {named(others)}."] if others else []
    return _pin(phase, tests, " ".join(why))


def _only_tests(phase: TicketPhase, others: list[str], base: str, fact: str) -> Verdict:
    table = (
        f"specify {fact}: {named(others)}. The lab has put that back. Write only tests, their "
        "helpers and the steps. A person can name further test files under `frozen:` in the "
        "ticket's header."
    )
    return phase.say("UNFIT", table, put_back(phase, others, base, "keep only the tests"))


def _whole_suites(ticket: Ticket) -> set[str]:
    """The gates that name no test of this ticket's, and so may be red for any reason."""
    suites = (gate for gate in ticket.ladder if gate.check == "pytest")
    return {g.id for g in suites if not any(".py" in w or w == "-k" for w in g.arguments)}


def _other_gates(phase: TicketPhase, ticket: Ticket, asked: Options) -> list[Outcome]:
    """A ticket's test may be a command. With none red and no runner, the frozen tests are run."""
    commands = evolve(ticket, gates=gates.commands_of(ticket), oath=(), steps=None)
    outcomes = run_gates(commands, asked).gates if commands.gates else ()
    if not (gates.has_runner(ticket) or any(outcome.stops for outcome in outcomes)):
        outcomes = run_gates(ticket, evolve(asked, frozen=phase.head)).gates
    return [outcome for outcome in outcomes if outcome.tier not in ("", "T0")]


def _told(outcomes: list[Outcome]) -> list[str]:
    return [f"{o.id}: {o.result}: {o.detail}\n$ {o.command}".removesuffix("\n$ ") for o in outcomes]


def _pin(phase: TicketPhase, tests: set[str], why: str) -> Verdict:
    table = f"Frozen at {phase.head[:12]}. {why}"
    listing = "".join(f"\n- {path}" for path in sorted(tests))
    return phase.say("FROZEN", table, whole=f"{table}\n\nThese files are frozen:\n{listing}")
