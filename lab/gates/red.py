"""Before any implementation: are the ticket's tests and oath red, and for the right reason?"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from attrs import evolve

from lab.gates.change.forms import Change
from lab.gates.checks import testcode
from lab.gates.checks.pytests import TAMPERED
from lab.gates.checks.static import compiled
from lab.gates.checks.suite import some_of
from lab.gates.checks.table import Check
from lab.gates.oath.matching import StepDefinition, match
from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, Outcome, Results
from lab.gates.rule import own_failures, state_of
from lab.gates.rungs import Rung, in_order
from lab.gates.runs import Runs
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket
from lab.git.revision import Revision

# Mistakes in the tests themselves, which no implementation could mend.
_OWN_FAULT = re.compile(
    r"^_+ ERROR at setup of (\S+) _+$[\s\S]*?^E +(fixture '.*' not found)", re.M
)

# The order of imports depends on which modules there are, so it is not yet known.
_LINT = re.compile(r"\b(?!I001)[A-Z]+\d{3}\b|Would reformat")


class Redness(NamedTuple):
    """`red` says what fails for want of the work, and `problems` what is wrong with the tests."""

    red: list[str]
    problems: list[str]
    outcomes: list[Outcome]


def check_red(runs: Runs, base: Revision, is_seen: Callable[[str], bool]) -> Redness:
    """A test that is held out is not `is_seen`: it is not named, and its failure is not enough."""
    change, found = runs.change, Redness([], [], [])
    rungs = in_order([*change.rungs, *change.unclaimed()])
    rungs = [rung for rung in rungs if rung.check.kind != "static" and rung.owner != "merged"]
    has_own = False
    for rung in (rung for rung in rungs if rung.check.kind == "tests" or rung.gate.check == "var"):
        found.outcomes.append(outcome := runs.of(rung, change.work))
        if outcome.result == "error":
            if runs.of(rung, base).result in ("pass", "fail"):
                found.outcomes[-1] = evolve(outcome, result="fail")
                found.problems.append(
                    f"{rung.id} ran on the base, and cannot now: {outcome.summary}."
                )
            return found
        if (results := outcome.results) is None:
            found.problems.extend(_oath_problems(change.ticket, change.work, outcome))
            found.red.extend([f"The oath is red: {outcome.summary}."] * outcome.stops)
            continue
        before = runs.of(rung, base).results or Results()
        own = [
            test for test in results.tests if test not in before.tests or change.has_touched(test)
        ]
        has_own = has_own or bool(own)
        found.problems.extend(f"{rung.id}: {why}." for why in _faults(rung, change, outcome, own))
        red = own_failures(before, results, partial(_is_own, change, rung))
        if red := [test for test in red if is_seen(test)]:
            told = outcome.summary if red == [RUN] else some_of(t for t in red if t != RUN)
            found.red.append(f"{rung.id} is red: {told}.")
    found.problems.extend(_uncompiled(runs, found.outcomes))
    for rung in (rung for rung in change.rungs if rung.gate.check == "ruff"):
        outcome = runs.of(rung, change.work)
        if _LINT.search(outcome.printed) and runs.of(rung, base).result == "pass":
            found.outcomes.append(outcome)
            found.problems.append(f"{rung.id} is red in what specify wrote: {outcome.summary}.")
    for rung in (rung for rung in rungs if rung.check.kind == "command" and rung.id != "oath"):
        if found.red or found.problems or (rung.owner == "project" and has_own):
            continue
        found.outcomes.append(outcome := runs.of(rung, change.work))
        if outcome.result == "fail" and (rung.owner == "ticket" or not runs.of(rung, base).stops):
            found.red.append(f"{rung.id} is red: {outcome.summary}.")
    return found


def _is_own(change: Change, rung: Rung, test: str, before: str | None) -> bool:
    written = [name for name in change.written if change.is_test(name)]
    file = test.partition("::")[0]
    if change.has_touched(test) or (before == SKIPPED and written):
        return True
    if before != PASSED:  # a ticket may be about a test that is there and fails
        return not written and rung.owner == "ticket" and rung.names(test)
    # It may have been changed by way of its data, or be in a language that is not read here.
    is_python = file.endswith(".py") and all(name.endswith(".py") for name in change.written)
    return change.from_top(file) in written or (bool(change.written) and not is_python)


def _faults(rung: Rung, change: Change, outcome: Outcome, own: Sequence[str]) -> Iterator[str]:
    results = outcome.results or Results()
    has_failure = FAILED in (*results.tests.values(), *results.files.values())
    if outcome.summary == TAMPERED:
        yield TAMPERED
    elif outcome.stops and not has_failure and rung.owner != "project":
        yield f"{outcome.summary}, and that is not a failing test"
    if rung.gate.check != "pytest":
        return
    names = {test.rpartition("::")[2] for test in own}
    faults = _OWN_FAULT.findall(outcome.printed)
    yield from (why for test, why in faults if test.rpartition(".")[2] in names)
    spelled = (f"{file}::{name}" for file, name in change.touched if name.count("test"))
    unloaded = [test for test in spelled if test not in results.tests and state_of(results, test)]
    # Tests that pass already, such as benchmarks, are not offered as proof of the work.
    if all(state_of(results, test) == PASSED for test in (*own, *unloaded)):
        return
    tests = {test.partition("[")[0] for test in (*own, *unloaded)}
    if len(testcode.toothless(change.work.content, tests)) == len(tests):
        yield f"no test asserts anything: {some_of(sorted(tests))}"


def _uncompiled(runs: Runs, outcomes: Sequence[Outcome]) -> list[str]:
    """A file that cannot be imported may lack only the work. One that does not compile is wrong."""
    change = runs.change
    unloaded = {file for o in outcomes if o.results for file in o.results.unloaded}
    if RUN in unloaded or any(outcome.unloaded for outcome in outcomes):
        unloaded |= {n for n in change.written if change.freezer.steers(n)} | change.freezer.steps
    files = [
        n for n in change.written if n in unloaded and n[-3:] == ".py" and n in change.work.blobs
    ]
    if not files:
        return []
    rung = Rung(
        Gate("", 0, 0, "", "T0", "compile"), Check(compiled, "T0", "static"), (*files,), "lab"
    )
    outcome = runs.of(rung, change.work)
    return [f"{outcome.summary}."] if outcome.stops else []


def _oath_problems(ticket: Ticket, at: Revision, outcome: Outcome) -> Iterator[str]:
    if not (steps := at.content(posixpath.normpath(ticket.steps or ""))):
        yield f"There are no steps at {ticket.steps}."
        return
    if outcome.is_red and not outcome.failure and not outcome.output:
        yield f"{outcome.summary}."
        return
    drift = outcome.drift
    proves = outcome.result == "pass" or outcome.failure is not None
    # Steps that import code not yet written cannot be loaded, so their text is read instead.
    if outcome.unloaded and (written := testcode.step_expressions(steps)):
        defined = [
            StepDefinition(kind, text, f"{ticket.steps}:{line}") for kind, text, line in written
        ]
        paragraphs, drift = match(ticket, defined)
        proves = any(call.step.kind == "sensor" for calls in paragraphs for call in calls)
    for lost in drift:
        place = lost.sentence.place
        yield f'{ticket.file}:{place.line}:{place.column}: no step matches "{lost.sentence.text}".'
    if not proves and not drift:
        yield "No sentence of the oath is a sensor."
