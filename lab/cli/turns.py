"""What `repo` and `pay` share: turning the crank, and saying where it stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lab.cli.output import emit, note, say
from lab.crank import Crank, Turn
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.process import signals
from lab.store.job import Job
from lab.store.lab import Lab
from lab.views.position import error_row, launch_row, launch_text, position_row, turn_text

if TYPE_CHECKING:
    from lab.agents.call import Watch

EXITS = {
    0: "advanced: an attempt was recorded and another phase is ready",
    3: "finished",
    4: "parked: a ceiling or the budget is spent",
    5: "waiting: the next act is a person's",
    6: "unusable: the agent misbehaved",
    7: "missing: the agent died",
    8: "stalled: the agent ran past its wall",
    9: "ready: a phase is ready, and nothing was done",
    10: "busy: another crank holds the repository",
    11: "blocked: the work could not be tried; nothing is charged",
    130: "interrupted (143 for TERM, 129 for HUP); nothing is charged",
}


@contextmanager
def progress(job: Job) -> "Iterator[Watch]":
    from lab.views.live import live

    title = f"{job.state.repo}: cycle {job.state.position.cycle}, {job.plan.phase}"
    note(f"{title} ({launch_text(job)})")
    with live(title, job.plan.wall) as watch:
        yield watch


@contextmanager
def errors_as_rows(lab: Lab, repo: str, as_json: bool) -> Iterator[None]:
    """With -json, an error about one repository is printed in the shape of its position."""
    try:
        yield
    except LabError as error:
        if not as_json:
            raise
        note(str(error))
        emit(error_row(lab, repo, error))
        raise SystemExit(error.code) from None


def turn_crank(
    crank: Crank, repo: str, as_json: bool, goes_on: Callable[[Turn], bool], wait: bool = False
) -> int:
    """Take turns while `goes_on` says so. With `wait`, sleep through blocked ones."""
    waiter = None
    while True:
        with signals.deferred():
            turn = crank.advance(repo)
            more = goes_on(turn)
            if number := signals.received():
                report(turn._replace(code=Exit.INTERRUPTED), as_json, 128 + number)
                return 128 + number
            report(turn._replace(code=Exit.ADVANCED) if more else turn, as_json)
        signals.check()
        if wait and turn.code == Exit.BLOCKED and turn.attempt:
            from lab.cli.waiting import Waiter

            waiter = waiter or Waiter()
            more = waiter.sleep(turn.attempt.retry_at)
        else:
            waiter = None
        if not more:
            return turn.code


def report(turn: Turn, as_json: bool, status: int | None = None) -> None:
    for stray in turn.state.notes():
        note(stray)
    if as_json:
        emit(position_row(turn.state, turn.code, status))
    else:
        say(turn_text(turn))


def show(turn: Turn, as_json: bool, admits: str | None = None, next_step: str | None = None) -> int:
    """Print a preview. `admits` is the source of a repository that is still to be admitted."""
    state, job = turn.state, turn.job
    for stray in state.notes():
        note(stray)
    launch = launch_row(job) if job else {}
    if as_json:
        extra: dict[str, Any] = {"admits": admits, "next": next_step} if admits else {}
        emit(position_row(state, turn.code) | launch | extra)
        return turn.code
    if admits:
        say(f"Would admit {admits} as {state.repo}, with the plan set {state.admission.plans}.")
    if job:
        who = "`pay` would" if turn.code == Exit.WAITING else "Would"
        say(f"{who} launch {job.plan.phase}: {launch_text(job)}.")
        if not job.plan.uses_agent:
            model = f", model {job.model}" if job.model else ""
            say(f"Later phases go to agent {job.agent}{model}.")
        if launch["billing"]:
            say(f"Billed to: {launch['billing']}")
    if job and not state.admission.source:
        say(f"It was kept by hand, so it first needs a source: repo PATH -id {state.repo}")
    say(turn_text(turn, next_step))
    return turn.code
