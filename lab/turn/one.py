"""Driving one repository, in this process, so that its phases can be watched."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from lab.core.position import Standing
from lab.core.record import CONSENT
from lab.crank import Crank, Turn
from lab.formats import LabError
from lab.git.checkout import clone_of
from lab.git.clone import lacking
from lab.git.source import Source
from lab.process import signals
from lab.store import lock
from lab.store.admission import Admission
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.admit import admitting
from lab.turn.decisions import chosen, decide
from lab.turn.driver import ALL_NIGHT, NEVER, Audience, Driver, failed_turn
from lab.turn.invocation import invoke
from lab.turn.request import Request


def turn_requested(
    crank: Crank, asked: Request, state: State, audience: Audience, until: bool, wait: bool
) -> Standing:
    """`repo`. The lock is held from admission on, so that no other crank comes in between."""
    lab, source = crank.lab, asked.source
    with ExitStack() as held:
        if source:
            admission = held.enter_context(admitting(lab, asked))
            for note in _admitted(lab, asked.repo, source, admission):
                audience.note(note)
        else:
            _note_stand_ins(crank, state, audience)
            if crank.may_run(state):
                held.enter_context(lock.hold(lab, asked.repo))
        return _drive(
            crank, state, audience, wait, lambda turn: until and turn.standing == Standing.ADVANCED
        )


def pay(crank: Crank, repo: str, audience: Audience, until: bool, wait: bool) -> Standing | None:
    """Consent to the `by_hand` phase that is owed, and run it. None if there is none."""
    state = crank.read(repo)
    if state.running:
        raise lock.busy(repo)
    if state.position.standing != Standing.WAITING:
        return None
    with crank.holding(repo) as state:
        if state.position.standing != Standing.WAITING:  # another crank was first
            return None
        cycle, phase = state.position.cycle, crank.job(state).plan.phase
        decide(state, CONSENT, f"pay{' -until' if until else ''}, from {phase}", cycle=cycle)

        def is_covered(turn: Turn) -> bool:
            return until and turn.state.position.owes and turn.state.position.cycle == cycle

        return _drive(crank, state, audience, wait, is_covered)


def _admitted(lab: Lab, repo: str, source: Source, admission: Admission) -> Iterator[str]:
    pin = admission.commit or ""
    yield f"Admitted {shown(source.public)} as {repo}, pinned at {pin[:12]}."
    if source.path and not source.is_plain_folder:
        yield "What is not committed there is not part of it."
    if lacks := lacking(clone_of(lab, repo, admission), pin):
        yield from lacks
        yield f"Once that is mended, remove {shown(lab.tree(repo))} and admit it again."


def _note_stand_ins(crank: Crank, state: State, audience: Audience) -> None:
    remembered = chosen(state.chosen("agent"), state.chosen("model"))
    for key, value in chosen(crank.agent, crank.model).items():
        if value != remembered.get(key):
            keep = invoke(state.lab, "resume", state.repo, f"-{key}", value, "-why", "...")
            audience.note(f"-{key} {value} holds for this command only. To keep it: {keep}")


def _drive(
    crank: Crank, state: State, audience: Audience, wait: bool, goes_on: Callable[[Turn], bool]
) -> Standing:
    """Take a turn, and more while `goes_on` says so. With `wait`, rest through blocked ones."""
    driver = Driver([state], audience, ALL_NIGHT if wait else NEVER, lambda free, *_: free, goes_on)
    driver.run(_Here(crank, goes_on))
    last = driver.last.get(state.repo)
    if last and last.standing == Standing.INTERRUPTED:
        return last.standing
    signals.check()
    return driver.given_up[state.repo].standing


class _Here:
    width: int | None = 1

    def __init__(self, crank: Crank, goes_on: Callable[[Turn], bool]) -> None:
        self.crank, self.goes_on = crank, goes_on
        self.owed: State | None = None
        self.last: Turn | None = None

    def start(self, state: State) -> None:
        self.owed = state

    def wait(self, seconds: float) -> list[Turn]:
        state, self.owed = self.owed, None
        if state is None:
            time.sleep(seconds)
            return []
        try:
            crank = self.crank._replace(edition=state.edition)
            turn = self.last = crank.advance(state.repo, self.last)
        except LabError as error:
            if not state.is_outdated:
                raise
            return [failed_turn(state, error)]
        if signals.received():
            return [turn._replace(standing=Standing.INTERRUPTED)]
        if turn.standing == Standing.WAITING and self.goes_on(turn):  # a consent covers it
            return [turn._replace(standing=Standing.ADVANCED)]
        return [turn]
