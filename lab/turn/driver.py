"""Taking turns until no repository can go on: for `-until`, for `-all` and for `fleet`.

The ledgers say what is owed. The driver adds only who is running, resting or given up on.
"""

import math
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from lab.core.position import Standing
from lab.crank import Turn
from lab.formats import LabError, counted, format_duration
from lab.process import signals
from lab.store import inbox, ledger
from lab.store.state import State
from lab.turn.allowance import Allowance, Limit
from lab.turn.edits import Edits

LONGEST_PAUSE, LONGEST_WAIT = 15 * 60.0, 8 * 3600.0
_SLACK = 1.0  # so that a clock slightly ahead of the provider's does not try too soon
_TICK, _LOOK = 0.2, 1.0
_UNLIMITED = Allowance()
_GOING = Standing.ADVANCED, Standing.READY, Standing.BUSY


class Patience(NamedTuple):
    """How often to try a blocked turn again. Each pause is twice as long as the one before."""

    tries: int
    first: float = 1
    heeds_reset: bool = False

    @property
    def bound(self) -> str:
        tries = counted(self.tries, "try", "tries")
        return f"{format_duration(LONGEST_WAIT)} or {tries}" if self.heeds_reset else tries

    def pause(self, earlier: Sequence[float], reset_in: float) -> float | None:
        """After the `earlier` pauses, where a limit ends in `reset_in` seconds. None gives up."""
        seconds: float = min(self.first * 2 ** len(earlier), LONGEST_PAUSE)
        if self.heeds_reset and reset_in > 0:
            seconds = reset_in + _SLACK
        is_spent = len(earlier) >= self.tries or sum(earlier) + seconds > LONGEST_WAIT
        return None if is_spent else seconds


NEVER, BRIEFLY, ALL_NIGHT = Patience(0), Patience(3), Patience(40, 5, heeds_reset=True)


class Executor(Protocol):
    """Where turns are taken. `width` is how many at once by default; None leaves that to it."""

    width: int | None

    def start(self, state: State) -> None: ...

    def wait(self, seconds: float) -> list[Turn]:
        """The turns that have ended, as soon as one has."""


class Audience(Protocol):
    """Whoever is told what the driver does."""

    def turn(self, turn: Turn) -> None: ...

    def stands(self, turn: Turn) -> None:
        """After that turn the repository is finished, or needs a person."""

    def error(self, repo: str, error: LabError) -> None: ...

    def note(self, text: str) -> None: ...

    def note_once(self, text: str) -> None: ...

    def countdown(self, seconds: float) -> None:
        """Called a few times a second while all that is left is resting."""


# Which of the candidates may start, given all states and who is running, the first to go first.
Schedule = Callable[[list[State], Collection[State], Collection[str]], Iterable[State]]


def _made_progress(turn: Turn) -> bool:
    if turn.error:
        return False
    return turn.attempt is not None or turn.state.position.standing != Standing.READY


class Driver:
    """`last` is each repository's latest turn, and `given_up` those that will get no other."""

    def __init__(
        self,
        states: Iterable[State],
        audience: Audience,
        patience: Patience,
        schedule: Schedule,
        goes_on: Callable[[Turn], bool] = _made_progress,
        allowance: Allowance = _UNLIMITED,
    ) -> None:
        self.states = {state.repo: state for state in states}
        self.audience, self.patience = audience, patience
        self.schedule, self.goes_on, self.allowance = schedule, goes_on, allowance
        self.edits = Edits(self.states.values(), audience.note)
        self.cleared: dict[str, State] = {}
        self.mistake: LabError | None = None
        self.halted: list[Turn] = []
        self.looked = time.monotonic()
        self.running: set[str] = set()
        self.resting: dict[str, float] = {}
        self.pauses: dict[str, dict[Standing, list[float]]] = {}
        self.last: dict[str, Turn] = {}
        self.given_up: dict[str, Turn] = {}

    def run(self, executor: Executor, jobs: int | None = None) -> None:
        """A signal ends it, and is left for the caller to raise."""
        width = jobs or executor.width or math.inf
        with signals.deferred():
            while not signals.received():
                self._start(executor, width)
                if not (self.running or self.resting):
                    self._read_again(self.states.keys() - self.given_up.keys())
                    self._start(executor, width)
                if not (self.running or self.resting):
                    if self.mistake:
                        raise self.mistake
                    return
                if not self.running:
                    self.audience.countdown(min(self.resting.values()) - time.monotonic())
                ended, self.halted = self.halted or executor.wait(_TICK), []
                for turn in ended:
                    self._hear(turn)
                self._heed_people()

    def _start(self, executor: Executor, width: float) -> None:
        now, limit = time.monotonic(), self.allowance.reached(self.states.values())
        self.resting = {
            repo: until
            for repo, until in self.resting.items()
            if until > now and (not limit or self.allowance.spares(self.states[repo]))
        }
        aside = {*self.running, *self.resting, *self.given_up}
        free = [state for repo, state in self.states.items() if repo not in aside]
        self.mistake = None
        for state in self.schedule(free, self.states.values(), self.running):
            if len(self.running) >= width:
                break
            if not (cleared := self._clear(state)):
                continue
            self.cleared[state.repo] = cleared
            if limit and not self.allowance.spares(state):
                self.halted.append(self._halt(state, limit))
            else:
                executor.start(cleared)
            self.running.add(state.repo)

    def _clear(self, state: State) -> State | None:
        """A mistake in lab.yaml or a plan can still be mended for as long as others run."""
        try:
            if cleared := self.edits.cleared(state):
                return cleared
            self.resting[state.repo] = time.monotonic() + _TICK
        except LabError as error:
            self.mistake = error
        return None

    def _halt(self, state: State, limit: Limit) -> Turn:
        try:
            state = self.allowance.halted(state, limit)
        except LabError as error:
            return failed_turn(state, error)
        return Turn(state.standing, state)

    def _heed_people(self) -> None:
        """A `stop` ends a rest, and a `resume` need not wait until all the others have ended."""
        if time.monotonic() - self.looked < _LOOK:
            return
        self.looked = time.monotonic()
        idle = self.states.keys() - self.running - self.given_up.keys()
        news = {repo for repo in idle if _has_news(self.states[repo])}
        self.resting = {repo: until for repo, until in self.resting.items() if repo not in news}
        self._read_again(news)

    def _read_again(self, repos: Iterable[str]) -> None:
        for repo in repos:
            try:
                self.states[repo] = self.states[repo].again()
            except LabError as error:
                self.given_up[repo] = failed_turn(self.states[repo], error)

    def _hear(self, turn: Turn) -> None:
        repo = turn.state.repo
        self.running.remove(repo)
        if (cleared := self.cleared.pop(repo, None)) and not turn.attempt and cleared.is_outdated:
            return  # an edit overtook it, so it is started again
        is_new = turn.attempt or turn.error or self.states[repo].standing != turn.standing
        self.states[repo], self.last[repo] = turn.state, turn
        self.audience.turn(turn)
        if signals.received():
            return
        if turn.attempt and (warning := self.allowance.blind_spot(turn.attempt)):
            self.audience.note_once(warning)
        if turn.standing in (Standing.BLOCKED, Standing.BUSY, Standing.INTERRUPTED):
            self._rest(repo, turn)
        elif self.goes_on(turn):
            self.pauses.pop(repo, None)
        else:
            self.given_up[repo] = turn
        if repo not in self.resting and turn.standing not in _GOING and is_new:
            self.audience.stands(turn)

    def _rest(self, repo: str, turn: Turn) -> None:
        patience = self.patience if turn.standing == Standing.BLOCKED else BRIEFLY
        if turn.attempt and turn.attempt.lasting:
            if patience.heeds_reset:
                self.audience.note(f"Not trying {repo} again: waiting would not mend that.")
            patience = NEVER
        earlier = self.pauses.setdefault(repo, {}).setdefault(turn.standing, [])
        retry_at = turn.attempt.retry_at if turn.attempt else None
        seconds = patience.pause(earlier, (retry_at or 0) - time.time())
        if seconds is None:
            self.given_up[repo] = turn
            if patience.tries:
                self.audience.note(f"Giving up on {repo}: it waits {patience.bound} at most.")
            return
        earlier.append(seconds)
        self.resting[repo] = time.monotonic() + seconds
        pause = format_duration(round(seconds))
        self.audience.note(f"Trying {repo} again in {pause} (giving up after {patience.bound}).")


def _has_news(state: State) -> bool:
    decided = ledger.record_files(state.tree, ledger.DECISIONS)
    return len(decided) != len(state.history.decisions) or inbox.holds_stop(state.lab, state.repo)


def failed_turn(state: State, error: LabError) -> Turn:
    return Turn(Standing.of(error), state, error=str(error))
