"""What `verify` is asked to do, and what a ticket needs before anything runs."""

import os
from pathlib import Path
from shlex import join

from attrs import evolve, frozen

from lab.agents.settings import read_let_through
from lab.formats import LabError, brief, format_duration, suggest
from lab.gates.checks.table import CHECKS, YIELDING
from lab.gates.confinement import in_the_tree, reading, require_sandbox
from lab.gates.log import Log
from lab.gates.rungs import DEFAULT_WALL
from lab.gates.settings import NamedCheck
from lab.gates.site import Site, interpreter, is_venv
from lab.gates.ticket.reader import Ticket
from lab.git.worktree import WorkingTree
from lab.process.environment import variables_of
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings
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
    sandbox: bool = False

    def command(self, ticket: Ticket | None = None) -> str:
        keys = ("base", "frozen", "steps", "python", "reviewer")
        flags: dict[str, object] = {"in": self.folder} | {key: getattr(self, key) for key in keys}
        flags |= {"wall": self.wall and format_duration(self.wall), "lab": self.lab}
        given = as_flags(**{key: v for key, v in flags.items() if v not in (Path(), Path.cwd())})
        named = [*["-project"] * self.project, ticket.file] if ticket else []
        words = (*named, *map(shown, given), *["-sandbox"] * self.sandbox)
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
            "Add `steps: tests/steps.py` to the header or to lab.yaml. `verify` also takes -steps."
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


def log_of(options: Options, work: WorkingTree, ticket: str) -> Log:
    """Raises LabError if it cannot be written."""
    path = options.log
    if not path and (artifact := os.environ.get("LAB_ARTIFACT")):
        path = Path(artifact).with_name("gates.jsonl")
    if not path and work.git_dir:
        path = work.git_dir / "sense-lab" / "gates.jsonl"
    log = Log(path, ticket)
    log.prepare()
    return log


def site_of(
    work: WorkingTree, scratch: Path, options: Options, settings: Settings, wall: float = 0
) -> Site:
    """`wall` is the ticket's."""
    python = interpreter(options.python, work.folder, work.top)
    base = None if options.base is None else work.commit(options.base, "-base")
    wall = options.wall or wall or DEFAULT_WALL
    # `uv run` would bring the user's environment into line with a copy of the work.
    env = {"UV_NO_SYNC": "1"} if _has_environment(work) else {}
    # Without clean rooms and their caches, Go needs the user's own.
    variables = variables_of(settings, *["GOMODCACHE"] * (not options.project))
    site = Site(work.folder, python, scratch, wall, work, base, options.lab or work.folder, env=env)
    site = evolve(site, thorough=options.project, variables=variables)
    if not options.sandbox:
        return site
    require_sandbox()
    reach = reading(work, options.settings_folder, settings.section(read_let_through))
    return evolve(site, reach=in_the_tree(reach, work, scratch), room_reach=reach)


def _has_environment(work: WorkingTree) -> bool:
    """A member of a uv workspace has the one beside the workspace's lock file."""
    for folder in (work.folder, *work.folder.parents):
        if is_venv(folder / ".venv"):
            return True
        if folder == work.top or (folder / "uv.lock").exists():
            break
    return False
