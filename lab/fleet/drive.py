"""Turning many cranks at once. All that this remembers is who is running and who is resting."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from lab.fleet.order import startable
from lab.formats.codes import Exit
from lab.formats.duration import format_duration
from lab.formats.errors import LabError
from lab.process import signals
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_state
from lab.turn.forks import Local
from lab.turn.worker import Ended

# Given when a provider says to come back: how long to rest, or None to give up.
Pause = Callable[[float | None], float | None]
PAUSES = (1.0, 2.0, 4.0)
_TICK = 0.2


class Executor(Protocol):
    def start(self, repo: str) -> None: ...

    def wait(self, seconds: float) -> list[Ended]:
        """The turns that have ended, as soon as one has."""

    def close(self) -> None:
        """Interrupt the turns that are left, and wait for their records."""


@contextmanager
def executor(lab: Lab, address: str | None, tell: Callable[[str], None]) -> Iterator[Executor]:
    opened: Executor
    if address is None:
        opened = Local(lab)
    else:
        from lab.turn.cluster import Cluster

        opened = Cluster(lab, address, tell)
    with closing(opened):
        yield opened


def briefly() -> Pause:
    left = iter(PAUSES)
    return lambda _retry_at: next(left, None)


def never() -> Pause:
    return lambda _retry_at: None


class Driver:
    """`states` are the repositories to turn. `patience` makes the pauses for a run of blocked
    turns. `told` hears of each turn, with the state after it."""

    def __init__(
        self,
        states: Collection[State],
        settings: Settings,
        patience: Callable[[], Pause],
        told: Callable[[Ended, State], None],
        tell: Callable[[str], None],
    ) -> None:
        self.states = {state.repo: state for state in states}
        self.settings, self.patience, self.told, self.tell = settings, patience, told, tell
        self.running: set[str] = set()
        self.resting: dict[str, float] = {}
        self.pauses: dict[str, dict[Exit, Pause]] = {}
        self.given_up: dict[str, Ended] = {}

    def run(self, turns: Executor, jobs: int | None) -> None:
        """Until none can go on. `given_up` then has the last turn of each that it gave up on."""
        with signals.deferred():
            while not signals.received():
                self._start(turns, jobs)
                if not (self.running or self.resting):
                    # A person may have resumed one meanwhile.
                    for repo in self.states.keys() - self.given_up.keys():
                        self._read(repo)
                    if not self._start(turns, jobs):
                        break
                for ended in turns.wait(_TICK):
                    self._hear(ended)
        signals.check()

    def _start(self, turns: Executor, jobs: int | None) -> bool:
        now = time.monotonic()
        self.resting = {repo: until for repo, until in self.resting.items() if until > now}
        aside = {*self.resting, *self.given_up}
        for repo in startable(self.states.values(), self.running, aside):
            if jobs and len(self.running) >= jobs:
                break
            turns.start(repo)
            self.running.add(repo)
        return bool(self.running)

    def _read(self, repo: str) -> None:
        try:
            self.states[repo] = read_state(self.states[repo].lab, repo, self.settings)
        except LabError as error:
            self.given_up[repo] = Ended(repo, error.code, str(error))

    def _hear(self, ended: Ended) -> None:
        repo = ended.repo
        self.running.remove(repo)
        self._read(repo)
        state = self.states[repo]
        self.told(self.given_up.get(repo, ended), state)
        if repo in self.given_up or signals.received():
            return
        if ended.code in (Exit.BLOCKED, Exit.BUSY, Exit.INTERRUPTED):
            self._rest(ended, state)
        elif ended.error or (not ended.recorded and state.position.standing == Exit.READY):
            self.given_up[repo] = ended
        else:
            self.pauses.pop(repo, None)

    def _rest(self, ended: Ended, state: State) -> None:
        fresh = self.patience() if ended.code == Exit.BLOCKED else briefly()
        pause = self.pauses.setdefault(ended.repo, {}).setdefault(ended.code, fresh)
        seconds = pause(state.history.attempts[-1].retry_at if ended.recorded else None)
        if seconds is None:
            self.given_up[ended.repo] = ended
        else:
            self.tell(f"Trying {ended.repo} again in {format_duration(round(seconds))}.")
            self.resting[ended.repo] = time.monotonic() + seconds
