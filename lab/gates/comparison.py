"""A working tree beside its base: the commits that stand for both, and where their gates run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from lab.gates.change.forms import Change
from lab.gates.change.testfiles import Freezer
from lab.gates.checks.table import Check
from lab.gates.memory import Memory
from lab.gates.project import ProjectGate
from lab.gates.replica import Replicas
from lab.gates.room import Fittings, Rooms
from lab.gates.rungs import Rung, in_order, project_rungs
from lab.gates.runs import Runs, Venue
from lab.gates.site import Site
from lab.gates.ticket.reader import Ticket
from lab.git.partial import complete
from lab.git.revision import Revision, as_revision, borrow
from lab.git.worktree import WorkingTree
from lab.process.command import Reach
from lab.store.lab import Lab
from lab.turn import caches
from lab.turn.progress import Tell
from lab.turn.setup import Setup


class Demands(NamedTuple):
    """What a change is held to. `rungs` are its ticket's, and `wall` is for every gate.

    A word of `setup` that names nothing in a room is looked for in `lab`.
    """

    ticket: Ticket
    rungs: Sequence[Rung]
    gates: Sequence[ProjectGate]
    checks: Mapping[str, Check]
    setup: tuple[str, ...]
    lab: Lab
    wall: float = 0

    @property
    def ladder(self) -> list[Rung]:
        held = project_rungs(self.gates, self.checks, self.ticket)
        return in_order([*self.rungs, *(r._replace(wall=self.wall or r.wall) for r in held)])


def snapshot(
    ticket: Ticket,
    rungs: Sequence[Rung],
    site: Site,
    frozen: str | None,
    base: str | None,
    is_clean: bool = False,
) -> Change:
    """The working tree becomes a commit of a scratch repository."""
    work = site.work
    git = borrow(work.git, site.scratch / "git")
    complete(work.git, git, *filter(None, (frozen, base)))
    then, before = (Revision(git, commit) if commit else None for commit in (frozen, base))
    known = list(filter(None, (then, before)))
    freezer = Freezer(ticket, rungs, known[0], work.prefix)
    names, ignored = work.listing()
    if not is_clean:  # ignoring a file must not hide it. Ignored data, though, is the tests' to use
        code = (name for name in ignored if name.endswith(".py") or freezer.steers(name))
        names += filter(freezer.freezes, code)
    now = as_revision(work, {*names, *known[0].blobs}, *known)
    return Change(ticket, rungs, Revision(git, now.commit), then, before, work.prefix)


@contextmanager
def compared(
    demands: Demands, site: Site, base: str, frozen: str | None, python: str | None, tell: Tell
) -> Iterator[Runs]:
    """With a `setup`, in clean rooms. Without one, the gates need what the working tree has."""
    work = site.work
    change = snapshot(demands.ticket, demands.ladder, site, frozen, base, bool(demands.setup))
    reach = site.room_reach and site.room_reach.plus(Reach(readable=_copied(demands.lab, site)))
    setup = Setup(
        demands.lab, demands.setup, site.variables, work.prefix, _caches(work, base), reach
    )
    fittings = Fittings(setup, site.fresh("setup.log"), work.top.name, python, tell=tell)
    with closing(Rooms(fittings, Memory())) as rooms:
        place: Venue = rooms if demands.setup else Replicas(site, change)
        yield Runs(change, place, base)


def without(runs: Runs, dropped: Mapping[str, object]) -> Runs:
    """The same change, no longer held to those of the project's gates."""
    old = runs.change
    rungs = [rung for rung in old.rungs if rung.owner != "project" or rung.id not in dropped]
    change = Change(old.ticket, rungs, old.work, old.frozen, old.base, old.prefix)
    return runs._replace(change=change)


def _copied(lab: Lab, site: Site) -> tuple[Path, ...]:
    return (lab.root,) if lab.root.is_relative_to(site.scratch) else ()


def _caches(work: WorkingTree, base: str) -> caches.Caches | None:
    """An agent reads its lab's, whatever it names as the base. A person's lie beside their log."""
    if labs := os.environ.get(caches.VARIABLE):
        return caches.Caches(Path(labs))
    return caches.Caches(work.git_dir / "sense-lab" / "caches", base) if work.git_dir else None
