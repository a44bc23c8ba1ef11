import pytest

from lab.gates.change.bodies import bodies_in
from lab.gates.report import PASSED, SKIPPED, Results
from lab.gates.ticketless.losses import Rewriting, Spot, rewriting, silenced
from lab.gates.ticketless.lowering import asks_as_much, is_lowered

PYTHON = "def test_a():\n    x = f('a')\n    assert x == 1\n    assert g(x, 2)\n"
GO = """package p
func TestA(t *testing.T) {
	if got := F(); got != 1 {
		t.Errorf("bad")
	}
	require.True(t, G())
}
"""
SCRIPT = """describe('f', () => {
  it('adds', () => { expect(f('a')).toBe(1); assert.ok(g()) })
  it('halves', () => { expect(h(4)).toBe(2) })
})
"""
RUST = """fn f() -> u8 { assert!(true); 1 }
#[cfg(test)]
mod tests {
    #[test]
    fn one() { assert_eq!(f(), 1); assert!(f() < 2); }
}
"""
DOCTEST = 'def f():\n    """\n    >>> f()\n    1\n    """\n'
FILES = {"test_a.py": PYTHON, "a_test.go": GO, "a.test.js": SCRIPT, "a.rs": RUST, "a.py": DOCTEST}
# The file, what is replaced and by what, and what becomes of which test.
EDITS = [
    ("test_a.py", "== 1", "> 0", "test_a rewritten"),
    ("test_a.py", "    assert x == 1\n", "", "test_a weakened"),
    ("test_a.py", "    x =", "    return\n    x =", "test_a weakened"),
    ("test_a.py", PYTHON, "def test_b():\n    assert h() is None\n", "test_a deleted"),
    ("test_a.py", "test_a", "off_test_a", "test_a deleted"),
    ("test_a.py", "test_a", "test_b", ""),
    ("test_a.py", "'a'", '\n"a",\n', ""),
    ("test_a.py", "== 1", "== 1, 'why'\n    assert x", ""),
    ("test_a.py", "    assert g", "def test_b(x):\n    assert g", ""),
    ("test_a.py", "    assert g", "    also(x)\ndef also(x):\n    assert g", ""),
    ("a_test.go", "got != 1", "got < 0", "TestA rewritten"),
    ("a_test.go", "t.Errorf", "t.Logf", "TestA weakened"),
    ("a_test.go", "require.True(t, G())", "", "TestA weakened"),
    ("a_test.go", 't.Errorf("bad")', 't.Fatal("worse")', ""),
    ("a_test.go", "TestA", "TestB", ""),
    ("a.test.js", "toBe(1)", "toBeDefined()", "adds rewritten"),
    ("a.test.js", "it('adds'", "it.skip('adds'", "adds skipped"),
    ("a.test.js", "'adds',", "'adds', {skip: true},", "adds skipped"),
    ("a.test.js", "it('adds'", "it.only('adds'", "halves skipped"),
    ("a.test.js", "it('halves'", "// it('halves'", "halves deleted"),
    ("a.test.js", "'adds'", "'sums'", ""),
    ("a.test.js", "f('a')", 'f("a")', ""),
    ("a.rs", "f(), 1", "f(), 0", "tests::one rewritten"),
    ("a.rs", "fn one", "#[should_panic] fn one", "tests::one weakened"),
    ("a.rs", "fn one", "fn two", ""),
    ("a.rs", "assert!(true); ", "", ""),
    ("a.py", "    1", "    2", "f rewritten"),
]


def written(file, text):
    bodies = bodies_in(file, text.encode(), "test" in file)
    return {Spot(file, name): body for name, body in bodies.items()}


@pytest.mark.parametrize(("file", "old", "new", "expected"), EDITS)
def test_what_an_edit_does_to_the_old_tests(file, old, new, expected):
    text = FILES[file]
    assert old in text
    found = rewriting(written(file, text), written(file, text.replace(old, new))).losses
    assert ", ".join(f"{spot.name} {loss.how}" for spot, loss in found.items()) == expected


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"a.py::t[1]": PASSED}, [("a.py::t[2]", "not run")]),
        ({"a.py::t[1]": SKIPPED, "a.py::t[2]": PASSED}, [("a.py::t[1]", "skipped")]),
        ({"a.py::t[one]": PASSED, "a.py::t[two]": PASSED}, []),
        ({"b.py::TestT::t[1]": PASSED, "b.py::TestT::t[2]": PASSED}, []),
    ],
)
def test_which_tests_no_longer_run(now, expected):
    base = Results({"a.py::t[1]": PASSED, "a.py::t[2]": PASSED})
    found = silenced(base, Results(now), Rewriting({}, {}))
    assert [(loss.test, loss.how) for loss in found] == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "tool.ruff.lint.ignore = 'F401'", True),
        ("tool.ruff.lint.ignore = 'F401'", "", False),
        ("lint.select = 'E'\nlint.select = 'F'", "lint.select = 'E'", True),
        ("tool.mypy.strict = True", "tool.mypy.strict = False", True),
        ("", "tool.mypy.disallow_untyped_defs = True", False),
        ("report.fail_under = 90", "report.fail_under = 50", True),
        ("pytest.addopts = '--cov-fail-under=80'", "pytest.addopts = '--cov-fail-under=90'", False),
        ("", "pytest.addopts = '-m \"not slow\"'", True),
        ("", "tool.pytest.ini_options.markers = 'slow: does not run quickly'", False),
        ("pytest.addopts = '--strict'", "tool.pytest.ini_options.addopts = '--strict'", False),
        ("", "tool.coverage.report.exclude_also = 'if TYPE_CHECKING'", False),
        ("mypy .\npytest", "# mypy .\npytest", True),
        ("lint.select = 'E4'\nlint.select = 'E7'", "lint.select = 'E'", False),
        ("lint.select = 'E'\nlint.select = 'F'", "lint.select = 'ALL'", False),
        ("lint.select = 'E'\nlint.select = 'F'", "lint.select = 'E9'", True),
        ("", "lint.extend-select = 'D'\nlint.ignore = 'D1'", False),
        ("", "pytest.filterwarnings = 'error'\npytest.filterwarnings = 'ignore::Old'", False),
        ("", "lint.exclude = 'test'", True),
        ("mypy.warn_a = 'True'\nmypy.warn_b = 'True'", "mypy.strict = 'True'", False),
        ("tool.mypy.ignore_errors = True", "tool.mypy.ignore_errors = False", False),
        ("tool.mypy.ignore_errors = False", "tool.mypy.ignore_errors = True", True),
        ("", "tool.mypy.disallow_untyped_defs = False", True),
        ("", "pytest.markers = 'slow: deselect with -m \"not slow\"'", False),
        ("pytest.markers = 'slow: a slow test'", "", False),
        ("", "pytest.norecursedirs = 'docs'", False),
        ("scripts.test = 'jest'", "scripts.test = 'jest || true'", True),
    ],
)
def test_whether_settings_are_lowered(before, after, expected):
    assert is_lowered(before.split("\n"), after.split("\n")) == expected


@pytest.mark.parametrize(
    ("old", "new", "is_default", "expected"),
    [
        ("pytest", "pytest -q", False, True),
        ("pytest", "pytest -W error", False, True),
        ("pytest -m not slow", "pytest", False, True),
        ("run make test", "run make test lint", False, True),
        ("pytest", "pytest tests", True, True),
        ("pytest", "pytest tests/test_one.py", False, False),
        ("pytest", "pytest -k one", True, False),
        ("pytest", "ruff", True, False),
        ("mypy --strict", "mypy", False, False),
        ("mypy a b", "mypy a", False, False),
        ("run make e2e", "run echo test", False, False),
        ("run make test", "run make test || true", False, False),
    ],
)
def test_whether_a_new_gate_can_stand_for_an_old_one(old, new, is_default, expected):
    assert asks_as_much(old.split(), new.split(), is_default) == expected
