"""Running a gate again with the frozen files as they were."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from lab.formats import counted
from lab.gates import runner_config
from lab.gates.checks import commands
from lab.gates.checks.junit import run_junit
from lab.gates.checks.pytests import run_pytest, written_ids
from lab.gates.checks.suite import Suite, some_of
from lab.gates.checks.testcode import toothless
from lab.gates.frozen_files import FrozenFiles, frozen_files
from lab.gates.oath.runner import run_oath
from lab.gates.replica import replicate
from lab.gates.report import Outcome
from lab.gates.site import Site
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket
from lab.git.objects import SUBMODULE, Blob, read_blobs, read_tree
from lab.git.worktree import WorkingTree

_NOTHING = Outcome("vacuous", "none of its tests existed then")
_PYTHON_TEST = re.compile(r"(?:^|/)(test_[^/]*|[^/]*_test)\.py$")


class Replay(NamedTuple):
    site: Site
    work: WorkingTree
    ticket: Ticket
    steps: Path | None
    files: FrozenFiles
    base: str | None
    sole_author: bool

    def unclaimed(self) -> list[str] | None:
        """pytest's arguments for frozen tests that no gate would replay, if there are any.

        A changed test is only suspect if its frozen form passes, so that form has to run.
        """
        runners = [gate for gate in self.ticket.ladder if gate.check in ("pytest", "junit")]
        if any(gate.check == "junit" for gate in runners):
            return None  # only its command knows how this project's tests are run
        prefix = self.work.prefix
        tests = [n for n in self.files.kept if n.startswith(prefix) and _PYTHON_TEST.search(n)]
        if tests and not runners and not self.ticket.oath:
            return self._written_for_it(tests)
        changed = [name for name in tests if self.sole_author and name in self.files.changes]
        left = [
            name.removeprefix(prefix)
            for name in changed
            if not any(self._reaches(gate, self.work.top / name) for gate in runners)
        ]
        return left or None

    def _written_for_it(self, tests: list[str]) -> list[str]:
        """No arguments mean every test. But where the ticket has a command of its own and wrote
        tests since the base, the rest of the suite may be red until another ticket is done."""
        if not (self.base and any(gate.check == "run" for gate in self.ticket.ladder)):
            return []
        before, now = read_tree(self.work.git, self.base), self.files.tree
        own = (n for n in tests if before.get(n) != now.get(n) or n in self.files.changes)
        return [name.removeprefix(self.work.prefix) for name in own]

    def _reaches(self, gate: Gate, test: Path) -> bool:
        """Whether a pytest gate runs the whole of a file."""
        paths = [word for word in gate.arguments if _names_a_path(word, self.site)]
        places = (Path(posixpath.normpath(self.site.folder / word)) for word in paths)
        return not paths or any(map(test.is_relative_to, places))

    def gate(self, gate: Gate) -> Outcome | None:
        """None for a gate that has no frozen form, or whose frozen form is what has just run."""
        if gate.check == "pytest":
            return self.pytest(gate.arguments)
        if gate.check == "junit":
            return self._junit(gate.command)
        if gate.check == "run" and self.files.changes:
            return commands.run(self._frozen_form(self._spared(gate.command)), gate.command)
        return None

    def oath(self, steps: Path) -> Outcome:
        site = self._frozen_form()
        if steps.is_relative_to(self.work.top):
            depth = self.work.prefix.count("/")
            steps = (site.folder, *site.folder.parents)[depth] / steps.relative_to(self.work.top)
        if not steps.exists():
            return Outcome("vacuous", "its steps did not exist then")
        return run_oath(self.ticket, steps, site)

    def pytest(self, arguments: Sequence[str], own_files: bool = True) -> Outcome:
        """With `own_files`, no skip is excused in a file that `arguments` name."""
        site = self._frozen_form()
        arguments = [word.replace(f"{self.work.folder}/", "") for word in arguments]
        new = [word for word in arguments if self._is_new(word, site)]
        arguments = [word for word in arguments if word not in new]
        if new and not any(_names_a_path(word, site) for word in arguments):
            return _NOTHING
        now = run_pytest(site, arguments)
        outcome = now.outcome()
        empty = not (now.cut or now.tests or {"failed", "skipped"} & set(now.files.values()))
        if outcome.stops and not empty:
            return outcome
        written = {file: written_ids(site, now, file, arguments) for file in now.files}
        then = run_pytest(self._as_committed(), arguments, only=now.ids("skipped"))
        # A file that could not be imported at the commit still says which tests it has.
        unloaded = (file for file in written if then.files.get(file) in (None, "failed"))
        known = [*then.tests, *(test for file in unloaded for test in written[file])]
        named = {posixpath.normpath(word.partition("::")[0]) for word in arguments if own_files}
        known += [
            file
            for file, state in now.files.items()
            if state == "skipped" and (file in named or then.files.get(file) != "skipped")
        ]
        if empty and not known:
            return _NOTHING
        skipped = now.ids("skipped")
        own = {*self._since_base(skipped), *(t for t in skipped if t.partition("::")[0] in named)}
        return evolve(_required(now, then, known, own), toothless=toothless(site.folder, now.tests))

    def _since_base(self, tests: Sequence[str]) -> Iterator[str]:
        """Those of `tests` that were written between the base and the frozen commit."""
        base = (self.base or self.work.default_base()) if tests else None
        before = read_tree(self.work.git, base) if base else self.files.tree
        for test in tests:
            file, _, inside = test.partition("[")[0].partition("::")
            old, new = (tree.get(self.work.prefix + file) for tree in (before, self.files.tree))
            if new and old != new:
                header = f"def {inside.rpartition('::')[2]}(".encode()
                texts = read_blobs(self.work.git, filter(None, (old, new)))
                if header in texts[new.id] and not (old and header in texts[old.id]):
                    yield test

    def _junit(self, line: str) -> Outcome:
        if not self.files.kept and self.files.added:
            return _NOTHING
        spared = self._spared(line)
        now = run_junit(self._frozen_form(spared), line)
        if (outcome := now.outcome()).stops:
            return outcome
        then = run_junit(self._as_committed(spared), line)
        return _required(now, then, list(then.tests))

    def _spared(self, line: str) -> set[str]:
        """New tests that a command names. It could not run without them."""
        words = {posixpath.normpath(self.work.prefix + w) for w in re.findall(r"[\w./-]+", line)}
        return words & set(self.files.added) - set(self.files.changes)

    def _is_new(self, word: str, site: Site) -> bool:
        """Whether `word` names tests that are in the work, but not in the frozen form."""
        path = word.partition("::")[0]
        name = posixpath.normpath(self.work.prefix + path)
        added = any(f"{file}/".startswith(f"{name}/") for file in self.files.added)
        return added and not (site.folder / path).exists()

    def _frozen_form(self, spared: Collection[str] = ()) -> Site:
        # Compared afresh, because the code that has just run may have rewritten its tests.
        files, written = frozen_files(self.ticket, self.work, self.files.commit, self.steps), {}
        for name, then in files.changes.items():
            if name not in files.kept and name not in files.added:
                then = runner_config.restored(name, then, self.work.content(name))
            if then is not None:
                written[name] = files.tree.get(name, Blob("100644", "")), then
        head = self.work.git.commit_of("HEAD") or files.commit
        left_out = {*files.added, *files.changes}.difference(spared)
        return replicate(self.site, self.work, head, written, left_out)

    def _as_committed(self, spared: Collection[str] = ()) -> Site:
        """The whole commit, with the work's dependencies."""
        work, tree = self.work, self.files.tree
        differing = {
            name: blob
            for name, blob in tree.items()
            if blob.mode != SUBMODULE and not work.holds(name, blob)
        }
        contents = read_blobs(work.git, differing.values())
        written = {name: (blob, contents[blob.id]) for name, blob in differing.items()}
        new = {*work.listing()[0], *self.files.added, *self.files.changes} - set(tree)
        return replicate(self.site, work, self.files.commit, written, new.difference(spared))


def _names_a_path(word: str, site: Site) -> bool:
    return not word.startswith("-") and posixpath.exists(site.folder / word.partition("::")[0])


def _required(now: Suite, then: Suite, known: list[str], own: Collection[str] = ()) -> Outcome:
    """Every test must have passed.

    Real suites skip tests by platform, so one that was skipped at the commit too is excused,
    unless it is one of the ticket's `own`.
    """
    excused = [t for t in now.ids("skipped") if then.tests.get(t) == "skipped" and t not in own]
    states = {test: now.tests.get(test, "not reported") for test in (*known, *now.tests)}
    owed = [f"{t} ({s})" for t, s in states.items() if s != "passed" and t not in excused]
    if owed:
        outcome = now.ran.outcome(
            "fail", f"{counted(len(owed), 'test')} did not pass: {some_of(owed)}"
        )
        return evolve(
            outcome, output=outcome.output + "\n".join(["", *owed]).encode(errors="replace")
        )
    also = f"; skipped then and now: {some_of(excused)}" if excused else ""
    return now.ran.outcome("pass", f"{counted(len(now.ids('passed')), 'test')} passed{also}")
