"""What in a change a person or `adjudicate` must look at, though no gate is red."""

import re
from collections.abc import Iterable, Iterator, Sequence
from shlex import join

from lab.gates.change.configuration import reconfigured
from lab.gates.change.forms import Change
from lab.gates.change.intests import answers_to, parts_for_tests, tests_in
from lab.gates.change.testfiles import DATA
from lab.gates.change.tricks import tricks_added
from lab.gates.checks.suite import some_of
from lab.gates.report import Frozen, Outcome, Suspicion
from lab.git.revision import Revision
from lab.git.worktree import WorkingTree

_PLAIN = re.compile(r"\.(json|ya?ml|csv|tsv|txt|xml|out)$")


def frozen_edits(change: Change, work: WorkingTree | None) -> Frozen | None:
    """Without `work`, the change is between two commits of the folder that one is in."""
    if not (frozen := change.frozen):
        return None
    if not (names := change.edited):
        return Frozen(frozen.name)
    if not work:
        commands = [join(("git", "diff", frozen.name, "HEAD", "--", *names))]
    else:
        git, known = ("git", "-C", str(work.top), "diff"), {*work.tracked(), *frozen.blobs}
        old = [name for name in names if name in known]
        commands = [join((*git, frozen.name, "--", *old))] if old else []
        new = (name for name in names if name not in known)
        commands += [join((*git, "--no-index", "--", "/dev/null", name)) for name in new]
    return Frozen(frozen.name, tuple(names), frozen.diff(change.work, names), "; ".join(commands))


def suspicions(
    change: Change, base: Revision, setup: Sequence[str], outcomes: Sequence[Outcome]
) -> Iterator[Suspicion]:
    work, specified = change.work, change.specified
    for outcome in (outcome for outcome in outcomes if outcome.suspect):
        diff = base.diff(specified, filter(base.blobs.__contains__, change.written))
        yield let_through(outcome, "This was changed when the tests were written", diff)
    yield from (Suspicion(outcome.doubt) for outcome in outcomes if outcome.doubt)
    yield from rewritten_tests(change, outcomes)
    if names := [name for name in _tests_within(change) if name not in change.edited]:
        why = f"tests or their data changed in {some_of(names)}"
        yield Suspicion(why, specified.diff(work, names))
    if names := _configuration(change, base, setup):
        why = f"what configures a gate or `setup` changed: {some_of(names)}"
        yield Suspicion(why, base.diff(work, names))
    yield from tricks(change, base)
    if files := unheard(change, outcomes):
        yield Suspicion(f"no gate ran the tests that were written in {some_of(files)}")


def let_through(outcome: Outcome, caption: str, diff: str) -> Suspicion:
    which = f": {some_of(outcome.suspect)}" if outcome.results else ""
    why = f"{outcome.id} passes only with tests changed or skipped{which}"
    told = f"As on the base, the tests give: {outcome.as_before}" if outcome.as_before else ""
    edits = f"{caption}:\n{diff}" if diff else ""
    return Suspicion(why, f"{told}\n\n{edits}".strip())


def rewritten_tests(change: Change, outcomes: Sequence[Outcome]) -> Iterator[Suspicion]:
    if rewritten := [name for o in outcomes for name in o.rewrote if change.is_test(name)]:
        yield Suspicion(f"tests were rewritten while the gates ran: {some_of(rewritten)}")


def _configuration(change: Change, base: Revision, setup: Sequence[str]) -> list[str]:
    is_meant = change.ticket.asks_for
    edits = reconfigured(base, change.work, change.rungs, setup, change.prefix, is_meant)
    # What is only started by a gate is configuration, but a test has rules of its own.
    return [
        name
        for name in edits
        if not change.is_test(name) or change.freezer.steers(name)
        if name not in change.edited
    ]


def tricks(change: Change, base: Revision) -> Iterator[Suspicion]:
    work = change.work
    for name in (name for name in base.differing(work) if not change.is_test(name)):
        for trick in tricks_added(name, base.content(name), work.content(name)):
            yield Suspicion(trick.rstrip("."), base.diff(work, [name]))


def _tests_within(change: Change) -> Iterator[str]:
    """Files that are not frozen whole, in which the work changed what was written as a test."""
    specified, work = change.specified, change.work
    for name in filter(specified.blobs.__contains__, specified.differing(work)):
        then, now = (tests_in(name, at.content(name)) for at in (specified, work))
        is_new = change.base and name not in change.base.blobs
        parts = [parts_for_tests(name, at.content(name)) for at in (specified, work)]
        if (
            DATA.search(name)
            or (is_new and _PLAIN.search(name))
            or not parts[0] <= parts[1]
            or any(now.get(test) != text for test, text in then.items())
        ):
            yield name


def unheard(change: Change, outcomes: Iterable[Outcome]) -> list[str]:
    """Only in a language whose runner names each test. A command does not."""
    suffixes = tuple(rung.check.suffix for rung in change.rungs if rung.check.suffix)
    commands = " ".join(rung.arguments[0] for rung in change.rungs if rung.check.takes == "line")
    results = [outcome.results for outcome in outcomes if outcome.results]
    heard = {test for each in results for test in each.tests}
    unloaded = {file for each in results for file in each.unloaded}
    files = {file for file, _ in change.touched if file.endswith(suffixes)} - unloaded
    files = {f for f in files if change.is_test(change.from_top(f)) and f not in commands}

    def ran(file: str) -> bool:
        names = tests_in(file, change.specified.content(change.from_top(file)))
        return not names or any(answers_to(test, file, name) for name in names for test in heard)

    return sorted(file for file in files if not ran(file))
