"""Running one of a change's gates on one of its commits, with as few processes as will do."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from attrs import evolve

from lab.gates.change.forms import Change
from lab.gates.change.testfiles import PYTHON_TEST
from lab.gates.checks.suite import summed_up
from lab.gates.report import RUN, Outcome, Results
from lab.gates.room import Task
from lab.gates.rungs import Rung
from lab.git.revision import Revision

_SLOWER = 3


class Venue(Protocol):
    """Where gates run: in clean rooms, or in the user's working tree and copies of it."""

    def run(self, task: Task) -> Outcome: ...

    def forget(self, commit: Revision) -> None:
        """Run anew whatever is asked of `commit` next."""

    def alone(self) -> AbstractContextManager[None]:
        """While no other judgment runs."""


class Runs(NamedTuple):
    """`since` is the commit from which py_compile counts changes."""

    change: Change
    place: Venue
    since: str | None

    def of(
        self,
        rung: Rung,
        commit: Revision,
        form: Revision | None = None,
        only: tuple[str, ...] | None = None,
    ) -> Outcome:
        change, files = self.change, form or commit
        is_as_written = not form and commit in (change.work, change.specified)
        # What the ticket names must be there. Elsewhere it may not be yet, or no longer.
        trimmed = rung if rung.owner == "ticket" and is_as_written else self._within(rung, files)
        if not trimmed:
            what = (
                "its steps did not exist"
                if rung.gate.check == "var"
                else "none of its tests existed"
            )
            results = Results() if rung.check.kind == "tests" else None
            return rung.labelled(Outcome("vacuous", f"{what} then", results=results))
        only = only if rung.gate.check == "pytest" else None
        task = Task(trimmed, commit, form, only, tuple(self._builders(rung)), self.since)
        return rung.labelled(self._from_suite(task) or self._run(task))

    def _run(self, task: Task) -> Outcome:
        """A test may hang until the work is there. It gets its ticket's wall, not a suite's."""
        change, rung = self.change, task.rung
        own_wall = change.ticket.wall if rung.owner != "ticket" else 0
        if own_wall and change.base and task.commit is change.frozen is not change.base:
            wall = own_wall + _SLOWER * self.of(rung, change.base).seconds
            task = task._replace(rung=rung._replace(wall=min(wall, rung.wall or wall)))
        return self.place.run(task)

    def _within(self, rung: Rung, files: Revision) -> Rung | None:
        change = self.change
        scripts = change.paths_of(rung._replace(arguments=tuple(rung.scripts))).values()
        if rung.owner != "project" and not files.paths.issuperset(scripts):
            return None
        if rung.check.takes != "paths":
            return rung
        paths = change.paths_of(rung)
        if rung.owner == "merged" and rung.is_plain:
            paths = {word: change.from_top(word) for word in rung.arguments}
        gone = {word for word, path in paths.items() if path not in files.paths}
        if gone and len(gone) == len(paths):
            return None
        return rung._replace(arguments=tuple(word for word in rung.arguments if word not in gone))

    def _builders(self, rung: Rung) -> Iterator[Rung]:
        for other in self.change.rungs:
            if other.id == rung.id or rung.check.kind == "static":
                return
            is_near = other.owner == "project" or other.home == rung.home
            if is_near and other.check.kind == "command" and other.gate.check != "var":
                yield other

    def _from_suite(self, task: Task) -> Outcome | None:
        """Where the project's pytest gate runs all that this one names, that run answers both."""
        rung, change = task.rung, self.change
        suites = (r for r in change.rungs if (r.owner, r.gate.check) == ("project", "pytest"))
        suite = next(suites, None)
        is_plain = rung.gate.check == "pytest" and rung.is_plain and rung.arguments
        has_own_terms = rung.owner == "ticket" and rung.wall
        if not suite or rung.owner == "project" or not is_plain or has_own_terms:
            return None
        files = list(self._files(rung.arguments, task.form or task.commit))
        whole = self._run(task._replace(rung=suite, builders=tuple(self._builders(suite))))
        if not (results := whole.results) or RUN in results.files or not files:
            return None
        deselected = {test.partition("::")[0] for test in results.deselected}
        if not (named := set(files)) <= results.files.keys() - deselected:
            return None
        tests = {t: state for t, state in results.tests.items() if t.partition("::")[0] in named}
        part = Results(tests, {f: results.files[f] for f in files}, (), results.usual_names)
        toothless = tuple(test for test in whole.toothless if test.file in named)
        return summed_up(evolve(whole, toothless=toothless, seconds=0.0), part)

    def _files(self, words: Sequence[str], at: Revision) -> Iterator[str]:
        for path in map(self.change.from_top, words):
            inside = (n for n in at.blobs if n.startswith(f"{path}/") and PYTHON_TEST.search(n))
            for name in [path] if path.endswith(".py") else list(inside) or [path]:
                yield name.removeprefix(self.change.prefix)
