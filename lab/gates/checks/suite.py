"""One run of a test runner, whichever it is, and whether that is green."""

from collections.abc import Iterable

from attrs import evolve

from lab.formats import brief, counted, listed
from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, STATUS, UNREPORTED, Outcome, Results
from lab.gates.site import Ran

_WORST_LAST = (UNREPORTED, PASSED, SKIPPED, FAILED)


def finished(ran: Ran, results: Results) -> Outcome:
    """The outcome of a runner that got to its end."""
    if not ran.ending.ok and results.ids(PASSED) and not fault_in(results):
        results = results._replace(files={**results.files, STATUS: FAILED})
        return evolve(ran.outcome("fail", f"no test failed, but it {ran.ended}"), results=results)
    return summed_up(ran.outcome("pass", ""), results)


def broke_off(outcome: Outcome, results: Results | None = None) -> Outcome:
    """`outcome` is that of a runner that did not build, hung or died, with what it got through."""
    results = results or Results()
    return evolve(outcome, results=results._replace(files={**results.files, RUN: FAILED}))


def summed_up(outcome: Outcome, results: Results) -> Outcome:
    if why := fault_in(results):
        return evolve(outcome, result="fail", summary=why, results=results)
    skipped = f", {len(ids)} skipped" if (ids := results.ids(SKIPPED)) else ""
    summary = f"{counted(len(results.ids(PASSED)), 'test')} passed{skipped}"
    return evolve(outcome, result="pass", summary=summary, results=results)


def fault_in(results: Results) -> str | None:
    if failed := results.ids(FAILED):
        return f"{len(failed)} of {counted(len(results.tests), 'test')} failed: {some_of(failed)}"
    if broken := [file for file, state in results.files.items() if state == FAILED]:
        return f"the tests in {some_of(broken)} could not be collected"
    if silent := results.ids(UNREPORTED):
        return f"{counted(len(silent), 'test')} never ran to a result: {some_of(silent)}"
    if results.ids(PASSED):
        return None
    return (
        "every test was skipped" if results.tests or results.unloaded else "no test was collected"
    )


def worst(results: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Where an id is reported twice, a pass hides nothing."""
    states: dict[str, str] = {}
    for test, state in results:
        if state in _WORST_LAST:
            states[test] = max(state, states.get(test, state), key=_WORST_LAST.index)
    return states


def some_of(names: Iterable[str]) -> str:
    return listed((brief(name, 120) for name in names), 3)
