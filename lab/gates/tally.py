"""Ruling on each test of one run, from its results on the base, at `freeze` and in old form."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from lab.formats import counted
from lab.gates.checks.pytests import uncollected
from lab.gates.checks.suite import some_of
from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, UNREPORTED, Outcome, Results
from lab.gates.rule import Ruling, Seen, frozen_state, lost, ruling, state_of
from lab.gates.rungs import Rung
from lab.gates.runs import Runs
from lab.git.revision import Revision

_WORDS = {None: "not reported", UNREPORTED: "not reported"}


class Tally(NamedTuple):
    """With no `base`, every test is the ticket's own. `pinned` is the commit that `freeze` saw.

    `is_strict` excuses no failure in the ticket's gates.
    """

    runs: Runs
    base: Revision | None
    pinned: Revision | None
    is_strict: bool

    def on_base(self, rung: Rung) -> Outcome:
        return self.runs.of(rung, self.base) if self.base else Outcome("vacuous", "")

    def as_before(self, rung: Rung) -> Outcome | None:
        change = self.runs.change
        if not (self.base and change.as_before) or rung.check.kind == "static":
            return None
        return self.runs.of(rung, change.work, change.as_before, change.rewritten_modules)

    def per_test(
        self, rung: Rung, now: Outcome, earlier: Outcome | None, is_written: bool
    ) -> Outcome:
        results, base = now.results or Results(), self.on_base(rung).results or Results()
        if earlier and (first := earlier.results):
            unstable = base.tests.keys() ^ first.tests.keys()
            base = base._replace(tests={**base.tests, **dict.fromkeys(unstable, SKIPPED)})
        old = self.as_before(rung) if is_written and RUN not in results.files else None
        ruled: dict[Ruling, list[str]] = defaultdict(list)
        for test, seen in self._seen(rung, results, base, old, is_written):
            # `freeze` ran the base's code too. A pass there means that the base may have flaked.
            if (seen.base, seen.freeze, seen.touched) == (FAILED, PASSED, False) and not earlier:
                seen = seen._replace(base=PASSED)
            ruled[ruling(seen)].append(test)
        if ruled["red"] == [RUN] and base.tests:  # a hang or a crash may be a flake too
            ruled["red"], ruled["regression"] = [], ruled["regression"] or [rung.id]
        owed = [*ruled["red"], *ruled["regression"]]
        if self.base:  # a whole suite may have many old tests that assert nothing
            old_ones = {test.partition("[")[0] for test in base.tests}
            now = evolve(now, toothless=tuple(t for t in now.toothless if t.test not in old_ones))
        now = evolve(now, excused=tuple(ruled["excused"]), suspect=tuple(ruled["suspect"]))
        if owed:
            regressions = tuple(ruled["regression"])
            return _red(evolve(now, regressions=regressions, may_be_flaky=not ruled["red"]), owed)
        passed = results.ids(PASSED)
        if not passed and rung.owner in ("ticket", "lab") and (self.base or results.tests):
            return now
        told = [f"{counted(len(passed), 'test')} passed"]
        told += [f"excused: {some_of(now.excused)}"] if now.excused else []
        now = evolve(now, result="pass" if passed else "vacuous", summary="; ".join(told))
        return evolve(now, as_before=old.detail) if old and now.suspect else now

    def _seen(
        self, rung: Rung, now: Results, base: Results, old: Outcome | None, is_written: bool
    ) -> Iterator[tuple[str, Seen]]:
        """Every test and file that did not simply pass."""
        change, then = self.runs.change, Results()
        tests = [*now.tests, *now.unloaded]
        if not is_written or RUN in now.files:
            tests = [test for test in tests if state_of(now, test) == FAILED]
        else:
            is_fresh = self.pinned is change.frozen and rung.owner != "merged"
            skipped = [
                t for t in tests if state_of(now, t) == SKIPPED and state_of(base, t) != SKIPPED
            ]
            if self.pinned and (is_fresh or skipped):
                only = None if self.base else tuple(skipped)
                then = self.runs.of(rung, self.pinned, None, only).results or then
            tests += [*base.ids(PASSED), *self._spelled_out(rung, now, then)]
            tests += [t for t in lost(then, now) if t not in base.tests] if is_fresh else []
        before = (old and old.results) or now
        ran = change.rewritten_modules if old and rung.gate.check == "pytest" else None
        leaves = {_leaf(test) for test in now.tests if test not in base.tests}
        for test in dict.fromkeys(tests):
            state = state_of(now, test)
            is_same = ran is not None and test.partition("::")[0] not in ran
            seen = Seen(state_of(base, test), state, state if is_same else state_of(before, test))
            if state == PASSED and (seen.base != PASSED or seen.old == PASSED):
                continue
            # In a source file, a test moves with its code and an example goes with its prose.
            is_loose = rung.gate.check == "cargo" and (_leaf(test) in leaves or " doc::" in test)
            is_moved = state is None and is_loose
            # With no base to tell an old skip by, none is taken on trust in what the ticket names.
            is_doubted = not self.base and self._is_doubted(rung, test)
            yield (
                test,
                seen._replace(
                    freeze=FAILED if is_doubted else self._at_freeze(then, test),
                    touched=bool(self.base) and (is_moved or change.has_touched(test)),
                    named=rung.owner == "ticket" and (self.is_strict or rung.names(test)),
                    may_skip=state == SKIPPED and change.may_skip(test),
                ),
            )

    def _at_freeze(self, then: Results, test: str) -> str | None:
        state = frozen_state(then, test)
        return state if self.base or state == SKIPPED else FAILED

    def _is_doubted(self, rung: Rung, test: str) -> bool:
        is_named = rung.owner == "ticket" and rung.spells(test)
        return is_named or ("::" in test and self.runs.change.has_touched(test))

    def _spelled_out(self, rung: Rung, now: Results, then: Results) -> Iterator[str]:
        """A file that could not be imported at `freeze` still says which tests it has."""
        change = self.runs.change
        for file in now.files if rung.gate.check == "pytest" and self.pinned else ():
            if now.files[file] == PASSED and then.files.get(file) == FAILED:
                text = change.specified.content(change.from_top(file))
                yield from uncollected(now, file, text, rung.arguments)


def _leaf(test: str) -> str:
    return test.rpartition("::")[2].rpartition(" - ")[2]


def _red(now: Outcome, owed: list[str]) -> Outcome:
    results = now.results or Results()
    if RUN in results.files:
        return evolve(now, result="fail")
    states = {test: state_of(results, test) for test in owed}
    listing = [f"{test} ({_WORDS.get(state, state)})" for test, state in states.items()]
    summary = f"{counted(len(owed), 'test')} did not pass: {some_of(listing)}"
    if now.stops and not now.excused and set(states.values()) == {FAILED}:
        summary, listing = now.summary, []
    if len(now.regressions) == len(owed):
        summary += "; they passed on the base" if owed[1:] else "; it passed on the base"
    elif now.regressions:
        summary += f"; passed on the base: {some_of(now.regressions)}"
    output = now.output + "\n".join(["", *listing]).encode(errors="replace")
    return evolve(now, result="fail", summary=summary, output=output)
