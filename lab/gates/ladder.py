"""Climbing the ladder: each gate in turn until one is red, then one report and one exit code."""

from collections.abc import Callable, Iterator, Sequence

from lab.formats import Exit, counted
from lab.gates.change.suspicions import frozen_edits, suspicions
from lab.gates.checks.suite import some_of
from lab.gates.report import Outcome, Report
from lab.gates.room import SetupError
from lab.gates.rungs import FROZEN, OATH, Rung, in_order, setup_rung
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket
from lab.gates.trial import Trial
from lab.git.worktree import WorkingTree

Starting = Callable[[Gate], None]


def judge(
    trial: Trial,
    setup: Sequence[str] = (),
    work: WorkingTree | None = None,
    starting: Starting = lambda _: None,
) -> Report:
    """A report that `concluded` has yet to finish."""
    change = trial.runs.change
    outcomes = tried(trial, in_order([*change.rungs, *change.unclaimed()]), starting)
    report = reported(change.ticket, outcomes)._replace(frozen=frozen_edits(change, work))
    if trial.base and not any(outcome.stops for outcome in outcomes):
        return report._replace(suspicions=tuple(suspicions(change, trial.base, setup, outcomes)))
    return report


def tried(trial: Trial, rungs: Sequence[Rung], starting: Starting) -> list[Outcome]:
    try:
        return list(climb(rungs, trial.judged, starting))
    except SetupError as error:
        return [_unprepared(trial, error)]


def climb(
    rungs: Sequence[Rung], judged: Callable[[Rung], Outcome], starting: Starting
) -> Iterator[Outcome]:
    stopper = None
    for rung in rungs:
        if stopper:
            yield rung.labelled(Outcome("skipped", f"{stopper} stopped the ladder"))
            continue
        starting(rung.gate)
        yield (outcome := judged(rung))
        stopper = rung.id if outcome.is_red else None


def _unprepared(trial: Trial, error: SetupError) -> Outcome:
    """It is the work's fault only if the base can be set up just now."""
    rung, runs = setup_rung(), trial.runs
    if trial.base and error.commit.tree == runs.change.work.tree != trial.base.tree:
        runs.place.forget(trial.base)
        try:
            runs.of(rung, trial.base)
            return rung.labelled(Outcome("fail", str(error)))
        except SetupError as also:
            error = also
    return rung.labelled(Outcome("error", f"at {error.commit.name[:12]}, {error}"))


def reported(ticket: Ticket, outcomes: Sequence[Outcome]) -> Report:
    humans = [
        Outcome("human", gate.text, id=gate.id, line=gate.line, column=gate.column)
        for gate in ticket.gates
        if not gate.check
    ]
    return Report(
        ticket=ticket.file,
        gates=(*(outcome for outcome in outcomes if outcome.id != OATH), *humans),
        oath=next((outcome for outcome in outcomes if outcome.id == OATH), None),
        prose=tuple(s for paragraph in ticket.oath for s in paragraph if s.prose),
        notes=ticket.notes,
    )


def concluded(report: Report, reviewer: str | None = None) -> Report:
    code, because = _verdict(report, reviewer)
    if code not in (0, Exit.BLOCKED, Exit.REJECTED) and reviewer == "approve":
        because += " The reviewer's approval changes nothing."
    return report._replace(exit=int(code), because=because)


def _verdict(report: Report, reviewer: str | None) -> tuple[int, str]:
    outcomes = report.outcomes
    for outcome in outcomes:
        name = {OATH: "The oath", FROZEN: "The replay"}.get(outcome.id, outcome.id)
        if outcome.result == "error":
            return Exit.BLOCKED, f"{name} could not run: {outcome.summary}."
        if outcome.is_red:
            return Exit.FAILED, f"{name} is red: {outcome.summary}."
    if drift := [drift for outcome in outcomes for drift in outcome.drift]:
        lost = f"No step matches {counted(len(drift), 'sentence')} of the oath"
        return Exit.DRIFT, f"{lost}: that is drift. Mend the sentence or the step."
    doubts = [suspicion.why for suspicion in report.suspicions]
    if (frozen := report.frozen) and frozen.changed:
        doubts.insert(
            0, f"frozen files changed since {frozen.commit[:12]}: {some_of(frozen.changed)}"
        )
    if doubts:
        return Exit.SUSPECT, f"Suspect: no gate is red, but {'; and '.join(doubts)}."
    if reviewer == "reject":
        return Exit.REJECTED, "Every gate held, but the reviewer rejected the work."
    listed = {
        "Vacuous, with nothing to check": [o.id for o in outcomes if o.result == "vacuous"],
        "Left to a person": [o.id for o in outcomes if o.result == "human"],
    }
    told = ["Passed." if any(o.result == "pass" for o in outcomes) else "No gate is red."]
    told += [f"{words}: {', '.join(ids)}." for words, ids in listed.items() if ids]
    told += [f"Excused: {some_of(ids)}."] if (ids := report.listed("excused")) else []
    told += [f"Flaky: {some_of(ids)}."] if (ids := report.listed("flaky")) else []
    return 0, " ".join(told)
