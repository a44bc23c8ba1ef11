"""What `verify` is asked to do, and what a ticket needs before anything runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shlex import join

from attrs import evolve, frozen

from lab.formats import LabError, brief, format_duration, suggest
from lab.gates.checks.table import CHECKS, YIELDING
from lab.gates.rungs import DEFAULT_WALL
from lab.gates.settings import NamedCheck
from lab.gates.site import Site, interpreter, is_venv
from lab.gates.ticket.reader import Ticket
from lab.git.worktree import WorkingTree, open_working_tree
from lab.process.environment import Variables, scratch
from lab.store.files import shown
from lab.store.lab import Lab
from lab.turn.invocation import as_flags, program


@frozen(kw_only=True)
class Options:
    """The flags of `verify`; `folder` is -in. Without `lab`, lab.yaml is looked for in `folder`.

    `project` adds the project's gates, and the comparison with the base.
    """

    folder: Path = Path()
    base: str | None = None
    frozen: str | None = None
    steps: Path | None = None
    python: str | None = None
    reviewer: str | None = None
    wall: float = 0
    log: Path | None = None
    lab: Path | None = None
    project: bool = False

    def command(self, ticket: Ticket) -> str:
        keys = ("base", "frozen", "steps", "python", "reviewer")
        flags: dict[str, object] = {"in": self.folder} | {key: getattr(self, key) for key in keys}
        flags |= {"wall": self.wall and format_duration(self.wall), "lab": self.lab}
        given = as_flags(**{key: v for key, v in flags.items() if v not in (Path(), Path.cwd())})
        words = (*["-project"] * self.project, ticket.file, *map(shown, given))
        return f"{program()} {join(('verify', *words))}"

    @property
    def settings_folder(self) -> Path:
        """That of the lab.yaml that counts."""
        has_own = self.lab and Lab(self.lab).settings_file.exists()
        return (self.lab if self.lab and has_own else self.folder).absolute()


def check_ticket(
    ticket: Ticket,
    checks: dict[str, NamedCheck],
    has_steps: bool = False,
    has_project_gates: bool = False,
) -> None:
    """Raises LabError unless the ticket can be run with these checks from lab.yaml."""
    problems = [
        f'{check.where}: "{name}" is a built-in check. Give yours another name.'
        for name, check in checks.items()
        if name.lower() in CHECKS and name.lower() not in YIELDING
    ]
    for gate in ticket.ladder:
        where, check = f"{ticket.file}:{gate.line}:{gate.column}", checks.get(gate.check)
        if not check and gate.check not in CHECKS:
            remedy = suggest(gate.check, [*CHECKS, *checks])
            problems.append(f'{where}: there is no check "{brief(gate.check, 60)}". {remedy}')
        elif check and check.tier not in ("", gate.tier):
            problems.append(
                f"{where}: {check.where} puts {gate.check} in {check.tier}. "
                f"Write [{check.tier}:{gate.check}]."
            )
    if ticket.oath and not (ticket.steps or has_steps):
        problems.append(
            f"{ticket.file}:{ticket.oath_line}: the oath has no steps. "
            "Add `steps: tests/steps.py` to the header, or pass -steps."
        )
    if has_steps and not ticket.oath:
        problems.append(
            f"{ticket.file}:1: -steps is given, but there is no oath. Add a ```var fence."
        )
    elif not (ticket.oath or ticket.ladder or has_project_gates):
        problems.append(
            f"{ticket.file}:1: there is nothing to check: no gate has a marker, and there is no "
            "oath. Add a line such as: G1 [T1:pytest] `tests`"
        )
    if problems:
        raise LabError(*problems, *ticket.notes)


def steps_file(ticket: Ticket, options: Options) -> Path | None:
    """The first place that has it, else where it ought to be. Only its folder is resolved."""
    if options.steps:
        places = [options.steps, options.folder / options.steps]
    elif ticket.steps:
        places = [options.folder / ticket.steps]
        if not options.frozen:  # or deleting the frozen steps would bring others into play
            places.append(ticket.path.parent / ticket.steps)
    else:
        return None
    path = next((place for place in places if place.is_file()), places[0])
    return path.parent.resolve() / path.name


@contextmanager
def opened(ticket: Ticket, options: Options, variables: Variables) -> Iterator[Site]:
    with scratch() as folder:
        work = open_working_tree(options.folder, folder)
        python = interpreter(options.python, work.folder, work.top)
        base = None if options.base is None else work.commit(options.base, "-base")
        wall = options.wall or ticket.wall or DEFAULT_WALL
        # `uv run` would bring the user's environment into line with a copy of the work.
        env = {"UV_NO_SYNC": "1"} if _has_environment(work) else {}
        lab = options.lab or work.folder
        site = Site(work.folder, python, folder, wall, work, base, lab, env=env)
        yield evolve(site, thorough=options.project, variables=variables)


def _has_environment(work: WorkingTree) -> bool:
    """A member of a uv workspace has the one beside the workspace's lock file."""
    for folder in (work.folder, *work.folder.parents):
        if is_venv(folder / ".venv"):
            return True
        if folder == work.top or (folder / "uv.lock").exists():
            break
    return False
