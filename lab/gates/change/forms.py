"""One change as three commits, and the forms in which its tests are run."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from lab.gates.change import runner_config
from lab.gates.change.intests import answers_to, code_of, tests_in
from lab.gates.change.testfiles import DATA, PYTHON_TEST, Freezer
from lab.gates.rungs import Rung, pytest_rung
from lab.gates.ticket.reader import Ticket
from lab.git.revision import Revision, stored

_LEAF = re.compile(rf"{PYTHON_TEST.pattern}|\.(test|spec)\.\w+$|_test\.go$|(^|/)tests/\w+\.rs$")
# By these a test file can change how the tests of another end.
_MEDDLING = re.compile(
    rb"(?m)^(\w+\.[\w.\[\]'\"]+ *=[^=]|pytest_plugins|func (init|TestMain)\()"
    rb"|sys\.modules|scope=.(session|package)|\.start\(\)|\.only\("
)
_SKIPS = re.compile(r"='(skip\w*|xfail|importorskip|expectedFailure)'")  # in a dump of Python
_SKIPS_ELSEWHERE = re.compile(rb"(?i)\.(skip\w*|todo)\b|\b(skip|todo):|#\[[^]]*\bignore\b")


class Change:
    """`work` is judged. `frozen` is where its tests were written, and `base` what it began from.

    Paths are from the repository's top, and gates start in `prefix`. With no `frozen`, the work's
    own tests count as the written ones.
    """

    def __init__(
        self,
        ticket: Ticket,
        rungs: Sequence[Rung],
        work: Revision,
        frozen: Revision | None,
        base: Revision | None,
        prefix: str = "",
    ) -> None:
        self.ticket, self.rungs, self.prefix = ticket, rungs, prefix
        self.work, self.frozen, self.base = work, frozen, base
        self.specified = frozen or work
        self.freezer = Freezer(ticket, rungs, self.specified, prefix)

    @cached_property
    def written(self) -> list[str]:
        """All that differs between the base and the written tests."""
        return self.base.differing(self.specified) if self.base else []

    def is_test(self, name: str) -> bool:
        is_data = bool(self.frozen and DATA.search(name)) and name in self.written
        return is_data or self.freezer.freezes(name)

    @cached_property
    def edited(self) -> list[str]:
        """The frozen files that the work has changed, and new ones that steer every test."""
        return [
            name
            for name in self._tests_between(self.specified, self.work)
            if name in self.specified.blobs or self._steers(name)
        ]

    def as_frozen(self, always: bool = False) -> Revision | None:
        """The work with its tests as they were written, and none that it has added."""
        names = self._tests_between(self.specified, self.work)
        if not (always or names):
            return None
        # A command could not run without the new tests that it names.
        return self._restored(self.work, self.specified, set(names) - self._spared)

    @cached_property
    def as_before(self) -> Revision | None:
        """The work with the base's tests, unless that could make no difference."""
        if not (base := self.base):
            return None
        names = self._tests_between(base, self.specified)
        if all(self._is_harmless(name, base) for name in names):
            return None
        return self._restored(self.work, base, self._tests_between(base, self.work))

    def with_written_tests(self, base: Revision) -> Revision:
        """The base with the written tests, and none of the work."""
        return self._restored(base, self.specified, self._tests_between(base, self.specified))

    @cached_property
    def rewritten_modules(self) -> tuple[str, ...] | None:
        """The old Python test files that were changed, if nothing else can feel that."""
        if not (base := self.base):
            return None
        names = self._tests_between(base, self.specified)
        names = [name for name in names if not self._is_harmless(name, base)]
        if not all(PYTHON_TEST.search(name) and not self._meddles(name) for name in names):
            return None
        stems = "|".join(re.escape(posixpath.basename(name)[:-3]) for name in names)
        imported = re.compile(rf"(?m)^\s*(from|import) .*\b({stems})\b".encode(errors="replace"))
        others = base.read(name for name in base.blobs if self.is_test(name) and name[-3:] == ".py")
        if any(map(imported.search, others.values())):
            return None
        return tuple(name.removeprefix(self.prefix) for name in names)

    @cached_property
    def touched(self) -> list[tuple[str, str]]:
        """The file and the name of each test whose text was written, changed or removed."""
        if not self.base:
            return []
        found = []
        for name in self.written:
            old, new = (tests_in(name, at.content(name)) for at in (self.base, self.specified))
            file = name.removeprefix(self.prefix)
            found += [(file, test) for test in {*old, *new} if old.get(test) != new.get(test)]
        return found

    def has_touched(self, test: str) -> bool:
        """`test` is a runner's id for a test, or for the file or package that holds some."""
        if self.prefix + test in self.written:
            return True
        return any(
            answers_to(test if "::" in test else f"{test}::{name}", file, name)
            for file, name in self.touched
        )

    def may_skip(self, test: str) -> bool:
        """Whether it is written so that it can be skipped."""
        if not (file := test.partition("::")[0]).endswith(".py"):
            return any(map(_SKIPS_ELSEWHERE.search, self.specified.read(self.written).values()))
        text = self.specified.content(self.from_top(file))
        own = [t for name, t in tests_in(file, text).items() if answers_to(test, file, name)]
        return any(map(_SKIPS.search, (*own, code_of(file, text).decode(errors="replace"))))

    def unclaimed(self) -> list[Rung]:
        """A gate for the Python tests of this change that no other would run."""
        rungs = [rung for rung in self.rungs if rung.check.kind != "static"]
        names = (n for n in self.specified.blobs if n.startswith(self.prefix) and self.is_test(n))
        tests = [name for name in names if PYTHON_TEST.search(name)]
        # Only such a command knows how this project's tests are run.
        has_pytest = any(rung.gate.check == "pytest" for rung in rungs)
        if not tests or (any(map(_is_opaque, rungs)) and not has_pytest):
            return []
        commands = " ".join(w for r in rungs if r.check.kind == "command" for w in r.arguments)
        runners = [rung for rung in rungs if rung.check.kind == "tests" or rung.gate.check == "var"]
        if not runners and not (commands and self.base):
            return [pytest_rung(())]
        own = {*self.edited, *(name for name in self.written if name not in commands)}
        left = [
            name.removeprefix(self.prefix)
            for name in tests
            if name in own and not any(self._reaches(rung, name) for rung in runners)
        ]
        return [pytest_rung(left)] if left else []

    def paths_of(self, rung: Rung) -> dict[str, str]:
        """Each of its arguments that is a path in one of the commits, and that path."""
        commits = list(filter(None, (self.work, self.frozen, self.base)))
        paths = {w: self.from_top(w.partition("::")[0]) for w in rung.arguments if w[:1] != "-"}
        return {w: path for w, path in paths.items() if any(path in at.paths for at in commits)}

    def from_top(self, path: str) -> str:
        return posixpath.normpath(self.prefix + path)

    def _reaches(self, rung: Rung, name: str) -> bool:
        if rung.gate.check != "pytest":
            return name in self.freezer.steps
        paths = self.paths_of(rung)
        whole = (path for word, path in paths.items() if "::" not in word)
        return not paths or any(path == "." or f"{name}/".startswith(f"{path}/") for path in whole)

    @cached_property
    def _spared(self) -> set[str]:
        lines = (rung.arguments[0] for rung in self.rungs if rung.check.takes == "line")
        words = {self.from_top(word) for line in lines for word in re.findall(r"[\w./-]+", line)}
        return words - set(self.specified.blobs) - set(self.edited)

    def _tests_between(self, old: Revision, new: Revision) -> list[str]:
        def part(at: Revision, name: str) -> object:
            return runner_config.runner_part(name, at.content(name))

        return [
            name
            for name in old.differing(new)
            if self.is_test(name)
            or (self.freezer.shares(name) and part(old, name) != part(new, name))
        ]

    def _steers(self, name: str) -> bool:
        freezer = self.freezer
        return freezer.steers(name) or freezer.shares(name) or name in freezer.steps

    def _meddles(self, name: str) -> bool:
        text = self.specified.content(name)
        imported = set(re.findall(rb"\w+", b" ".join(re.findall(rb"(?m)\bimport\b.*", text))))
        patched = re.findall(rb"(?m)^\s*(?:setattr\(|(?=\w+\.[\w.]+ *=[^=]))(\w+)", text)
        return bool(_MEDDLING.search(text)) or not imported.isdisjoint(patched)

    def _is_harmless(self, name: str, before: Revision) -> bool:
        """Whether it is a new file that cannot change how another test ends."""
        if name in before.blobs or self.freezer.steers(name) or self.freezer.shares(name):
            return False
        is_leaf = _LEAF.search(name) or name in self.freezer.steps or not name.endswith(".py")
        return bool(is_leaf) and not self._meddles(name)

    def _restored(self, onto: Revision, source: Revision, names: Iterable[str]) -> Revision:
        entries = {name: source.blobs.get(name) for name in names}
        for name in [name for name in entries if not self.is_test(name)]:
            then = source.content(name) if name in source.blobs else None
            text = runner_config.restored(name, then, onto.content(name))
            entries[name] = None if text is None else stored(onto.git, text)
        return onto.replaced(entries)


def _is_opaque(rung: Rung) -> bool:
    return rung.gate.check == "junit" or (rung.owner, rung.check.kind) == ("project", "command")
