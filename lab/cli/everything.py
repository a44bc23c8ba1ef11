"""`repo -all -until`, and what `fleet` shares with it: many cranks, and a line for each turn."""

from collections.abc import Callable

from lab.cli.output import emit, note, say
from lab.cli.waiting import Waiter
from lab.crank import Turn
from lab.fleet.drive import Driver, Pause, executor, never
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.store.lab import Lab
from lab.store.lock import busy
from lab.store.settings import load_settings
from lab.store.state import State, read_states
from lab.turn.worker import Ended
from lab.views.position import error_row, position_row, turn_text


def crank_all(lab: Lab, jobs: int | None, on: str | None, wait: bool, as_json: bool) -> int:
    settings = load_settings(lab)
    states, codes = [], {}
    for repo, state in read_states(lab, settings):
        if isinstance(state, State) and not state.running:
            states.append(state)
        else:
            error = busy(repo) if isinstance(state, State) else state
            _report_error(lab, repo, error, as_json)
            codes[repo] = error.code
    if not (states or codes):
        note("This lab has no repository yet. Admit one with `sense-lab repo PATH`.")

    tell, told = reporter(as_json, say), set()

    def hear(ended: Ended, state: State) -> None:
        told.add(ended.repo)
        tell(ended, state)

    driver = Driver(states, settings, patiently if wait else never, hear, note)
    with executor(lab, on, note) as turns:
        driver.run(turns, at_once(jobs, on))
    given_up = driver.given_up
    for repo, state in driver.states.items():
        codes[repo] = given_up[repo].code if repo in given_up else state.position.standing
        if repo not in told:
            tell(given_up.get(repo, Ended(repo, codes[repo])), state)
    # One that is still ready is a ticket held back by another, whose code says why.
    return min(set(codes.values()) - {Exit.FINISHED, Exit.READY}, default=Exit.FINISHED)


def at_once(jobs: int | None, on: str | None) -> int | None:
    """A cluster sets its own limit: its workers' threads."""
    return jobs or (None if on else 1)


def patiently() -> Pause:
    return Waiter().pause


def reporter(as_json: bool, write: Callable[[str], None]) -> Callable[[Ended, State], None]:
    def tell(ended: Ended, state: State) -> None:
        if ended.error:
            _report_error(state.lab, ended.repo, LabError(ended.error, code=ended.code), as_json)
        elif as_json:
            emit(position_row(state, ended.code))
        else:
            attempt = state.history.attempts[-1] if ended.recorded else None
            write(turn_text(Turn(ended.code, state, attempt)))

    return tell


def _report_error(lab: Lab, repo: str, error: LabError, as_json: bool) -> None:
    note(str(error))
    if as_json:
        emit(error_row(lab, repo, error))
