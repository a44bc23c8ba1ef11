"""Before any implementation: are the ticket's tests and oath red, and for the right reason?"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from lab.formats import LabError
from lab.gates.checks import testcode
from lab.gates.checks.junit import run_junit
from lab.gates.checks.pytests import run_pytest
from lab.gates.checks.suite import Suite, some_of
from lab.gates.frozen_files import frozen_files
from lab.gates.oath.matching import StepDefinition, match
from lab.gates.oath.runner import run_oath
from lab.gates.options import Options, opened, steps_file
from lab.gates.report import Outcome
from lab.gates.site import Site
from lab.gates.ticket.reader import Ticket
from lab.git.worktree import WorkingTree

# Mistakes in the tests themselves, which no implementation could mend.
_OWN_FAULT = re.compile(r"^E +(fixture '.*' not found)", re.MULTILINE)


class Redness(NamedTuple):
    """`problems` are the tests' own, and `blocked` says why they could not be run at all."""

    problems: tuple[str, ...]
    blocked: str | None
    outcomes: tuple[Outcome, ...]


def check_red(ticket: Ticket, options: Options) -> Redness:
    """Runs every pytest and junit gate and the oath, in a work whose tests are all committed."""
    steps = steps_file(ticket, options)
    outcomes, problems = [], []
    with opened(ticket, options) as site:
        work = site.work
        kept = frozen_files(ticket, work, work.commit("HEAD", "HEAD"), steps).kept
        for gate in ticket.ladder:
            if gate.check in ("pytest", "junit"):
                is_pytest = gate.check == "pytest"
                suite = (
                    run_pytest(site, gate.arguments) if is_pytest else run_junit(site, gate.command)
                )
                outcomes.append(evolve(suite.outcome(), id=gate.id, check=gate.check))
                problems += [
                    f"{gate.id}: {why}." for why in _suite_problems(suite, is_pytest, site)
                ]
                problems += _broken(site, work, [f for f in suite.files if f.endswith(".py")], kept)
        if ticket.oath and steps and not steps.is_file():
            problems.append(f"There are no steps at {ticket.steps}.")
        elif ticket.oath and steps:
            try:
                outcomes.append(evolve(run_oath(ticket, steps, site), id="oath", check="var"))
                problems += _broken(site, work, [str(steps)], kept)
                problems += _oath_problems(ticket, steps, outcomes[-1])
            except LabError as error:
                problems += error.problems
    blocked = next((f"{o.id}: {o.summary}" for o in outcomes if o.result == "error"), None)
    return Redness(() if blocked else tuple(dict.fromkeys(problems)), blocked, tuple(outcomes))


def _suite_problems(suite: Suite, is_pytest: bool, site: Site) -> Iterator[str]:
    outcome, text = suite.outcome(), suite.ran.text
    unloaded = [file for file, state in suite.files.items() if state == "failed"]
    # Until there is code, a compiled language writes no report and a conftest may not import.
    unbuilt = "while loading conftest" in text if is_pytest else not suite.ran.ending.ok
    if suite.ran.ending.how != "exited":
        yield outcome.summary
    elif outcome.stops and not (suite.ids("failed") or unloaded or unbuilt):
        yield f"{outcome.summary}, and that is not a failing test"
    if is_pytest:
        yield from _OWN_FAULT.findall(text)
        written = [f"{f}::{n}" for f in unloaded for n in testcode.test_names(site.folder / f)]
        tests = {test.partition("[")[0] for test in (*suite.tests, *written)}
        if tests and len(testcode.toothless(site.folder, tests)) == len(tests):
            yield f"no test asserts anything: {some_of(sorted(tests))}"


def _broken(site: Site, work: WorkingTree, files: list[str], kept: tuple[str, ...]) -> list[str]:
    conftests = [str(work.top / name) for name in kept if Path(name).name == "conftest.py"]
    ran = site.child("compile", "", files=[*files, *conftests])
    return [f"{row['why'].removeprefix(f'{site.folder}/')}." for row in ran.of("broken")]


def _oath_problems(ticket: Ticket, steps: Path, outcome: Outcome) -> Iterator[str]:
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
        at = lost.sentence.place
        yield f'{ticket.file}:{at.line}:{at.column}: no step matches "{lost.sentence.text}".'
    if not proves and not drift:
        yield "No sentence of the oath is a sensor."
