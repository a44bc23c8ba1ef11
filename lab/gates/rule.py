"""The one rule: what a test's results on the base, at `freeze` and on the work come to."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, UNREPORTED, Results

Ruling = Literal["fine", "red", "regression", "suspect", "excused"]


class Seen(NamedTuple):
    """One test's states, with None where it was not there.

    `now` is its written form on the work, and `old` its form of the base on the work. At `freeze`
    it is unreported if its file did not load. `touched` says that `specify` changed or removed it,
    and `named` that a gate of the ticket asks for it.
    """

    base: str | None
    now: str | None
    old: str | None = None
    freeze: str | None = None
    touched: bool = False
    named: bool = False
    may_skip: bool = False


def ruling(seen: Seen) -> Ruling:
    is_woken = seen.base == SKIPPED and seen.freeze in (PASSED, FAILED)
    is_own = seen.base is None or ((seen.touched or is_woken) and seen.now is not None)
    if is_own and (own := _own(seen)) != "fine":
        return "suspect" if own == "excused" and _is_let_through(seen) else own
    if seen.base == PASSED:
        if seen.now in (FAILED, UNREPORTED):
            return "regression"
        if seen.old == PASSED:
            return "fine"
        return "suspect" if seen.touched or seen.old != seen.now else "regression"
    if seen.now == PASSED or (seen.now is None and seen.touched):
        return "fine"
    return "red" if seen.base != SKIPPED and seen.named else "excused"


def _is_let_through(seen: Seen) -> bool:
    return seen.base == PASSED and seen.old != PASSED


def _own(seen: Seen) -> Ruling:
    if seen.now != SKIPPED:
        return "fine" if seen.now == PASSED else "red"
    if seen.freeze == UNREPORTED:
        return "excused" if seen.may_skip or seen.base == SKIPPED else "suspect"
    return "excused" if seen.freeze in (SKIPPED, None) else "red"


def state_of(results: Results, test: str) -> str | None:
    """`test` may also be a file's id. One in a file that did not load shares the file's state."""
    state = results.tests.get(test) or results.files.get(test)
    return state or results.unloaded.get(test.partition("::")[0])


def frozen_state(results: Results, test: str) -> str | None:
    if state := results.tests.get(test):
        return state
    if state_of(results, test) == SKIPPED:
        return SKIPPED
    return UNREPORTED if FAILED in results.files.values() else results.files.get(test)


def lost(then: Results, now: Results) -> list[str]:
    """The tests that are gone. One whose parameters merely print otherwise is not."""
    before, after = (Counter(test.partition("[")[0] for test in each.tests) for each in (then, now))
    gone = (test for test in then.tests if test not in now.tests)
    return [test for test in gone if after[stem := test.partition("[")[0]] < before[stem]]


def own_failures(
    base: Results, frozen: Results, is_own: Callable[[str, str | None], bool]
) -> list[str]:
    """What is red at `freeze` for want of the work. `is_own` gets an id and its base state."""
    red = [*frozen.ids(FAILED), *(f for f, state in frozen.files.items() if state == FAILED)]
    # Tests that do not build until the work is there are often why the run broke off.
    return [
        test
        for test in red
        if (before := state_of(base, test)) is None or test == RUN or is_own(test, before)
    ]
