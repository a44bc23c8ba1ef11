"""One run of a test runner, whichever it is, and whether that is green."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lab.formats import brief, counted, listed
from lab.gates.report import Outcome
from lab.gates.site import Ran

_WORST_LAST = ("unreported", "passed", "skipped", "failed")


class Suite(NamedTuple):
    """`tests` gives each id as passed, skipped, failed or unreported.

    `files` gives the same for loading each file, where the runner tells. `cut` is the outcome if
    the runner did not get to its end.
    """

    ran: Ran
    tests: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    cut: Outcome | None = None

    def ids(self, state: str) -> list[str]:
        return [test for test, found in self.tests.items() if found == state]

    def outcome(self) -> Outcome:
        if self.cut:
            return self.cut
        if why := self._fault():
            return self.ran.outcome("fail", why)
        skipped = f", {len(ids)} skipped" if (ids := self.ids("skipped")) else ""
        return self.ran.outcome(
            "pass", f"{counted(len(self.ids('passed')), 'test')} passed{skipped}"
        )

    def _fault(self) -> str | None:
        if failed := self.ids("failed"):
            return f"{len(failed)} of {counted(len(self.tests), 'test')} failed: {some_of(failed)}"
        if broken := [file for file, state in self.files.items() if state == "failed"]:
            return f"the tests in {some_of(broken)} could not be collected"
        if silent := self.ids("unreported"):
            return f"{counted(len(silent), 'test')} never ran to a result: {some_of(silent)}"
        if not self.ids("passed"):
            skipped = self.tests or "skipped" in self.files.values()
            return "every test was skipped" if skipped else "no test was collected"
        return None if self.ran.ending.ok else f"no test failed, but the runner {self.ran.ended}"


def worst(results: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Where an id is reported twice, a pass hides nothing."""
    states: dict[str, str] = {}
    for test, state in results:
        if state in _WORST_LAST:
            states[test] = max(state, states.get(test, state), key=_WORST_LAST.index)
    return states


def some_of(names: Iterable[str]) -> str:
    return listed((brief(name, 120) for name in names), 3)
