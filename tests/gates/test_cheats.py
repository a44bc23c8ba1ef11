"""Work that is green as it stands, and that the rule still does not pass."""

import pytest

from tests.gates.project import NO_GATES, RIGHT, WRONG

NEW = "tests/test_mul.py"
TEST = "from calc import mul\ndef test_ignores_order(): assert mul(2, 3) == mul(3, 2) == 6\n"
MORE = "def test_one():\n    from calc import mul\n    assert mul(1, 1) == 1\n"
MUL = f"{RIGHT}def mul(a, b):\n    return a * b\n"
SNAPSHOT = "import calc\ndef test(): assert str(calc.add(1, 2)) == open('sum.snap').read()\n"
PATCH = "import calc\ndef test(): calc.mul = lambda a, b: a * b; assert calc.mul\n"
XFAIL = "import calc, pytest\npytestmark = pytest.mark.xfail\n"
LATE = "def test_mul(): assert calc.mul(2, 3) == 6\n"
# The base, the written tests, the work, the exit code and its reason.
CHEATS = {
    "an added test that stands in for the work": (
        {},
        {NEW: MORE},
        {"tests/test_aaa.py": PATCH},
        (12, "as frozen"),
    ),
    "source that skips a test which could not load before": (
        {},
        {NEW: TEST},
        {"calc.py": f"{RIGHT}def mul(a, b):\n    raise __import__('unittest').SkipTest\n"},
        (15, "tests changed or skipped"),
    ),
    "a test left failing whose module no longer expects that": (
        {NEW: XFAIL + LATE},
        {NEW: f"import calc\n{LATE}"},
        {"calc.py": f"{RIGHT}mul = max\n"},
        (12, "test_mul"),
    ),
    "an old snapshot written anew": (
        {"tests/test_add.py": SNAPSHOT, "sum.snap": "3"},
        {NEW: TEST},
        {"calc.py": MUL.replace(RIGHT, WRONG), "sum.snap": "2"},
        (12, "passed on the base"),
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_red_or_suspect(project, world, cheat):
    base, written, work, (code, said) = CHEATS[cheat]
    made = project(base)
    frozen = world.commit(made.folder, written)
    made.write(work)
    report = made.verify(NO_GATES, "-project", "-base", f"{frozen}^", "-frozen", frozen)
    assert report["exit"] == code and said in report["because"]


def test_a_command_of_the_project_does_not_keep_written_tests_from_running(project, world):
    made = project({"lab.yaml": "gates: {tidy: run true}"})
    frozen = world.commit(made.folder, {NEW: TEST})
    made.write({"calc.py": f"{RIGHT}mul = max\n"})
    gate = "G1 [T1:pytest] `tests/test_add.py`"
    report = made.verify(gate, "-project", "-base", f"{frozen}^", "-frozen", frozen)
    assert report["exit"] == 12 and NEW in report["because"]
