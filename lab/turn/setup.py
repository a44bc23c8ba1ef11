"""lab.yaml's `setup`: run once in each new checkout, and again if what it left is gone."""

import json
import os
from collections.abc import Callable, Container
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lab.git.checkout import Checkout, checkout_of, reset, sweep
from lab.process import signals
from lab.process.command import Command, Reach
from lab.process.environment import (
    Variables,
    child_environment,
    resolve_argv,
    scratch,
    variables_of,
)
from lab.process.folders import make_portable, real_folder
from lab.process.space import complaints, require_space
from lab.process.supervisor import Tick, supervise
from lab.store.evidence import with_last_words
from lab.store.files import read_json, remove, replace
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.caches import Caches, caches_of

WALL = 30 * 60
# In repo.json, where an agent must not meet what `setup` has built at another commit.
UNCACHED = "uncached"
# An environment belongs in its checkout, where the gates find it. These would put it in HOME.
_IN_THE_CHECKOUT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}


class Ground(NamedTuple):
    """A fresh checkout of `commit` at `top`, and the folder that is to be its HOME."""

    top: Path
    commit: str
    home: Path
    log: Path
    committed: Container[str] = ()


class Setup(NamedTuple):
    """The command, which starts in a checkout's `prefix` and gets no agent's credentials."""

    lab: Lab
    argv: tuple[str, ...] = ()
    variables: Variables = Variables()
    prefix: str = ""
    caches: Caches | None = None
    reach: Reach | None = None

    @property
    def digest(self) -> str:
        terms = self.argv, sorted(self.variables.values.items()), self.variables.path
        return sha256(json.dumps(terms).encode()).hexdigest()

    @property
    def title(self) -> str:
        return f"setup ({' '.join(self.argv)})"

    def run(
        self, ground: Ground, wall: float = WALL, tick: Tick | None = None, is_cold: bool = False
    ) -> str | None:
        """Returns why it failed, if it did. One that `is_cold` starts without the caches."""
        caches, stamp = self.caches, f"{ground.commit}.{self.digest[:16]}"
        may_fill = caches and caches.base == ground.commit
        with caches.filling(stamp, is_cold) if caches and may_fill else nullcontext(False) as fills:
            remove(ground.home)
            ground.home.mkdir(0o700)
            if caches and not is_cold:
                caches.lend(ground.home)
            failure = self._supervised(ground, wall, tick)
            if caches and fills and not failure:
                caches.keep(ground.home, stamp)
        return failure

    def run_surely(
        self, ground: Ground, renew: Callable[[], None], tick: Tick | None = None
    ) -> str | None:
        """If the caches may be why it failed, `renew` the checkout and try without them."""
        had_caches = self.caches and self.caches.are_filled()
        failure = self.run(ground, tick=tick)
        if failure and had_caches and not signals.received():
            renew()
            failure = self.run(ground, tick=tick, is_cold=True)
        make_portable(ground.home)
        return failure

    def _supervised(self, ground: Ground, wall: float, tick: Tick | None) -> str | None:
        top, home, log, variables = ground.top, ground.home, ground.log, self.variables
        folder = real_folder(top, self.prefix)
        # uv's Pythons know their own path, so it is their archives that are kept.
        usual = _IN_THE_CHECKOUT | {"UV_PYTHON_CACHE_DIR": f"{home}/.cache/uv-pythons"}
        own = usual | {**variables.values, "HOME": str(home)}
        programs = variables.programs(top, self.prefix, ground.committed)
        with scratch() as private:
            command = Command(
                resolve_argv(self.argv, folder, self.lab.root),
                folder,
                child_environment(private, variables, own, programs=programs),
                wall,
                log,
                secrets=variables.secrets,
                scratch=private,
                reach=self.reach and _opened(self.reach, top, home, private),
            )
            if (ending := supervise(command, tick)).ok:
                return None
            require_space(top, said=complaints(ending, log))
        return f"{self.title} {with_last_words(ending.told(wall), log)}"


def _opened(reach: Reach, *folders: Path) -> Reach:
    """Each is a mount of its own unless it is in one already, and no hard link crosses two."""
    closed = (f for f in folders if not any(map(f.is_relative_to, reach.writable)))
    return reach.plus(Reach(writable=tuple(closed)))


def setup_of(state: State, reach: Reach | None, base: str | None) -> Setup:
    settings, prefix = state.settings, state.admission.prefix
    caches = None if state.admission.extra.get(UNCACHED) else caches_of(state, base)
    return Setup(state.lab, settings.setup, variables_of(settings), prefix, caches, reach)


def home_of(checkout: Checkout) -> Path:
    """The HOME that its `setup` had. Each launch gets a copy."""
    return checkout.index.with_name(f"{checkout.index.name}.home")


def release(checkout: Checkout) -> None:
    """Remove the checkout and all that is kept for it. The next launch makes a new one."""
    remove(_note(checkout))  # first, so that a checkout that is half gone is never taken as set up
    remove(checkout.folder)
    for path in checkout.index.parent.glob(f"{checkout.index.name}*"):
        remove(path)


def left_by_setup(checkout: Checkout) -> list[str]:
    return list(read_json(_note(checkout)).get("left", []))


def end_of_setup(checkout: Checkout) -> int:
    """In nanoseconds by the file system's own clock. 0 if it has not run there."""
    return note.stat().st_mtime_ns if (note := _note(checkout)).exists() else 0


def prepare(
    state: State, setup: Setup, log: Path, is_wanted: bool, tick: Tick | None = None
) -> str | None:
    """Reset the checkout, sparing what setup left. Run it if it `is_wanted` and that is not there.

    Returns why it failed, if it did.
    """
    checkout, commit = checkout_of(state), state.commit or "HEAD"
    note, home = _note(checkout), home_of(checkout)
    # The folder's path counts, because a virtual environment does not survive a move.
    recipe = [str(checkout.folder), setup.digest]
    done = read_json(note)
    left = done.get("left", [])
    if done.get("recipe") == recipe and home.is_dir() and _all_there(checkout.folder, left):
        reset(checkout, commit, left)
        if _all_there(checkout.folder, left):
            return None
    remove(note)
    remove(home)
    reset(checkout, commit)
    if not (setup.argv and is_wanted):
        return None
    ground = Ground(checkout.folder, commit, home, log)
    if failure := setup.run_surely(ground, lambda: reset(checkout, commit), tick):
        return unprepared(failure, log)
    replace(note, json.dumps({"recipe": recipe, "left": sweep(checkout, commit)}).encode())
    return None


def unprepared(failure: str, log: Path) -> str:
    return f"{failure}. Mend it in lab.yaml; its log is {log}."


def _note(checkout: Checkout) -> Path:
    return checkout.index.with_name(f"{checkout.index.name}.setup")


def _all_there(folder: Path, paths: list[str]) -> bool:
    return folder.is_dir() and all(os.path.lexists(folder / path) for path in paths)
