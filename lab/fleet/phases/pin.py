"""`freeze`: pinning the tests, once they are known to be red for want of the work."""

import re
from collections.abc import Sequence

from lab.fleet.phases.held_out import HeldOut, held_out
from lab.fleet.phases.judging import Court, judging
from lab.fleet.phases.phase import TicketPhase
from lab.fleet.scope import outside
from lab.gates.change.forms import Change
from lab.gates.change.intests import answers_to, code_of, tests_in
from lab.gates.red import check_red
from lab.gates.report import Outcome
from lab.gates.room import SetupError
from lab.git.habits import sealed
from lab.git.revision import Revision
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked

_DEPENDENCIES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(cfg|py)|tox\.ini|Pipfile|package(-lock)?\.json|pnpm-lock\.yaml"
    r"|go\.(mod|sum)|Cargo\.toml|Gemfile|[^/]*\.lock|[^/]*requirements[^/]*(/[^/]*)?\.(txt|in))$"
)
_HOLDABLE = "Hold out only new test files that no gate names and that no other test needs."
_GREEN = (
    "None of this ticket's own tests fails before the work, so they prove nothing. Write tests "
    "that fail until the ticket is done. If it adds no behaviour, say NO-TEST."
)


def run(phase: TicketPhase) -> Verdict | Blocked:
    with judging(phase) as court:
        try:
            said = _frozen(court, held := held_out(phase))
        except SetupError as error:
            if error.commit.commit == phase.base:
                raise
            said = phase.say("UNFIT", f"With what specify wrote, {error}.")
            said = said._replace(facts={"setup_failed": True})
    if isinstance(said, Blocked) or said.verdict == "FROZEN":
        return said
    parts = [said.table, *phase.unkept("specify")]
    if held.files:
        parts.append(
            f"The held-out tests are dropped. Write them again: {phase.named(held.files)}."
        )
    return said._replace(table="\n\n".join(parts))


def _frozen(court: Court, held: HeldOut) -> Verdict | Blocked:
    phase, ticket = court.phase, court.ticket
    head, base = court.at(phase.head), court.at(phase.base)
    rungs = court.rungs(court.project_gates(), base)
    runs = court.runs(rungs, whole := held.added_to(head), whole, base)
    change, needs_red = runs.change, not phase.member.needs_no_test
    others = [name for name in change.written if not change.is_test(name)]
    stubs = [name for name in others if not _serves_tests(name, base, whole)]
    if unfit := [name for name in held.files if not _can_be_held(change, name)]:
        return phase.say("UNFIT", f"These cannot be held out: {phase.named(unfit)}. {_HOLDABLE}")
    if locked := sorted(sealed(phase.branch.clone).intersection(change.written)):
        return _only_tests(phase, locked, base, "changed what is stored through a git filter")
    # Some tests need a stub to build at all. It can break nothing that was there if it is new.
    if (
        base.blobs.keys() & set(stubs)
        or outside(ticket.files, stubs, change.prefix)
        or (stubs and not needs_red)
    ):
        return _only_tests(phase, stubs, base, "changed what is not a test")
    if ticket.tests == "existing":
        return _pin(court, change, held, ["The tests are frozen as they are."])

    found = check_red(runs, base, lambda test: not _is_held(test, held, change))
    # What they print may quote the held-out tests, and `implement` will read this.
    told = [] if held.files else _told(found.outcomes)
    if error := next((outcome for outcome in found.outcomes if outcome.result == "error"), None):
        return Blocked(f"{error.id} could not run: {error.summary}.")
    if found.problems:
        problems = "\n".join(("The tests are not fit to freeze.", *dict.fromkeys(found.problems)))
        return phase.say("UNFIT", "\n\n".join((problems, *told)))
    if not found.red and stubs:
        return _only_tests(phase, stubs, base, "wrote more than tests, and with that none is red")
    if not found.red and needs_red:
        return phase.say("GREEN", "\n\n".join((_GREEN, *told)))
    why = found.red or ["specify said that this ticket needs no failing test."]
    why += [f"Also written, and not frozen: {phase.named(others)}."] if others else []
    return _pin(court, change, held, why)._replace(facts={"others": stubs} if stubs else None)


def _serves_tests(name: str, base: Revision, now: Revision) -> bool:
    """Whether a file that is no test was changed only for a test's dependency, or to hold one."""
    if name not in now.blobs:
        return False
    before, after = (code_of(name, at.content(name)) for at in (base, now))
    return bool(_DEPENDENCIES.search(name)) or (name in base.blobs and before == after)


def _can_be_held(change: Change, name: str) -> bool:
    gates = (rung for rung in change.rungs if rung.owner == "ticket")
    spelt = name.removeprefix(change.prefix)
    is_named = any(spelt in word for rung in gates for word in rung.arguments)
    return change.is_test(name) and not (is_named or change.freezer.steers(name))


def _is_held(test: str, held: HeldOut, change: Change) -> bool:
    files = {path.removeprefix(change.prefix): change.work.content(path) for path in held.files}
    names = ((file, name) for file, text in files.items() for name in tests_in(file, text))
    return test.partition("::")[0] in files or any(answers_to(test, *each) for each in names)


def _only_tests(phase: TicketPhase, others: list[str], base: Revision, fact: str) -> Verdict:
    table = (
        f"specify {fact}: {phase.named(others)}. The lab has put that back. Write only tests, "
        "their data, their helpers and the steps. A person can name further test files under "
        "`frozen:` in the ticket's header."
    )
    return phase.say("UNFIT", table, phase.put_back(others, base.commit, "keep only the tests"))


def _told(outcomes: list[Outcome]) -> list[str]:
    return [f"{o.id}: {o.result}: {o.detail}\n$ {o.command}".removesuffix("\n$ ") for o in outcomes]


def _pin(court: Court, change: Change, held: HeldOut, why: Sequence[str]) -> Verdict:
    phase = court.phase
    court.memory.keep()
    # What `setup` left may lack a new dependency, or hold a held-out test in compiled form.
    if held.files or any(map(_DEPENDENCIES.search, change.written)):
        phase.release()
    more = ["Further tests are held out."] * bool(held.files)
    table = " ".join((f"Frozen at {phase.head[:12]}.", *why, *more))
    tests = filter(change.is_test, court.at(phase.head).blobs)
    listing = "".join(f"\n- {phase.named([path])}" for path in tests)
    return phase.say("FROZEN", table, whole=f"{table}\n\nThese files are frozen:\n{listing}")
