"""Running a ticket's gates in this phase's checkout."""

from collections.abc import Collection

from attrs import evolve

from lab.core.plan import SETUP_LOG
from lab.fleet.member import Member
from lab.fleet.phases.phase import TicketPhase
from lab.formats import LabError
from lab.gates.frozen_files import frozen_files
from lab.gates.options import Options, check_ticket, opened, steps_file
from lab.gates.report import Outcome, Report
from lab.gates.settings import read_checks
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket, read_ticket
from lab.gates.verify import verify
from lab.git.checkout import Checkout
from lab.git.command import GitError
from lab.store.files import remove
from lab.turn.setup import prepare

RUNNERS = ("pytest", "junit")


def has_runner(ticket: Ticket) -> bool:
    return bool(ticket.oath) or any(gate.check in RUNNERS for gate in ticket.ladder)


def commands_of(ticket: Ticket) -> tuple[Gate, ...]:
    """The gates that test the work by a command of the ticket's own."""
    return tuple(g for g in ticket.ladder if g.tier != "T0" and g.check not in RUNNERS)


def ticket_of(member: Member) -> Ticket:
    ticket = evolve(read_ticket(member.state.brief_file() or ""), id=member.id)
    check_ticket(ticket, member.state.settings.section(read_checks))
    return ticket


def options(phase: TicketPhase, base: str, frozen: str | None = None) -> Options:
    return Options(folder=phase.checkout.folder, base=base, frozen=frozen, lab=phase.lab.root)


def run_gates(ticket: Ticket, asked: Options) -> Report:
    """The ticket has been checked, so steps that are gone or ambiguous are the work's fault."""
    try:
        return verify(ticket, asked)
    except LabError as error:
        if not ticket.oath or isinstance(error, GitError):
            raise
        oath = Outcome("fail", str(error), id="oath", tier="T1", check="var")
        because = "The oath is red: its steps are not fit to run."
        return Report(ticket.file, 12, because, (), oath, (), None, (), asked.command(ticket), None)


def judge(phase: TicketPhase, base: str, frozen: str) -> Report:
    """The gates of this ticket, also as frozen.

    Without a runner, the replay would be of every Python test, and some may be red until another
    ticket is done. So there is none if the ticket's commands name all the tests that it wrote.
    """
    ticket, asked = ticket_of(phase.member), options(phase, base)
    if (commands := commands_of(ticket)) and not has_runner(ticket):
        tests, edited = frozen_at(ticket, asked, frozen)
        own = (path for path in phase.branch.changed(base, frozen) if path in tests)
        unnamed = (path for path in own if not any(path in gate.text for gate in commands))
        if not edited and not any(path.endswith(".py") for path in unnamed):
            return run_gates(ticket, asked)
    return run_gates(ticket, evolve(asked, frozen=frozen, sole_author=True))


def frozen_at(ticket: Ticket, asked: Options, commit: str) -> tuple[set[str], set[str]]:
    """The files that count as tests at `commit`, and those that differ in the checkout."""
    with opened(ticket, asked) as site:
        files = frozen_files(ticket, site.work, commit, steps_file(ticket, asked))
    return set(files.kept), set(files.changes)


def check_out(phase: TicketPhase, commit: str) -> None:
    if failure := prepare(phase.state, commit, phase.folder / SETUP_LOG):
        raise LabError(failure)


def put_back(phase: TicketPhase, paths: Collection[str], origin: str, message: str) -> str:
    """A commit after the head, in which `paths` are as they were at `origin`."""
    index = phase.checkout.index.with_name("index.put-back")
    remove(f"{index}.lock")
    scratch = Checkout(phase.branch.clone, phase.checkout.folder, index)
    listed = "\0".join(paths).encode(errors="surrogateescape")
    scratch.git("read-tree", phase.head)
    flags = ("--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul")
    scratch.git("--literal-pathspecs", "reset", *flags, origin, stdin=listed)
    tree = scratch.git("write-tree")
    remove(index)
    return phase.branch.commit(tree, f"{phase.repo}: {message}", phase.head)
