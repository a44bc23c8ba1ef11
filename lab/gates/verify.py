"""Verifying a ticket: from the ticket and the flags to one report and one exit code."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from attrs import evolve

from lab.formats import Exit, LabError
from lab.formats.shell import scripts_of
from lab.gates.base import footing
from lab.gates.change.forms import Change
from lab.gates.change.testfiles import Freezer
from lab.gates.checks.table import checks_with
from lab.gates.ladder import Starting, climb, concluded, judge, reported
from lab.gates.log import Log
from lab.gates.memory import Memory
from lab.gates.options import Options, check_ticket, opened, steps_file
from lab.gates.project import ProjectGate, own_suites, project_gates
from lab.gates.replica import Replicas
from lab.gates.report import Outcome, Report
from lab.gates.room import Fittings, Rooms, SetupError
from lab.gates.rungs import Rung, in_order, project_rungs, ticket_rungs
from lab.gates.runs import Runs
from lab.gates.settings import read_checks
from lab.gates.site import Site
from lab.gates.ticket.reader import Ticket
from lab.gates.trial import Trial
from lab.git.partial import complete
from lab.git.revision import Revision, as_revision, borrow
from lab.git.worktree import WorkingTree
from lab.process.environment import variables_of
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings, load_settings
from lab.turn import caches
from lab.turn.progress import Tell
from lab.turn.setup import Setup


def verify(
    ticket: Ticket,
    options: Options,
    starting: Starting = lambda _: None,
    tell: Tell = lambda _: None,
) -> Report:
    """Raises LabError if the ticket, its steps or the options are at fault, and not the work."""
    settings = load_settings(Lab(options.settings_folder))
    check_ticket(
        ticket, named := settings.section(read_checks), bool(options.steps), options.project
    )
    # Without clean rooms and their caches, Go needs the user's own.
    variables = variables_of(settings, *["GOMODCACHE"] * (not options.project))
    with opened(ticket, options, variables) as site:
        work, steps = site.work, steps_file(ticket, options)
        path = os.path.relpath(steps, work.folder) if steps else None
        rungs = ticket_rungs(ticket, checks_with(named, options.settings_folder), path)
        rungs = in_order(rung._replace(wall=options.wall or rung.wall) for rung in rungs)
        frozen = None if options.frozen is None else work.commit(options.frozen, "-frozen")
        _require_steps(ticket, steps, work, frozen)
        log = Log(options.log or _default_log(work), ticket.id)
        log.prepare()
        if options.project:
            report = _against_base(
                ticket, options, settings, site, rungs, frozen, log, starting, tell
            )
        elif frozen:
            change = _change(ticket, rungs, site, frozen, site.base or work.default_base())
            runs = Runs(change, Replicas(site, change), site.base)
            trial = Trial(runs, log, None, change.as_frozen(always=True), change.frozen)
            report = judge(trial, (), work, starting)
            report = report._replace(notes=(*report.notes, *_notes(change, work)))
        else:

            def run(rung: Rung) -> Outcome:
                outcome = rung.labelled(site.masked(rung.check.run(site, rung.arguments)))
                log.append(outcome)
                return outcome

            report = reported(ticket, list(climb(rungs, run, starting)))
    report = report._replace(
        command=options.command(ticket), log=shown(log.path) if log.path else None
    )
    return concluded(report, options.reviewer)


def _against_base(
    ticket: Ticket,
    options: Options,
    settings: Settings,
    site: Site,
    rungs: list[Rung],
    frozen: str | None,
    log: Log,
    starting: Starting,
    tell: Tell,
) -> Report:
    """With a `setup`, in clean rooms. Without one, the gates need what the working tree has."""
    work, named = site.work, settings.section(read_checks)
    if not (commit := site.base or work.default_base()):
        raise LabError(
            "-project needs a base to compare with. Name one with -base.", code=Exit.USAGE
        )
    base = Revision(work.git, commit)
    names = [name.removeprefix(work.prefix) for name in base.blobs if name.startswith(work.prefix)]
    suites = own_suites(names, lambda name: base.content(work.prefix + name))
    gates = settings.section(lambda keys: project_gates(keys, suites))
    lab = Lab(options.settings_folder)
    setup, python = settings.setup, options.python and site.python
    apart, log_file = _apart(lab, site, setup), site.fresh("setup.log")
    command = Setup(apart, setup, site.variables, work.prefix, _caches(work, commit))
    fittings = Fittings(command, log_file, work.top.name, python, tell=tell)
    with closing(Rooms(fittings, Memory())) as rooms:

        def runs_with(gates: Sequence[ProjectGate]) -> Runs:
            check_ticket(ticket, named, bool(options.steps), bool(gates))
            held = project_rungs(gates, checks_with(named, lab.root), ticket)
            held = [rung._replace(wall=options.wall or rung.wall) for rung in held]
            change = _change(ticket, in_order([*rungs, *held]), site, frozen, commit, bool(setup))
            return Runs(change, rooms if setup else Replicas(site, change), commit)

        runs, is_mending = runs_with(gates), ticket.tests == "existing"
        base = runs.change.base or base
        try:
            found = footing(runs, base, gates, lambda: ticket.ladder, is_mending)
        except SetupError as error:
            return reported(ticket, [Outcome("error", f"on the base, {error}", id="setup")])
        if unfit := found.unfit:
            why = f"it cannot pass on the base: {unfit.summary}"
            return reported(ticket, [evolve(unfit, result="error", summary=why)])
        if found.dropped:
            runs = runs_with([each for each in gates if each.gate.id not in found.dropped])
        change = runs.change
        trial = Trial(runs, log, change.base, change.as_frozen(), change.frozen, True, is_mending)
        report = judge(trial, setup, work, starting)
        return report._replace(notes=(*report.notes, *found.notes, *_notes(change, work)))


def _caches(work: WorkingTree, base: str) -> caches.Caches | None:
    """An agent reads its lab's, whatever it names as the base. A person's lie beside their log."""
    if labs := os.environ.get(caches.VARIABLE):
        return caches.Caches(Path(labs))
    return caches.Caches(work.git_dir / "sense-lab" / "caches", base) if work.git_dir else None


def _apart(lab: Lab, site: Site, setup: Sequence[str]) -> Lab:
    """A word of `setup` that names nothing in a room is looked for in the lab.

    Where the lab is the user's working tree, that would hand it their `./.venv` to write to.
    So it gets a lab that holds only its own script, which the base may not have yet.
    """
    if lab.root.resolve() != site.folder.resolve():
        return lab
    root = site.fresh("lab")
    for name in map(os.path.normpath, scripts_of(setup)):
        if not name.startswith(("/", "../")) and os.path.isfile(lab.root / name):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(lab.root / name, root / name)
    return Lab(root)


def _change(
    ticket: Ticket,
    rungs: Sequence[Rung],
    site: Site,
    frozen: str | None,
    base: str | None,
    is_clean: bool = False,
) -> Change:
    """The working tree becomes a commit of a scratch repository."""
    work = site.work
    git = borrow(work.git, site.fresh("git"))
    complete(work.git, git, *filter(None, (frozen, base)))
    then, before = (Revision(git, commit) if commit else None for commit in (frozen, base))
    known = list(filter(None, (then, before)))
    freezer = Freezer(ticket, rungs, known[0], work.prefix)
    names, ignored = work.listing()
    if not is_clean:  # ignoring a file must not hide it. Ignored data, though, is the tests' to use
        code = (name for name in ignored if name.endswith(".py") or freezer.steers(name))
        names += filter(freezer.freezes, code)
    now = as_revision(work, {*names, *known[0].blobs}, *known)
    return Change(ticket, rungs, Revision(git, now.commit), then, before, work.prefix)


def _require_steps(
    ticket: Ticket, steps: Path | None, work: WorkingTree, frozen: str | None
) -> None:
    """Frozen steps that are gone are the work's fault, and fail the oath instead."""
    if steps and not steps.is_file():
        if frozen and os.path.relpath(steps, work.top) in Revision(work.git, frozen).blobs:
            return
        raise LabError(
            f"{ticket.file}:{ticket.lines.get('steps', ticket.oath_line)}: there are no steps at "
            f"{shown(steps)}. Write them there, or mend the path."
        )


def _default_log(work: WorkingTree) -> Path | None:
    if artifact := os.environ.get("LAB_ARTIFACT"):
        return Path(artifact).with_name("gates.jsonl")
    return work.git_dir / "sense-lab" / "gates.jsonl" if work.git_dir else None


def _notes(change: Change, work: WorkingTree) -> Iterator[str]:
    if not (frozen := change.frozen):
        return
    ticket, at = change.ticket, frozen.commit[:12]
    if not any(map(change.is_test, frozen.blobs)):
        yield f"No test is frozen: {at} has none. Name yours under `frozen:`."
    name = os.path.relpath(ticket.path.resolve(), work.top)
    if name in frozen.blobs and not work.holds(name, frozen.blobs[name]):
        yield f"{ticket.file}: the ticket itself has changed since {at}."
