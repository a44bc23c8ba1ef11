"""Which files are tests, their data or their runner's configuration."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Sequence

from pathspec import GitIgnoreSpec

from lab.formats.testnames import MAYBE_FOLDERS, TEST_FOLDERS, TEST_NAMES
from lab.gates.change import runner_config
from lab.gates.rungs import Rung
from lab.gates.ticket.reader import Ticket
from lab.git.revision import Revision

# These change how every test runs, so a new one is suspect.
_STEERING = GitIgnoreSpec.from_lines(
    (
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        *("sitecustomize.py", "usercustomize.py", "jest.config.*", "jest.setup.*"),
        *("vitest.config.*", "vitest.workspace.*", ".mocharc*", "karma.conf.*", "ava.config.*"),
        *("playwright.config.*", ".taprc", ".rspec", "phpunit.xml*", "nextest.toml"),
    )
)
PYTHON_TEST = re.compile(r"(?:^|/)(test_[^/]*|[^/]*_test)\.py$")
# Programs keep data under these names too, so it counts only once `specify` has written to it.
DATA = re.compile(r"(?i)(^|/)_*(fixtures?|snapshots?|golden|test[-_]?\w+)_*/")
_HELPER = re.compile(r"(?:^|/)\w*(helper|util|support|fixture|assert|testing)\w*\.py$")
_FOR_TESTS = re.compile(rb"^\s*(assert\b|(import|from) (pytest|unittest)\b)", re.MULTILINE)
# A `run` gate may just as well start the program under test, so its script's name must say.
_CHECKING = re.compile(r"(?:^|/)(checks?|tests?|e2e|smoke)[_./-]")


class Freezer:
    """Tells by a path from the repository's top, given the project as it is `at` one commit."""

    def __init__(self, ticket: Ticket, rungs: Sequence[Rung], at: Revision, prefix: str) -> None:
        self.prefix, blobs = prefix, at.blobs
        steps = (rung.scripts[0] for rung in rungs if rung.gate.check == "var")
        self.steps = {posixpath.normpath(prefix + name) for name in steps}
        self.named = {posixpath.normpath(prefix + name) for name in _named(rungs)} | self.steps
        for pattern in [name for name in self.named if "*" in name]:
            self.named.update(fnmatch.filter(blobs, pattern))
        self.extra = GitIgnoreSpec.from_lines(ticket.frozen)
        settings = [n for n in blobs if self.shares(n) or (self.steers(n) and "pytest" in n)]
        helpers = [n for n in blobs if n.startswith(self.prefix) and _HELPER.search(n)]
        contents = at.read((*settings, *helpers))
        own = (p for n in settings for p in runner_config.python_files(n, contents[n]))
        # `*.py` is how a project asks for its asserts to be rewritten, not a name for tests.
        names = GitIgnoreSpec.from_lines((*TEST_NAMES, *(p for p in own if p != "*.py")))
        tests = [name for name in blobs if name.startswith(self.prefix) and names.match_file(name)]
        parts = {part for name in tests for part in name.removeprefix(self.prefix).split("/")}
        folders = (*TEST_FOLDERS, *(f"{name}/" for name in MAYBE_FOLDERS if name in parts))
        self.tests = names + GitIgnoreSpec.from_lines(folders)
        homes = {posixpath.dirname(name) for name in tests}
        may_change = GitIgnoreSpec.from_lines(ticket.files)
        self.named |= {
            name
            for name in helpers
            if posixpath.dirname(name) in homes and _FOR_TESTS.search(contents[name])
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
        return is_test or name in self.named or self.steers(name)


def _named(rungs: Sequence[Rung]) -> Iterator[str]:
    """The files that gates name as tests, as a runner's configuration, or as the runner."""
    for rung in rungs:
        if rung.gate.check == "pytest" and "--doctest-modules" not in rung.arguments:
            for before, word in zip(("", *rung.arguments), rung.arguments, strict=False):
                path = word.partition("::")[0]
                if before == "-c" or (path.endswith(".py") and not before.startswith("--cov")):
                    yield path
        elif rung.gate.check == "junit":
            for script in rung.scripts:
                folder, name = posixpath.split(script)
                names = ("Makefile", "GNUmakefile") if name == "make" else (name,)
                yield from (posixpath.join(folder, each) for each in names)
        elif rung.gate.check == "run":
            yield from filter(_CHECKING.search, rung.scripts)
