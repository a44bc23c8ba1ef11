"""Pinning the tests, once they are known to be only tests, and red."""

from attrs import evolve

from lab.edge.phase import Blocked, Verdict
from lab.fleet.phases.gates import frozen_at, options, put_back, run_gates, ticket_of
from lab.fleet.phases.work import Work, named
from lab.gates.options import Options
from lab.gates.red import check_red
from lab.gates.report import Outcome
from lab.gates.ticket import Ticket


def run(work: Work) -> Verdict | Blocked:
    ticket, base = ticket_of(work.member), work.branch.base_of(work.head)
    asked = options(work, base)
    tests, _ = frozen_at(ticket, asked, work.head)
    if strays := [path for path in work.branch.changed(base, work.head) if path not in tests]:
        table = (
            f"specify changed what is not a test, or removed a test: {named(strays)}. The lab has "
            "put that back. Write only tests, their helpers and the steps. (A person can name "
            "further test files under `frozen:` in the ticket's header.)"
        )
        return work.say("UNFIT", table, put_back(work, strays, base, "keep only the tests"))
    if ticket.tests == "existing":
        return _pin(work, tests, "The tests are frozen as they are.")

    redness = check_red(ticket, asked)
    if redness.blocked:
        return Blocked(f"{redness.blocked}.")
    outcomes = list(redness.outcomes)
    if redness.problems:
        problems = "\n".join(("The tests are not fit to freeze.", *redness.problems))
        return work.say("UNFIT", "\n\n".join((problems, *_told(outcomes))))
    if not redness.red:
        outcomes += _other_gates(work, ticket, asked, alone=not outcomes)
    if error := next((outcome for outcome in outcomes if outcome.result == "error"), None):
        return Blocked(f"{error.id} could not run: {error.summary}.")
    if red := [outcome for outcome in outcomes if outcome.result == "fail"]:
        return _pin(work, tests, " ".join(f"{o.id} is red: {o.summary}." for o in red))
    table = (
        "The tests are green before any work, so they prove nothing. Write tests that fail until "
        "the ticket is done. (If the ticket adds no behaviour, a person can put `tests: existing` "
        "in its header.)"
    )
    return work.say("GREEN", "\n\n".join((table, *_told(outcomes))))


def _other_gates(work: Work, ticket: Ticket, asked: Options, alone: bool) -> list[Outcome]:
    """A ticket's test may be a command. With no gate for a runner, the frozen tests are run."""
    gates = tuple(g for g in ticket.ladder if g.tier != "T0" and g.check not in ("pytest", "junit"))
    if not (gates or alone):
        return []
    rest = evolve(ticket, gates=gates or ticket.gates, oath=(), steps=None)
    report = run_gates(rest, evolve(asked, frozen=work.head if alone else None))
    return [outcome for outcome in report.gates if outcome.tier not in ("", "T0")]


def _told(outcomes: list[Outcome]) -> list[str]:
    return [f"{o.id}: {o.result}: {o.detail}\n$ {o.command}".removesuffix("\n$ ") for o in outcomes]


def _pin(work: Work, tests: set[str], why: str) -> Verdict:
    table = f"Frozen at {work.head[:12]}. {why}"
    listing = "".join(f"\n- {path}" for path in sorted(tests))
    return work.say("FROZEN", table, whole=f"{table}\n\nThese files are frozen:\n{listing}")
