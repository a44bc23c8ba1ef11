"""Printing turns and previews, for the verbs that turn the crank."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from lab.agents.settings import agent_named
from lab.cli.output import emit, note, say
from lab.crank import Turn
from lab.formats import Exit, LabError, format_duration
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.state import State
from lab.views import position
from lab.views.position import error_row, launch_text, position_row, turn_text

if TYPE_CHECKING:
    from lab.agents.monitor import Watch

EXITS = {
    0: "advanced: an attempt was recorded and another phase is ready",
    3: "finished",
    4: "parked: a ceiling, a budget or the time is spent, or a person stopped it",
    5: "waiting: the next act is a person's",
    6: "unusable: the agent misbehaved",
    7: "missing: the agent died",
    8: "stalled: the agent ran past its wall",
    9: "ready: a phase is ready, and nothing was done",
    10: "busy: another crank holds the repository",
    11: "blocked: the work could not be tried; nothing is charged",
    130: "interrupted (143 for TERM, 129 for HUP); nothing is charged",
}
_said: set[str] = set()


def note_once(text: str) -> None:
    """For what holds of every launch."""
    if text not in _said:
        _said.add(text)
        note(text)


class Printer:
    """The driver's audience. With `in_passing`, a turn is progress and not the result."""

    def __init__(self, lab: Lab, as_json: bool, in_passing: bool = False) -> None:
        self.lab, self.as_json, self.in_passing = lab, as_json, in_passing
        self.headline: Callable[[Turn], str] = position.headline
        self.counted = 0

    def turn(self, turn: Turn) -> None:
        if turn.error:
            return self.error(turn.state.repo, LabError(turn.error, code=Exit(turn.standing.exit)))
        for stray in turn.state.notes():
            note(stray)
        if turn.unsandboxed:  # a Dask worker may lack what this machine has
            note_once(turn.unsandboxed)
        if self.as_json:
            missed = {"unsandboxed": turn.unsandboxed} if turn.unsandboxed else {}
            return emit(position_row(turn.state, turn.standing) | missed)
        return note(self.headline(turn)) if self.in_passing else say(turn_text(turn))

    def error(self, repo: str, error: LabError) -> None:
        note(str(error))
        if self.as_json:
            emit(error_row(self.lab, repo, error))

    def note(self, text: str) -> None:
        note(text)

    def note_once(self, text: str) -> None:
        note_once(text)

    def countdown(self, seconds: float) -> None:
        left, before = math.ceil(seconds), self.counted
        self.counted = left
        line = f"Trying again in {format_duration(left)}"
        if left != before and sys.stderr and sys.stderr.isatty():
            with suppress(OSError):
                print(f"{line:<32}", end="\r", file=sys.stderr, flush=True)
        elif 0 < left < before and left % 60 == 0:
            note(line)

    @contextmanager
    def errors_of(self, repo: str) -> Iterator[None]:
        """With -json, an error about one repository is printed in the shape of its position."""
        try:
            yield
        except LabError as error:
            if not self.as_json:
                raise
            self.error(repo, error)
            raise SystemExit(error.code) from None

    def show(self, state: State, job: Job | None, admits: str = "", step: str = "") -> int:
        """`admits` is the source of a repository that is still to be admitted, by `step`."""
        standing = state.position.standing
        for stray in state.notes():
            note(stray)
        if self.as_json:
            row = position_row(state, standing)
            if job:
                row |= position.launch_row(job) | {"unsandboxed": _unsandboxed(job)}
            emit(row | ({"admits": admits, "next": step} if admits else {}))
            return standing.exit
        if admits:
            say(f"Would admit {admits} as {state.repo}, with the plan set {state.admission.plans}.")
        for line in filter(None, (*position.launch_lines(job), _unsandboxed(job))) if job else ():
            say(line)
        say(turn_text(Turn(standing, state), step))
        return standing.exit


@contextmanager
def progress(job: Job) -> "Iterator[Watch]":
    from lab.views.live import live  # only now: `-show` launches nothing

    title = f"{job.state.repo}: cycle {job.state.position.cycle}, {job.plan.phase}"
    if missed := _unsandboxed(job):
        note_once(missed)
    note(f"{title} ({launch_text(job)})")
    with live(title, job.plan.wall) as watch:
        yield watch


def _unsandboxed(job: Job) -> str | None:
    agent = agent_named(job.state.settings, job.agent)
    if agent.sandbox == "off":
        return None
    from lab.agents.confinement import missed_sandbox  # only now: `-show` must start quickly

    return missed_sandbox(agent)
