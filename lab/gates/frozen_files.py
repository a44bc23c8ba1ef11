"""Which files are frozen at a commit, and how the work differs from them."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from lab.formats.shell import scripts_in
from lab.gates import runner_config
from lab.gates.ticket.reader import Ticket
from lab.git.objects import SUBMODULE, Blob, read_blobs, read_tree
from lab.git.worktree import WorkingTree

_TEST_NAMES = (
    *("test_*.py", "*_test.py", "tests.py", "*_test.go", "*_test.rb", "*_spec.rb", "*.bats"),
    *(f"*.{kind}.{end}" for kind in ("test", "spec") for end in ("[jt]s", "[jt]sx", "[cm][jt]s")),
)
_TEST_FOLDERS = ("tests/", "test/", "__tests__/", "__mocks__/", "__snapshots__/", "testdata/")
# Source and documents have these names too, so they count only where they hold a test.
_MAYBE_FOLDERS = ("testing", "spec", "specs", "e2e")
# These change how every test runs, so a new one is suspect.
_STEERING = GitIgnoreSpec.from_lines(
    (
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        *("sitecustomize.py", "usercustomize.py", "jest.config.*", "jest.setup.*"),
        *("vitest.config.*", "vitest.workspace.*", ".mocharc*", "karma.conf.*", "ava.config.*"),
        *("playwright.config.*", ".taprc", ".rspec", "phpunit.xml*", "nextest.toml"),
    )
)
_HELPER = re.compile(r"(?:^|/)\w*(helper|util|support|fixture|assert|testing)\w*\.py$")
_FOR_TESTS = re.compile(rb"^\s*(assert\b|(import|from) (pytest|unittest)\b)", re.MULTILINE)
# A `run` gate may just as well start the program under test, so its script's name must say.
_CHECKING = re.compile(r"(?:^|/)(checks?|tests?|e2e|smoke)[_./-]")


class FrozenFiles(NamedTuple):
    """Paths are relative to the repository's top.

    `kept` are frozen at the commit. `changes` gives, for each file that makes the work suspect,
    its content at the commit, or None if it is new. `added` are removed for the replay.
    """

    commit: str
    tree: dict[str, Blob]
    kept: tuple[str, ...]
    changes: dict[str, bytes | None]
    added: tuple[str, ...]


def frozen_files(ticket: Ticket, work: WorkingTree, commit: str, steps: Path | None) -> FrozenFiles:
    tree = read_tree(work.git, commit)
    blobs = {name: blob for name, blob in tree.items() if blob.mode != SUBMODULE}
    rule = _Rule(ticket, work, blobs, steps)
    present, ignored = work.listing()
    # Ignoring a file must not hide it. Ignored data, though, is the tests' to use.
    present += [name for name in ignored if name.endswith(".py") or rule.steers(name)]
    new = [name for name in present if name not in tree and work.content(name) is not None]
    kept = [name for name in blobs if rule.freezes(name)]
    added = [name for name in new if rule.freezes(name)]
    shared = [n for n in (*blobs, *new) if rule.shares(n) and not rule.freezes(n)]
    differing = [name for name in (*kept, *shared) if not work.holds(name, blobs.get(name))]
    contents = read_blobs(work.git, (blobs[name] for name in differing if name in blobs))
    changes = {name: contents[blobs[name].id] if name in blobs else None for name in differing}
    for name in set(shared) & set(changes):
        forms = changes[name], work.content(name)
        if runner_config.runner_part(name, forms[0]) == runner_config.runner_part(name, forms[1]):
            del changes[name]
    changes |= {name: None for name in added if rule.steers(name) or name == rule.steps}
    return FrozenFiles(commit, tree, tuple(kept), dict(sorted(changes.items())), tuple(added))


class _Rule:
    def __init__(
        self, ticket: Ticket, work: WorkingTree, blobs: dict[str, Blob], steps: Path | None
    ) -> None:
        self.prefix = work.prefix
        inside = steps and steps.is_relative_to(work.top)
        self.steps = str(steps.relative_to(work.top)) if steps and inside else None
        self.named = {posixpath.normpath(self.prefix + name) for name in _named(ticket)}
        for pattern in [name for name in self.named if "*" in name]:
            self.named.update(fnmatch.filter(blobs, pattern))
        self.extra = GitIgnoreSpec.from_lines(ticket.frozen)
        settings = [n for n in blobs if self.shares(n) or (self.steers(n) and "pytest" in n)]
        helpers = [n for n in blobs if n.startswith(self.prefix) and _HELPER.search(n)]
        contents = read_blobs(work.git, (blobs[name] for name in (*settings, *helpers)))
        own = (p for n in settings for p in runner_config.python_files(n, contents[blobs[n].id]))
        # `*.py` is how a project asks for its asserts to be rewritten, not a name for tests.
        names = GitIgnoreSpec.from_lines((*_TEST_NAMES, *(p for p in own if p != "*.py")))
        tests = [name for name in blobs if name.startswith(self.prefix) and names.match_file(name)]
        parts = {part for name in tests for part in name.removeprefix(self.prefix).split("/")}
        folders = (*_TEST_FOLDERS, *(f"{name}/" for name in _MAYBE_FOLDERS if name in parts))
        self.tests = names + GitIgnoreSpec.from_lines(folders)
        homes = {posixpath.dirname(name) for name in tests}
        may_change = GitIgnoreSpec.from_lines(ticket.files)
        self.named |= {
            name
            for name in helpers
            if posixpath.dirname(name) in homes and _FOR_TESTS.search(contents[blobs[name].id])
            if not may_change.match_file(name.removeprefix(self.prefix))
        }

    def _in_reach(self, name: str) -> bool:
        """Runners also look in the folders above the one that they start in."""
        above = posixpath.join(posixpath.dirname(name), "")
        return name.startswith(self.prefix) or self.prefix.startswith(above)

    def steers(self, name: str) -> bool:
        if name == f"{self.prefix}pytest.py":  # it would answer to `python -m pytest`
            return True
        return self._in_reach(name) and _STEERING.match_file(posixpath.basename(name))

    def shares(self, name: str) -> bool:
        return posixpath.basename(name) in runner_config.SHARED and self._in_reach(name)

    def freezes(self, name: str) -> bool:
        inside, relative = name.startswith(self.prefix), name.removeprefix(self.prefix)
        if inside and (asked := self.extra.check_file(relative).include) is not None:
            return asked
        is_test = inside and self.tests.match_file(relative)
        return is_test or name == self.steps or name in self.named or self.steers(name)


def _named(ticket: Ticket) -> Iterator[str]:
    """The files that gates name as tests, as a runner's configuration, or as the runner."""
    for gate in ticket.ladder:
        if gate.check == "pytest" and "--doctest-modules" not in gate.arguments:
            for before, word in zip(("", *gate.arguments), gate.arguments, strict=False):
                path = word.partition("::")[0]
                if before == "-c" or (path.endswith(".py") and not before.startswith("--cov")):
                    yield path
        elif gate.check == "junit":
            for script in scripts_in(gate.command):
                folder, name = posixpath.split(script)
                names = ("Makefile", "GNUmakefile") if name == "make" else (name,)
                yield from (posixpath.join(folder, each) for each in names)
        elif gate.check == "run":
            yield from filter(_CHECKING.search, scripts_in(gate.command))
