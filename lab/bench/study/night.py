"""A study's night: from a person's consent until no run can go on."""

from collections.abc import Collection, Iterator

from lab.bench.study.consent import fill_clones, record_consent
from lab.bench.study.design import Design
from lab.bench.study.member import StudyRun, holding_study, latest, read_runs
from lab.bench.study.report import study_row
from lab.bench.study.terms import StudyRow
from lab.core.position import Standing
from lab.core.record import BLOCKED
from lab.formats import Exit, LabError
from lab.process import signals
from lab.store.state import State
from lab.turn.allowance import Allowance, cost_of
from lab.turn.decisions import holding, resume
from lab.turn.driver import ALL_NIGHT, BRIEFLY, Audience, Driver
from lab.turn.limits import record_limits
from lab.turn.many import Pace, executor_on

# So many blocked runs share a cause, such as a spent quota, that the others would meet too.
_MOST_BLOCKED = 3
_MANY_RUNS = 100  # their records take seconds to write


def run_study(
    design: Design,
    how: str,
    pace: Pace,
    allowance: Allowance,
    audience: Audience,
    again: str,
    retries: bool = False,
) -> StudyRow:
    """`how` says how the consent was given, and `again` is the command that goes on."""
    lab, name = design.lab, design.name

    def read() -> list[StudyRun]:
        return read_runs(lab, name, design.settings)

    with executor_on(lab, pace.on, audience) as executor, holding_study(lab, name):
        if _consents(read()) != _consents(design.runs):
            raise LabError(f"another command has just changed {name}. Try again.", code=Exit.BUSY)
        if len(design.to_run) >= _MANY_RUNS:
            audience.note(f"Preparing the ledgers of {len(design.to_run):,} runs.")
        for lack in fill_clones(design):
            audience.note(lack)
        if design.needs_consent:
            record_consent(design, how)
        for run in filter(_is_void, read() if retries else ()):
            with holding(lab, run.state.repo) as state:
                resume(state, "`study -retry`: it was void.", None, state.plans.graph.start, {})
        runs = read()
        if record_limits((run.state for run in runs), allowance):
            runs = read()
        besides = cost_of(run.state for run in runs if not run.is_live)
        budget = design.budget(allowance)
        allowance = allowance._replace(budget=budget, besides=besides, group="study")
        places = {each.key: place for place, each in enumerate(design.planned)}
        live = sorted((run for run in runs if run.is_live), key=lambda run: places[run.key])
        states = allowance.renewed(run.state for run in live)
        patience = ALL_NIGHT if pace.wait else BRIEFLY
        driver = Driver(states, audience, patience, _Queue(states).schedule, allowance=allowance)
        driver.run(executor, pace.jobs)
    runs = [run for run in runs if not run.is_live] + [*map(StudyRun, driver.states.values())]
    row = study_row(lab, runs, latest(runs) or runs[0], driver.given_up, again)
    if signals.received():
        said = "nothing is charged, and the same command goes on."
        return row._replace(standing=Standing.INTERRUPTED, because=said, next=again)
    return row


def _consents(runs: list[StudyRun]) -> dict[str, object]:
    return {run.key: run.is_live and run.terms["design"] for run in runs}


def _is_void(run: StudyRun) -> bool:
    return bool(run.is_live and run.result and run.result.void)


class _Queue:
    """The driver's schedule: in the design's order, but those that were blocked come last."""

    def __init__(self, states: list[State]) -> None:
        self.attempts_before = {state.repo: len(state.history.attempts) for state in states}

    def schedule(
        self, free: list[State], states: Collection[State], _running: Collection[str]
    ) -> Iterator[State]:
        is_jammed = sum(map(self._was_blocked_tonight, states)) >= _MOST_BLOCKED
        for state in sorted(free, key=_was_blocked):
            is_ready = state.position.standing == Standing.READY or state.inflight
            if is_ready and (self._was_blocked_tonight(state) or not is_jammed):
                yield state

    def _was_blocked_tonight(self, state: State) -> bool:
        is_tried = len(state.history.attempts) > self.attempts_before[state.repo]
        return is_tried and _was_blocked(state)


def _was_blocked(state: State) -> bool:
    return bool(state.history.last and state.history.last.outcome == BLOCKED)
