"""Verifying a ticket: from the ticket and the flags to one report and one exit code."""

import os
import shutil
from collections.abc import Iterator, Sequence

from lab.formats import Exit, LabError
from lab.formats.shell import scripts_of
from lab.gates.base import blocking, footing, unprepared
from lab.gates.change.forms import Change
from lab.gates.checks.table import checks_with
from lab.gates.comparison import Demands, compared, snapshot, without
from lab.gates.ladder import Starting, climb, concluded, judge, reported
from lab.gates.log import Log
from lab.gates.options import Options, check_ticket, log_of, site_of, steps_file
from lab.gates.project import project_gates, suites_at
from lab.gates.replica import Replicas
from lab.gates.report import Outcome, Report
from lab.gates.room import SetupError
from lab.gates.rungs import Rung, in_order, ticket_rungs
from lab.gates.runs import Runs
from lab.gates.settings import read_checks
from lab.gates.site import Site
from lab.gates.ticket.reader import Ticket
from lab.gates.trial import Trial
from lab.git.revision import Revision
from lab.git.worktree import WorkingTree, open_working_tree
from lab.process.environment import scratch
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings, load_settings
from lab.turn.progress import Tell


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
    with scratch() as folder:
        work, steps = open_working_tree(options.folder, folder), steps_file(ticket, options)
        site = site_of(work, folder, options, settings, ticket.wall)
        path = os.path.relpath(steps, work.folder) if steps else None
        rungs = ticket_rungs(ticket, checks_with(named, options.settings_folder), path)
        rungs = in_order(rung._replace(wall=options.wall or rung.wall) for rung in rungs)
        frozen = None if options.frozen is None else work.commit(options.frozen, "-frozen")
        _require_steps(ticket, options, work, frozen)
        log = log_of(options, work, ticket.id)
        if options.project:
            report = _against_base(
                ticket, options, settings, site, rungs, frozen, log, starting, tell
            )
        elif frozen:
            change = snapshot(ticket, rungs, site, frozen, site.base or work.default_base())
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
    work, named = site.work, settings.section(read_checks)
    if not (commit := site.base or work.default_base()):
        raise LabError(
            "-project needs a base to compare with. Name one with -base.", code=Exit.USAGE
        )
    suites = suites_at(Revision(work.git, commit), work.prefix)
    gates = settings.section(lambda keys: project_gates(keys, suites))
    check_ticket(ticket, named, bool(options.steps), bool(gates))
    lab, setup = Lab(options.settings_folder), settings.setup
    checks = checks_with(named, lab.root)
    demands = Demands(ticket, rungs, gates, checks, setup, _apart(lab, site, setup), options.wall)
    with compared(demands, site, commit, frozen, options.python and site.python, tell) as runs:
        base, is_mending = runs.change.base, ticket.tests == "existing"
        assert base
        try:
            found = footing(runs, base, gates, lambda: ticket.ladder, is_mending)
        except SetupError as error:
            return reported(ticket, [unprepared(error)])
        if found.unfit:
            return reported(ticket, [blocking(found.unfit)])
        runs = without(runs, found.dropped)
        change = runs.change
        trial = Trial(runs, log, base, change.as_frozen(), change.frozen, True, is_mending)
        report = judge(trial, setup, work, starting)
        return report._replace(notes=(*report.notes, *found.notes, *_notes(change, work)))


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


def _require_steps(ticket: Ticket, options: Options, work: WorkingTree, frozen: str | None) -> None:
    """Frozen steps that are gone are the work's fault, and fail the oath instead."""
    if (steps := steps_file(ticket, options)) and not steps.is_file():
        if frozen and os.path.relpath(steps, work.top) in Revision(work.git, frozen).blobs:
            return
        source = "the header" if "steps" in ticket.lines else "lab.yaml"
        raise LabError(
            f"{ticket.file}:{ticket.lines.get('steps', ticket.oath_line)}: there are no steps at "
            f"{shown(steps)}. Write them there, or mend the path in "
            f"{'-steps' if options.steps else source}."
        )


def _notes(change: Change, work: WorkingTree) -> Iterator[str]:
    if not (frozen := change.frozen):
        return
    ticket, at = change.ticket, frozen.commit[:12]
    if not any(map(change.is_test, frozen.blobs)):
        yield f"No test is frozen: {at} has none. Name yours under `frozen:`."
    name = os.path.relpath(ticket.path.resolve(), work.top)
    if name in frozen.blobs and not work.holds(name, frozen.blobs[name]):
        yield f"{ticket.file}: the ticket itself has changed since {at}."
