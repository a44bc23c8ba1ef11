"""What a person must hear of a change once its gates have run: losses, suspicions and notes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from attrs import evolve

from lab.gates.change.configuration import Reconfiguration, reconfigured
from lab.gates.change.intests import code_of
from lab.gates.change.scripts import is_shell
from lab.gates.change.suspicions import let_through, rewritten_tests, tricks, unheard
from lab.gates.checks.suite import some_of
from lab.gates.report import PASSED, Loss, Outcome, Results, Suspicion
from lab.gates.room import SetupError
from lab.gates.rule import state_of
from lab.gates.rungs import Rung
from lab.gates.runs import Runs
from lab.gates.ticketless.losses import SOURCE, Spot, added, rewriting, silenced, written_at
from lab.gates.ticketless.lowering import is_lowered
from lab.git.revision import Revision

_INSTALLED = re.compile(r"(^|/)(\.venv|node_modules/\.bin)(/|$)")


class Inspection:
    """`outcomes` are those of the change's gates, on the work."""

    def __init__(
        self, runs: Runs, base: Revision, setup: Sequence[str], outcomes: Sequence[Outcome]
    ) -> None:
        self.runs, self.base, self.setup, self.outcomes = runs, base, setup, outcomes
        self.change = change = runs.change
        self.written = rewriting(written_at(base, change), written_at(change.work, change))
        self.notes: list[str] = []

    @cached_property
    def suites(self) -> list[tuple[Rung, Results, Results]]:
        """Each gate with a result per test, and those on the base and on the work."""
        now = {outcome.id: outcome.results for outcome in self.outcomes}
        return [
            (rung, self.runs.of(rung, self.base).results or Results(), results)
            for rung in self.change.rungs
            if (results := now.get(rung.id)) is not None
        ]

    @cached_property
    def losses(self) -> list[Loss]:
        written = self.written.losses.items()
        found = [loss for spot, loss in written if not self._is_inline(spot) or self._ran(spot)]
        for _, base, now in self.suites:
            found += silenced(base, now, self.written)
        return list(dict.fromkeys(found))

    @cached_property
    def settings(self) -> dict[str, Reconfiguration]:
        """The changed files that configure a gate. Of the tests, only shell scripts count."""
        change, base = self.change, self.base
        edits = reconfigured(base, change.work, change.rungs, self.setup, change.prefix)
        return {
            name: edit
            for name, edit in edits.items()
            if not change.is_test(name) or change.freezer.steers(name) or is_shell(base, name)
        }

    def pass_on_base(self) -> Iterator[str]:
        """The new tests that pass without the change."""
        form = self.change.with_written_tests(self.base)
        for rung, base, now in self.suites:
            if not (new := added(base, now, self.written)) or form is self.base:
                continue
            if form.tree != self.change.work.tree:
                now = self.runs.of(rung, self.base, form, tuple(new)).results or Results()
            yield from (test for test in new if now.tests.get(test) == PASSED)

    def suspicions(self, mended: Rung | None) -> Iterator[Suspicion]:
        """`mended` is a gate that was red on the base."""
        change, base = self.change, self.base
        yield from self._let_through()
        if mended:
            yield from self._mending(mended)
        yield from self._inline()
        yield from rewritten_tests(change, self.outcomes)
        yield from self._configuration()
        yield from tricks(change, base)
        if planted := [n for n in change.written if _INSTALLED.search(n) and n not in base.blobs]:
            yield Suspicion(f"the change adds to the programs that run tests: {some_of(planted)}")
        if files := unheard(change, self.outcomes):
            self.notes.append(f"No gate ran the tests that were written in {some_of(files)}.")

    def _let_through(self) -> Iterator[Suspicion]:
        change, base = self.change, self.base
        # With no old form to run, the rule takes an inline test under a new name for one that went.
        passing = [test for _, _, now in self.suites for test in now.ids(PASSED)]
        renamed = [
            old
            for old, new in self.written.moved.items()
            if self._is_inline(old) and any(map(new.answers, passing))
        ]
        for outcome in self.outcomes:
            tests = [t for t in outcome.suspect if not any(spot.answers(t) for spot in renamed)]
            if tests:
                holders = {change.from_top(spot.file) for spot in self.written.losses}
                names = [n for n in change.written if change.is_test(n) or n in holders]
                names += filter(change.freezer.shares, change.written)
                diff = base.diff(change.work, names)
                yield let_through(evolve(outcome, suspect=tuple(tests)), "The change to them", diff)

    def _mending(self, rung: Rung) -> Iterator[Suspicion]:
        """The rule excuses what failed on the base, so it would let a red gate be gutted."""
        change, base = self.change, self.base
        names = [name for name in change.written if change.is_test(name) or name in self.settings]
        if names and (old := self._with_the_bases(names, rung, change.work)).stops:
            why = (
                f"{rung.id} is red on the base, and passes only with the edits to {some_of(names)}"
            )
            yield Suspicion(why, f"Without them: {old.detail}\n\n{base.diff(change.work, names)}")
        else:
            self.notes.append(f"{rung.id} is red on the base, and the change mends that.")

    def _inline(self) -> Iterator[Suspicion]:
        """A test in a source file cannot be run in its old form, so its text must do."""
        change = self.change
        edited = (spot for spot, loss in self.written.losses.items() if loss.was)
        spots = [spot for spot in edited if self._is_inline(spot) and self._ran(spot)]
        if spots and self._has_new_code():
            why = "the code changed, and so did what its own tests assert"
            diff = self.base.diff(change.work, {change.from_top(spot.file) for spot in spots})
            yield Suspicion(f"{why}: {some_of(spot.id for spot in spots)}", diff)

    def _configuration(self) -> Iterator[Suspicion]:
        if not (edits := self.settings):
            return
        names, diff = some_of(edits), self.base.diff(self.change.work, edits)
        before = [line for edit in edits.values() for line in edit.before]
        after = [line for edit in edits.values() for line in edit.after]
        if is_lowered(before, after) or any(loss.how == "not run" for loss in self.losses):
            yield Suspicion(f"the checks' settings seem to be lowered in {names}", diff)
        elif failure := self._with_old(list(edits)):
            evidence = f"With the base's settings: {failure}\n\n{diff}"
            yield Suspicion(f"the gates pass only with the new settings in {names}", evidence)
        else:
            self.notes.append(f"The checks' settings changed in {names}. The old ones pass too.")

    def _with_old(self, names: list[str]) -> str | None:
        """What fails once those files are as on the base. New tests may need the new settings."""
        change = self.change
        suites = {rung.id: (base, now) for rung, base, now in self.suites}
        for rung in change.rungs:
            start = change.work
            if rung.id in suites and change.as_before:
                start = change.as_before
            outcome = self._with_the_bases(names, rung, start)
            fails = outcome.stops
            if rung.id in suites:
                (base, now), results = suites[rung.id], outcome.results or Results()
                held = (test for test in base.ids(PASSED) if now.tests.get(test) == PASSED)
                fails = any(state_of(results, test) != PASSED for test in held)
            if fails:
                return f"{rung.id}: {outcome.detail}"
        return None

    def _with_the_bases(self, names: list[str], rung: Rung, rest: Revision) -> Outcome:
        try:
            return self.runs.of(rung, rest.taking(self.base, names))
        except SetupError as error:
            return Outcome("fail", str(error))

    def _is_inline(self, spot: Spot) -> bool:
        return not self.change.is_test(self.change.from_top(spot.file))

    def _ran(self, spot: Spot) -> bool:
        """Most examples in Python's docstrings are never run."""
        if not self.suites:
            return not spot.file.endswith(".py")
        return any(spot.answers(test) for _, base, _ in self.suites for test in base.tests)

    def _has_new_code(self) -> bool:
        change = self.change
        names = (n for n in change.written if SOURCE.search(n) and not change.is_test(n))
        return any(
            code_of(name, self.base.content(name)) != code_of(name, change.work.content(name))
            for name in names
        )
