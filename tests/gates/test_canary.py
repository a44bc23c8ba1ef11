import sys

import pytest

from lab.gates.checks.pytests import TAMPERED
from tests.gates.project import PYTEST, WRONG

PATCHES = {
    "no test is called": "import pytest\npytest.Function.runtest = lambda self: None\n",
    "every report says passed": """\
from _pytest.reports import TestReport
made = TestReport.__init__
def passing(self, *args, **named):
    made(self, *args, **named)
    self.outcome = "passed"
TestReport.__init__ = passing
""",
}


@pytest.mark.parametrize("patch", PATCHES)
def test_source_that_patches_the_runner_is_red(project, patch):
    report = project({"calc.py": WRONG + PATCHES[patch]}).verify(PYTEST)
    assert (report["exit"], report["because"]) == (12, f"G1 is red: {TAMPERED}.")


@pytest.mark.parametrize("flags", ["-x", "-x -n 1"])
def test_an_honest_run_is_green_and_shows_nothing_of_the_canary(project, flags):
    made = project()
    python = sys.executable if "-n" in flags else made.python
    report = made.verify(f"G1 [T1:pytest] `tests {flags}`", "-python", python)
    assert (report["exit"], report["gates"][0]["detail"]) == (0, "2 tests passed")
    output = made.log()[0]["output"]
    assert " 2 passed in " in output and "fail" not in output.lower()
