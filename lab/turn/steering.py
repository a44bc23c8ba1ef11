"""A person's word, such as `stop` or `tell`, to a repository that another crank may be holding."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from uuid import uuid4

from lab.formats import Exit, LabError
from lab.process import signals
from lab.store import inbox, lock
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.decisions import decide, holding
from lab.turn.launcher import Launcher


class Letter(NamedTuple):
    """A decision on its way to the ledger of `repo`."""

    lab: Lab
    repo: str
    name: str

    @property
    def waits(self) -> bool:
        return self.name in inbox.letters(self.lab, self.repo)


def send(lab: Lab, repo: str, kind: str, why: str, whole_fleet: bool = False) -> Letter:
    now = Launcher.now()
    name = f"{''.join(filter(str.isdigit, now[:23]))}-{uuid4().hex[:8]}.{kind}"
    inbox.post(lab, repo, name, why, now, whole_fleet)
    return Letter(lab, repo, name)


def catch_up(lab: Lab, repo: str, then: Callable[[State], None] = lambda _: None) -> None:
    """Record its letters, and a killed launch. If a crank holds it, nothing is done."""
    try:
        with signals.deferred(), lock.errand(lab, repo), holding(lab, repo) as state:
            then(state)
    except LabError as error:
        if error.code != Exit.BUSY:
            raise
    signals.check_unless_deferred()


def deliver(letters: Iterable[Letter], seconds: float) -> dict[str, LabError | None]:
    """Keep trying for `seconds`. Returns each repository whose letter still waits.

    With it comes the error that stood in the way, or None if a crank holds it.
    """
    waiting = list(letters)
    errors: dict[str, LabError | None] = {}

    def are_settled() -> bool:
        for letter in waiting:
            try:
                if letter.waits and not lock.is_held(letter.lab, letter.repo):
                    catch_up(letter.lab, letter.repo)
            except LabError as error:
                errors[letter.repo] = error
        waiting[:] = [each for each in waiting if each.waits and each.repo not in errors]
        return not waiting

    lock.outwait(are_settled, seconds)
    return dict.fromkeys(letter.repo for letter in waiting) | errors


def recorded(state: State, kind: str, why: str, **keys: object) -> State:
    """`state` after this decision, or without it if another crank holds the repository."""
    catch_up(state.lab, state.repo, lambda held: decide(held, kind, why, **keys))
    return state.again()
