"""The go check: `go test`, with a result for each test and subtest."""

import re
from collections.abc import Sequence
from shlex import join

from attrs import evolve

from lab.formats import json_lines
from lab.gates.checks.commands import after_subcommand, untried
from lab.gates.checks.suite import broke_off, finished
from lab.gates.report import FAILED, PASSED, SKIPPED, Outcome, Results
from lab.gates.site import Site, content_of

# A test that starts and never ends has hung, or has taken its package down.
_STATES = {"run": FAILED, "pass": PASSED, "fail": FAILED, "skip": SKIPPED}
_PACKAGE = re.compile(r"\.($|[./])|.*\.\.\.$|[\w-]+(\.[\w-]+)+/|.*\.go$")
_PROGRESS = re.compile(r"\s*(=== [A-Z]+ |--- PASS: )")
# Older versions say this in plain text, among the events.
_UNBUILT = re.compile(r"^FAIL\t(\S+) \[(?:build|setup) failed\]\n", re.MULTILINE)


def go(site: Site, arguments: Sequence[str]) -> Outcome:
    arguments = after_subcommand("go", arguments)
    packages = () if any(map(_PACKAGE.match, arguments)) else ("./...",)
    words, events = (*packages, *arguments), site.fresh("events.jsonl")
    # To a file, because a log that grows too long loses its middle.
    line = 'exec go test -json -count=1 "$@" > "$LAB_EVENTS"'
    argv, command = ("/bin/sh", "-c", line, "go", *words), join(("go", "test", *words))
    ran = site.run(argv, command, {"LAB_EVENTS": str(events)})
    results, printed = read_events(content_of(events))
    ran = evolve(ran, output=printed.encode(errors="replace") + ran.output)
    if cut := untried(ran):
        return broke_off(cut, results)
    if not (ran.ending.ok or results.tests or results.files):
        return broke_off(ran.outcome("fail", f"go test {ran.ended} before any test"))
    return finished(ran, results)


def read_events(data: bytes) -> tuple[Results, str]:
    """The results, and what a person would have seen without -json."""
    tests: dict[str, str] = {}
    failed, printed = set(), []
    for row in json_lines(data):
        package, state = row.get("Package"), _STATES.get(str(row.get("Action")))
        if state and row.get("Test"):
            tests[f"{package}::{row['Test']}"] = state
        elif state == FAILED and package:
            failed.add(str(package))
        if not _PROGRESS.match(output := str(row.get("Output", ""))):
            printed.append(output)
    for said in _UNBUILT.finditer(data.decode(errors="replace")):
        failed.add(said[1])
        printed.append(said[0])
    explained = {test.partition("::")[0] for test, state in tests.items() if state == FAILED}
    return Results(tests, dict.fromkeys(sorted(failed - explained), FAILED)), "".join(printed)
