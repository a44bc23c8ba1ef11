"""Clean rooms: a checkout of one commit that no agent has had, with a `setup` of its own."""

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from lab.formats import LabError
from lab.gates.memory import Memory
from lab.gates.report import Outcome
from lab.gates.rungs import DEFAULT_WALL, Rung
from lab.gates.site import Site, interpreter
from lab.git.checkout import Checkout, reset, sweep
from lab.git.edits import edited
from lab.git.revision import Revision
from lab.git.worktree import WorkingTree
from lab.process import signals
from lab.process.command import Reach
from lab.process.environment import scratch
from lab.process.folders import real_folder
from lab.process.locks import Floor
from lab.store.files import remove
from lab.turn.progress import Tell
from lab.turn.setup import WALL, Ground, Setup

_SOURCE = (".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".sh")


class Task(NamedTuple):
    """One run of a gate on `commit`, or on a `form` of it that has other tests.

    `builders` are the commands that come before it, and may have made what it needs. `since` is
    the base. A runner that can runs `only` those files and ids.
    """

    rung: Rung
    commit: Revision
    form: Revision | None = None
    only: tuple[str, ...] | None = None
    builders: tuple[Rung, ...] = ()
    since: str | None = None


class SetupError(LabError):
    def __init__(self, commit: Revision, why: str) -> None:
        super().__init__(why)
        self.commit = commit


class OutOfTimeError(LabError):
    pass


class Fittings(NamedTuple):
    """What all rooms have alike. `name` is the checkout's.

    `tell` hears the title of each `setup` that starts, and an empty one when it ends.
    Whatever runs at the monotonic time `until` is ended, and OutOfTimeError is raised.
    """

    setup: Setup
    log: Path
    name: str
    python: str | None = None
    until: float = math.inf
    tell: Tell = lambda _: None

    def left(self, wall: float) -> float:
        if (left := self.until - time.monotonic()) <= 0:
            raise OutOfTimeError(
                "the gates need longer than this phase's `wall`. Raise it in its plan."
            )
        return min(wall, left)


class Rooms:
    """A room is made when a gate first needs it. All are gone when the judgment ends."""

    def __init__(self, fittings: Fittings, memory: Memory, floor: Floor | None = None) -> None:
        self.fittings, self.memory, self.floor = fittings, memory, floor
        self.rooms: dict[str, _Room] = {}
        self.is_cold = False

    def run(self, task: Task) -> Outcome:
        if not (outcome := self.memory.recall(key := self._key(task))):
            outcome = self._room(task.commit).run(task)
            self.memory.note(key, outcome)
        return outcome

    def forget(self, commit: Revision) -> None:
        """What is asked of `commit` next is run anew, in a new room."""
        self.memory.forget(commit.tree)
        if room := self.rooms.pop(commit.tree, None):
            room.stack.close()

    def alone(self) -> AbstractContextManager[None]:
        return self.floor.alone() if self.floor else nullcontext()

    def close(self) -> None:
        for room in self.rooms.values():
            room.stack.close()
        if self.floor:
            self.floor.leave()

    def _key(self, task: Task) -> tuple[str, str]:
        fittings, rung = self.fittings, task.rung
        gates = [each.identity for each in (*task.builders, rung)]
        since = task.since if rung.gate.check == "py_compile" else None
        how = fittings.setup.digest, fittings.python, bool(fittings.setup.reach)
        text = json.dumps([task.form and task.form.tree, task.only, gates, since, how])
        return task.commit.tree, sha256(text.encode()).hexdigest()

    def _room(self, commit: Revision) -> "_Room":
        if self.floor:
            self.floor.enter()
        if commit.tree not in self.rooms:
            try:
                self.rooms[commit.tree] = _Room(self.fittings, commit, self.is_cold)
            except SetupError:
                # A download or the caches may be at fault. And a base that is set up from the
                # caches could not show that the network is down.
                self.is_cold = True
                self.rooms[commit.tree] = _Room(self.fittings, commit, self.is_cold)
        return self.rooms[commit.tree]


class _Room:
    def __init__(self, fittings: Fittings, commit: Revision, is_cold: bool) -> None:
        with ExitStack() as stack:
            self.site, self.checkout = stack.enter_context(_furnished(fittings, commit, is_cold))
            self.stack = stack.pop_all()
        self.fittings, self.shown = fittings, commit.tree
        self.built: set[tuple[str, ...]] = set()

    def run(self, task: Task) -> Outcome:
        site = evolve(self.site, base=task.since)
        for builder in (each for each in task.builders if each.identity not in self.built):
            self._run(builder, site, task.commit)
        return self._run(task.rung, evolve(site, only=task.only), task.form or task.commit)

    def _run(self, rung: Rung, site: Site, form: Revision) -> Outcome:
        git = self.checkout.git
        if self.shown != form.tree:
            git("read-tree", "--reset", "-u", form.commit)
        self.shown = form.tree
        self.built.add(rung.identity)
        wall = self.fittings.left(rung.wall or DEFAULT_WALL)
        outcome = site.masked(rung.check.run(evolve(site, wall=wall), rung.arguments))
        self.fittings.left(0)
        changed = edited(self.checkout) if rung.check.kind != "static" else ()
        rewrote = tuple(name for name in changed if name.endswith(_SOURCE))
        return evolve(_portable(outcome, site), rewrote=rewrote)


@contextmanager
def _furnished(
    fittings: Fittings, commit: Revision, is_cold: bool
) -> Iterator[tuple[Site, Checkout]]:
    with scratch() as private, scratch() as apart:
        top = private.resolve() / "w" / fittings.name
        checkout = Checkout(commit.git.cwd, top, apart / "index")
        reset(checkout, commit.commit)
        setup, committed = fittings.setup, commit.paths
        reach = setup.reach and setup.reach.plus(Reach((private,), (checkout.clone,)))
        if setup.argv:
            remove(fittings.log)
            fittings.tell(setup.title)
            ground = Ground(top, commit.commit, private / "home", fittings.log, committed)
            failure = setup._replace(reach=reach).run(ground, fittings.left(WALL), is_cold=is_cold)
            fittings.tell("")
            signals.check()
            fittings.left(0)
            if failure:
                raise SetupError(commit, failure)
            sweep(checkout, commit.commit)
        folder = real_folder(top, setup.prefix)
        work = WorkingTree(folder, top, checkout.clone, checkout.git)
        python = interpreter(fittings.python, folder, top)
        site = Site(folder, python, private, 0, work, None, setup.lab.root, reach=reach)
        yield evolve(site, thorough=True, variables=setup.variables, committed=committed), checkout


def with_portable_ids(outcome: Outcome, site: Site) -> Outcome:
    """A test's id may hold the path at which it ran, and the base runs at another."""
    if not (results := outcome.results):
        return outcome
    tests, files = (
        {_relative(id, site): state for id, state in states.items()}
        for states in (results.tests, results.files)
    )
    return evolve(outcome, results=results._replace(tests=tests, files=files))


def _portable(outcome: Outcome, site: Site) -> Outcome:
    """Without the room's own path, which is another each time and is gone when this is read."""
    return evolve(
        with_portable_ids(outcome, site),
        summary=_relative(outcome.summary, site),
        command=_relative(outcome.command, site),
        output=os.fsencode(_relative(os.fsdecode(outcome.output), site)),
    )


def _relative(text: str, site: Site) -> str:
    return text.replace(f"{site.folder}/", "").replace(str(site.folder), ".")
