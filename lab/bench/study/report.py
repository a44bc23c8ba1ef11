"""Where a study stands, from its ledgers alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lab.agents.kinds import kind_of
from lab.bench.phases import SCORED, VOID
from lab.bench.study.member import StudyRun, latest, studies_of
from lab.bench.study.terms import Observation, StudyRow
from lab.core.cost import total
from lab.core.position import Standing, account
from lab.core.record import BLOCKED, BUDGET
from lab.crank import Turn
from lab.formats import counted, listed
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.invocation import invoke, invoke_study

_MOST_NAMED = 6
_NOT_WHOLE = "the ledger of one of its runs is gone or cannot be read, or a consent was cut short."


def study_rows(lab: Lab, states: Iterable[State]) -> list[StudyRow]:
    """A study has none before its first consent is on record."""
    studies = sorted(studies_of(states).items())
    return [study_row(lab, runs, last) for _, runs in studies if (last := latest(runs))]


def study_row(
    lab: Lab,
    runs: Sequence[StudyRun],
    last: StudyRun,
    given_up: Mapping[str, Turn] = {},
    again: str = "",
) -> StudyRow:
    """`last` has the latest consent. `again` is the command that has just run the study."""
    live = [run for run in runs if run.is_live]
    stopped = next((run for run in live if run.state.position.cause == "stop"), last)
    again = again or invoke_study(lab, last.study, stopped.state.history)
    return StudyRow(
        last.study,
        *_standing(lab, live, last, given_up, again),
        last.analysis,
        sorted((run.observation for run in live), key=_place),
        total(run.state.position.spent for run in runs),
        last.arm.agent,
        [*_amendments(runs), *_remarks(live)],
        not kind_of(last.arm.agent).has_model,
    )


def _place(run: Observation) -> tuple[str, str, str, str, int]:
    cell = run.cell
    return cell.repository, cell.scenario, str(cell.model), cell.subject, cell.repeat


def _standing(
    lab: Lab, live: list[StudyRun], last: StudyRun, given_up: Mapping[str, Turn], again: str
) -> tuple[Standing, str, str]:
    """With the reason, and the command that goes on."""
    agreed = sum(run.terms["design"] == last.terms["design"] for run in live)
    if not agreed == len(live) == last.terms["runs"]:
        return Standing.WAITING, _NOT_WHOLE, again
    done = f"{sum(run.is_finished for run in live)} of {counted(len(live), 'run')} have finished"
    unfinished = [run.state for run in live if not run.is_finished]
    if not unfinished:
        return Standing.FINISHED, f"all {len(live)} runs have finished.", invoke(lab, "page")
    if running := next((state for state in unfinished if state.running), None):
        return Standing.BUSY, f"{done}.", invoke(lab, "logs", running.repo, "-follow")
    hindered = [found for state in unfinished if (found := _hindrance(state, given_up, again))]
    if not hindered:
        return Standing.READY, f"{done}.", again
    standing, because, step = min(hindered, key=lambda found: found[0].exit)
    return standing, f"{done}, and {because}", step


def _hindrance(
    state: State, given_up: Mapping[str, Turn], again: str
) -> tuple[Standing, str, str] | None:
    position, last, turn = state.position, state.history.last, given_up.get(state.repo)
    stop = state.history.stop if position.cause == "stop" else None
    if turn and turn.error:
        return turn.standing, f"{state.repo} could not go on: {turn.error}", again
    if stop and not stop.needs_resume:
        if stop.limit == BUDGET:
            again += ' -budget "..."'
        return Standing.PARKED, stop.why if stop.limit else "a person stopped it.", again
    if position.stopped:
        resume = invoke(state.lab, "resume", state.repo, "-why", "...")
        because = f"{state.repo} is {position.standing}: {position.because}"
        return position.standing, because, f"{resume} && {again}"
    if last and last.outcome == BLOCKED:
        return Standing.BLOCKED, f"in {state.repo}, {account(last)}", again
    return None


def _amendments(runs: Iterable[StudyRun]) -> Iterator[str]:
    """Whoever changes a design after seeing results can steer the outcome, so a reader is told."""
    consents = (consent for run in runs for consent in run.consents)
    amended = {d.data["amendment"]: d for d in consents if d.data["changes"] and d.data["finished"]}
    for _, consent in sorted(amended.items()):
        finished = counted(consent.data["finished"], "run")
        yield (
            f"The design was changed on {(consent.time or '')[:10]}, after {finished} had "
            f"finished: {'; '.join(consent.data['changes'])}."
        )


def _remarks(live: list[StudyRun]) -> Iterator[str]:
    if left := sorted({run.scenario.name for run in live if run.scenario.has_left}):
        yield left_text(left)
    replaced = [set(run.verdicts[:-1]) for run in live]
    if retried := sum(VOID in verdicts for verdicts in replaced):
        yield f"Run again after being void: {counted(retried, 'run')}."
    if redone := sum(SCORED in verdicts for verdicts in replaced):
        yield f"Run again by hand, in place of an earlier score: {counted(redone, 'run')}."


def left_text(names: Sequence[str]) -> str:
    return (
        f"No longer in the study's file, but still counted: {listed(names, _MOST_NAMED)}. "
        "A scenario that has a result cannot be dropped. To start afresh, use another -id."
    )
