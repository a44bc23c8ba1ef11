"""The pytest check. Its exit status alone proves nothing, so a plugin reports every test."""

import os
import re
from collections.abc import Sequence
from shlex import join

from attrs import evolve

from lab.formats import brief
from lab.gates.checks import testcode
from lab.gates.checks.suite import broke_off, finished, worst
from lab.gates.report import FAILED, PASSED, UNREPORTED, Outcome, Results
from lab.gates.site import Ran, Site

_USAGE_ERROR = 4
_FRAME = re.compile(r'^(?:INTERNALERROR>)? +File "(.*)", line|^(\S.*\.py):\d+: in ', re.MULTILINE)
_UNEQUIPPED = re.compile(r"unrecognized arguments.*|Missing required plugins.*|'minversion' req.*")
TAMPERED = "the runner was tampered with: the lab added a test that must fail, and it passed"


def pytest(site: Site, arguments: Sequence[str]) -> Outcome:
    command = join((site.python, "-m", "pytest", *arguments))
    if site.thorough or site.only is not None:
        arguments = ("--continue-on-collection-errors", *arguments, "--maxfail=0")
    canary = f"test_{os.urandom(6).hex()}"
    cache = str(site.scratch / "cache" / "pytest")
    ran = site.child(
        "pytest", command, arguments=arguments, only=site.only, canary=canary, cache=cache
    )
    if any(row["outcome"] == PASSED for row in ran.of("canary")):
        return broke_off(ran.outcome("fail", TAMPERED))
    results = _results(ran)
    if cut := ran.cut_short() or _broken(ran, site) or _unfinished(ran):
        hung = {row["id"] for row in ran.of("begun")} & set(results.ids(UNREPORTED))
        return broke_off(
            cut, results._replace(tests={**results.tests, **dict.fromkeys(hung, FAILED)})
        )
    if ran.ending.status == _USAGE_ERROR and FAILED not in results.files.values():
        return _refused(ran)
    toothless = testcode.toothless(site.read, results.tests)
    return evolve(finished(ran, results), toothless=toothless)


def _results(ran: Ran) -> Results:
    collected = [(test, UNREPORTED) for row in ran.of("collected") for test in row["ids"]]
    return Results(
        worst([*collected, *((row["id"], row["outcome"]) for row in ran.of("test"))]),
        worst((row["id"].partition("::")[0], row["outcome"]) for row in ran.of("collector")),
        [test for row in ran.of("deselected") for test in row["ids"]],
        all(row["usual_names"] for row in ran.of("configured")),
    )


def _broken(ran: Ran, site: Site) -> Outcome | None:
    """pytest or a plugin crashed before collecting, with none of the project's code involved."""
    frames = [site.folder / "".join(found) for found in _FRAME.findall(ran.text)]
    own = [f for f in frames if f.is_relative_to(site.folder) and os.path.isfile(f)]
    if not frames or ran.ending.ok or ran.of("collector"):
        return None
    if "while loading conftest" in ran.text or any("site-packages" not in f.parts for f in own):
        return None
    said = ran.text.strip().rpartition("\n")[2].removeprefix("INTERNALERROR> ")
    return ran.outcome("error", f"pytest is broken in {site.python}: {brief(said)}")


def _unfinished(ran: Ran) -> Outcome | None:
    if ran.of("done"):
        return None
    return ran.outcome("fail", f"the process {ran.ended} before pytest was done")


def _refused(ran: Ran) -> Outcome:
    if lacking := _UNEQUIPPED.search(ran.text):
        return ran.outcome("error", f"pytest lacks a plugin or option: {brief(lacking[0])}")
    said = re.search(r"^(?:ERROR: |E  +)(.*)", ran.text, re.MULTILINE)
    why = f"no test was collected: {brief(said[1]) if said else ran.ended}"
    outcome = evolve(ran.outcome("fail", why), results=Results())
    return broke_off(outcome) if "while loading conftest" in ran.text else outcome


def uncollected(results: Results, file: str, text: bytes, arguments: Sequence[str]) -> list[str]:
    """The tests that `file` spells out and that a run was asked for, yet did not collect."""
    if not results.usual_names:
        return []
    if any("::" in word and word.partition("::")[0].endswith(file) for word in arguments):
        return []  # pytest itself refuses an id that it cannot find
    seen = {test.partition("[")[0] for test in (*results.tests, *results.deselected)}
    written = (f"{file}::{name}" for name in testcode.test_names(text))
    return [test for test in written if test not in seen]
