"""The pytest check. Its exit status alone proves nothing, so a plugin reports every test."""

import re
from collections.abc import Sequence
from os.path import isfile
from shlex import join

from attrs import evolve

from lab.formats import brief
from lab.gates.checks import testcode
from lab.gates.checks.suite import Suite, worst
from lab.gates.report import Outcome
from lab.gates.site import Ran, Site

_USAGE_ERROR = 4
_FRAME = re.compile(r'^(?:INTERNALERROR>)? +File "(.*)", line|^(\S.*\.py):\d+: in ', re.MULTILINE)
_UNEQUIPPED = re.compile(r"unrecognized arguments.*|Missing required plugins.*|'minversion' req.*")


def run_pytest(site: Site, arguments: Sequence[str], only: Sequence[str] | None = None) -> Suite:
    """With `only`, everything is collected but only those ids are run."""
    command = join((site.python, "-m", "pytest", *arguments))
    if only is not None:
        arguments = ("--continue-on-collection-errors", *arguments, "--maxfail=0")
    ran = site.child("pytest", command, arguments=arguments, only=only)
    collected = [(test, "unreported") for row in ran.of("collected") for test in row["ids"]]
    tests = worst([*collected, *((row["id"], row["outcome"]) for row in ran.of("test"))])
    files = worst((row["id"].partition("::")[0], row["outcome"]) for row in ran.of("collector"))
    return Suite(
        ran, tests, files, ran.cut_short() or _broken(ran, site) or _unfinished(ran, files)
    )


def _broken(ran: Ran, site: Site) -> Outcome | None:
    """pytest or a plugin crashed before collecting, with none of the project's code involved."""
    frames = [site.folder / "".join(found) for found in _FRAME.findall(ran.text)]
    own = [f for f in frames if f.is_relative_to(site.folder) and isfile(f)]
    if not frames or ran.ending.ok or ran.of("collector"):
        return None
    if "while loading conftest" in ran.text or any("site-packages" not in f.parts for f in own):
        return None
    said = ran.text.strip().rpartition("\n")[2].removeprefix("INTERNALERROR> ")
    return ran.outcome("error", f"pytest is broken in {site.python}: {brief(said)}")


def _unfinished(ran: Ran, files: dict[str, str]) -> Outcome | None:
    if not ran.of("done"):
        return ran.outcome("fail", f"the process {ran.ended} before pytest was done")
    if ran.ending.status != _USAGE_ERROR or "failed" in files.values():
        return None
    if lacking := _UNEQUIPPED.search(ran.text):
        return ran.outcome("error", f"pytest lacks a plugin or option: {brief(lacking[0])}")
    said = re.search(r"^(?:ERROR: |E  +)(.*)", ran.text, re.MULTILINE)
    return ran.outcome("fail", f"no test was collected: {brief(said[1]) if said else ran.ended}")


def pytest_outcome(site: Site, arguments: Sequence[str]) -> Outcome:
    suite = run_pytest(site, arguments)
    return evolve(suite.outcome(), toothless=testcode.toothless(site.folder, suite.tests))


def written_ids(site: Site, suite: Suite, file: str, arguments: Sequence[str]) -> list[str]:
    """The tests that `file` spells out and that this run was asked for, yet did not collect."""
    if not all(row["usual_names"] for row in suite.ran.of("configured")):
        return []
    if any("::" in word and word.partition("::")[0].endswith(file) for word in arguments):
        return []  # pytest itself refuses an id that it cannot find
    deselected = [test for row in suite.ran.of("deselected") for test in row["ids"]]
    seen = {test.partition("[")[0] for test in (*suite.tests, *deselected)}
    written = (f"{file}::{name}" for name in testcode.test_names(site.folder / file))
    return [test for test in written if test not in seen]
