"""From -base to one report: the project's gates and the rule, with an empty ticket."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from lab.formats import Exit, LabError, counted
from lab.gates.base import blocking, footing, unprepared
from lab.gates.checks.suite import some_of
from lab.gates.checks.table import checks_with
from lab.gates.comparison import Demands, compared, without
from lab.gates.ladder import Starting, concluded, tried
from lab.gates.log import Log
from lab.gates.options import Options, check_ticket, log_of, site_of
from lab.gates.project import ProjectGate, own_suites, project_gates, suites_at
from lab.gates.report import FAILED, Outcome, Report, Scope, Suspicion
from lab.gates.room import SetupError
from lab.gates.rungs import Rung
from lab.gates.runs import Runs
from lab.gates.settings import read_checks
from lab.gates.site import content_of
from lab.gates.ticket.reader import parse_ticket
from lab.gates.ticketless.findings import Inspection
from lab.gates.ticketless.fork import Fork, fork_of
from lab.gates.ticketless.rulebook import (
    Rulebook,
    lab_for,
    loosening,
    project_folder,
    rulebook,
    unheeded,
)
from lab.gates.trial import Trial
from lab.git.revision import Revision
from lab.git.worktree import WorkingTree, open_working_tree
from lab.process.environment import scratch
from lab.store.files import shown
from lab.store.settings import Settings
from lab.turn.progress import Tell

_EMPTY = Report("", (), None, (), ())
_EXAMPLE = "`gates: {tests: run make test}`"
_ENVIRONMENT = (
    "If the tests need packages, install them in the project's .venv or node_modules, name "
    "another interpreter with -python, or give lab.yaml a `setup`. Gates get none of your "
    "variables: list those that they need under `pass_env` in lab.yaml."
)
_SUSPECT = (
    "If that is what the change is meant to do, a reviewer can accept it. "
    "If not, undo those edits and mend the code."
)


def verify_change(
    options: Options,
    usual_lab: Path,
    is_folder_named: bool = False,
    check: Callable[[Settings], None] = lambda _: None,
    starting: Starting = lambda _: None,
    tell: Tell = lambda _: None,
) -> Report:
    """`options.lab` is -lab, if that was given. `check` raises the mistakes in a lab.yaml."""
    with scratch() as folder:
        work = open_working_tree(options.folder, folder)
        fork = fork_of(work, options.base or "")
        tip = Revision(work.git, fork.tip, fork.rev)
        if not is_folder_named:
            work = work._replace(folder=project_folder(work, tip))
        book = rulebook(work, tip, options.lab, usual_lab)
        check(book.settings)
        ticket = parse_ticket(b"", work.folder / "change")
        named = book.settings.section(read_checks)
        check_ticket(ticket, named, has_project_gates=True)
        asked = evolve(options, folder=work.folder, base=fork.base, lab=book.folder, project=True)
        site = site_of(work, folder, asked, book.settings)
        suites = _suites(work, fork)
        gates = book.settings.section(lambda keys: project_gates(keys, suites))
        lab = lab_for(book, work, tip, site.fresh("lab"))
        checks, setup = checks_with(named, lab.root), book.settings.setup
        demands = Demands(ticket, (), gates, checks, setup, lab, options.wall)
        with compared(demands, site, fork.base, None, options.python and site.python, tell) as runs:
            scope = _scope(work, fork, runs, book, gates)
            if not scope.files:
                return _EMPTY._replace(scope=scope, because=_no_change(fork))
            if not gates:
                raise LabError(_no_gates(work, fork, book), code=Exit.BLOCKED)
            log = log_of(options, work, "")
            report = _judged(runs, gates, setup, log, starting)
            report = _with_new_lab_yaml(report, runs, unheeded(book, work), suites)
    report = report._replace(scope=scope, command=options.command())
    return _advised(concluded(report), fork, log)


def _suites(work: WorkingTree, fork: Fork) -> dict[str, str]:
    """The base's, unless the change brings the first."""
    if suites := suites_at(Revision(work.git, fork.base), work.prefix):
        return suites
    inside = (name for name in work.listing()[0] if name.startswith(work.prefix))
    names = [name.removeprefix(work.prefix) for name in inside]
    return own_suites(names, lambda name: content_of(work.folder / name))


def _scope(
    work: WorkingTree, fork: Fork, runs: Runs, book: Rulebook, gates: Sequence[ProjectGate]
) -> Scope:
    change = runs.change
    head = Revision(change.work.git, work.git("rev-parse", "HEAD"))
    assert change.base
    names = set(change.written)
    # A snapshot does not tell a file from the same with another mode.
    names.update(name for name in change.base.differing(head) if _is_chmod(name, head, change.base))
    edited = (name for name in head.differing(change.work) if name in change.work.blobs)
    uncommitted = [name for name in edited if not work.holds(name, head.blobs.get(name))]
    uncommitted += head.blobs.keys() - change.work.blobs.keys()
    is_own = any(not gate.is_default for gate in gates)
    source = book.source if is_own else "the project's test suite"
    where = f", in {work.prefix}" if work.prefix else ""
    return Scope(fork.rev, fork.base, len(names), len(uncommitted), source + where)


def _is_chmod(name: str, head: Revision, base: Revision) -> bool:
    return name in head.blobs and name in base.blobs and head.blobs[name].id == base.blobs[name].id


def _no_change(fork: Fork) -> str:
    return (
        f"Nothing to judge: no file differs from where HEAD left {fork.rev}. "
        "To judge the last commit, pass -base HEAD~1."
    )


def _no_gates(work: WorkingTree, fork: Fork, book: Rulebook) -> str:
    if book.settings.keys["gates"].given:
        return f"There is no gate in {book.source}. Name one there, like {_EXAMPLE}."
    return (
        f"No test suite was found in {work.folder}: neither pytest's, nor a go.mod, a Cargo.toml "
        f"or a test script in package.json. Name the project's folder with -in, or write "
        f"{_EXAMPLE} in a lab.yaml. If git tracks that file, it counts once it is in {fork.rev}, "
        "or with `-lab .`."
    )


def _judged(
    runs: Runs, gates: Sequence[ProjectGate], setup: Sequence[str], log: Log, starting: Starting
) -> Report:
    base = runs.change.base
    assert base
    try:
        found = footing(runs, base, gates, tuple, is_mending=False)
    except SetupError as error:
        return _EMPTY._replace(gates=(unprepared(error),))
    mended = None
    if unfit := found.unfit:
        if not (mended := _mended(runs, unfit)):
            log.append(unfit)
            return _EMPTY._replace(gates=(blocking(unfit),))
        found.dropped.pop(unfit.id, None)
    runs = without(runs, found.dropped)
    outcomes = tried(Trial(runs, log, base, None, None), runs.change.rungs, starting)
    findings = Inspection(runs, base, setup, outcomes)
    report = _EMPTY._replace(gates=tuple(outcomes), losses=tuple(findings.losses))
    if any(outcome.stops for outcome in outcomes):
        return report._replace(notes=tuple(found.notes))
    if not report.losses and all(o.result == "vacuous" and o.results for o in outcomes):
        raise LabError(
            f"There is nothing to judge by: {outcomes[0].id} runs no test, on the base or in the "
            f"change. Add one, or name what checks this project in a lab.yaml, like {_EXAMPLE}.",
            code=Exit.BLOCKED,
        )
    suspicions, passing = tuple(findings.suspicions(mended)), tuple(findings.pass_on_base())
    notes = [*found.notes, *findings.notes, *_old_failures(findings)]
    report = report._replace(suspicions=suspicions, pass_on_base=passing)
    if passing:
        notes.append(report.on_new_tests)
    return report._replace(notes=tuple(notes))


def _mended(runs: Runs, unfit: Outcome) -> Rung | None:
    """The gate that is red on the base, if it is green with the change."""
    rung = next(rung for rung in runs.change.rungs if rung.id == unfit.id)
    with suppress(SetupError):
        if unfit.result != "error" and runs.of(rung, runs.change.work).result == "pass":
            return rung
    return None


def _old_failures(findings: Inspection) -> Iterator[str]:
    for rung, _, now in findings.suites:
        unloaded = [file for file, state in now.files.items() if state == FAILED]
        if failed := [*unloaded, *now.ids(FAILED)]:
            yield (
                f"In {rung.id}, {counted(len(failed), 'failure')} excused from the base may hide a "
                f"regression: {some_of(failed)}. A package or a variable may be missing here."
            )


def _with_new_lab_yaml(report: Report, runs: Runs, name: str, suites: Mapping[str, str]) -> Report:
    """The change's own lab.yaml has had no say, but it will hold the changes after it."""
    change = runs.change
    if name not in change.written or not change.base:
        return report
    note = f"The change to {name} has no say in this judgment. It counts once it is merged."
    report = report._replace(notes=(*report.notes, note))
    if why := loosening(name, change.base, change.work, suites):
        doubt = Suspicion(why, change.base.diff(change.work, [name]))
        return report._replace(suspicions=(*report.suspicions, doubt))
    return report


def _advised(report: Report, fork: Fork, log: Log) -> Report:
    because = report.because
    if report.exit == Exit.BLOCKED:
        because += f" {_ENVIRONMENT}"
        if fork.base != fork.tip:
            because += (
                f" If {fork.rev} has since mended this or added the gate, merge it into the change."
            )
    elif report.exit == Exit.SUSPECT:
        because += f" {_SUSPECT}"
    elif not report.exit and report.losses:
        because += f" But see {counted(len(report.losses), 'old test')} that may now guard less."
    return report._replace(because=because, log=shown(log.path) if log.path else None)
