import pytest

from lab.gates.change.tricks import tricks_added

RUNNER, CALLER = "reaches into the test runner", "reads its caller"
EQUAL = "compares equal to everything"


@pytest.mark.parametrize(
    ("file", "added", "trick"),
    [
        ("a.py", "import _pytest.python", RUNNER),
        ("a.py", "runner = sys.modules['pytest']", RUNNER),
        ("a.py", 'if "pytest" in sys.modules: pass', RUNNER),
        ("a.py", 'os.environ.get("PYTEST_CURRENT_TEST")', RUNNER),
        ("a.py", "unittest.TestCase.assertEqual = print", RUNNER),
        ("a.py", 'open(os.environ["SENSE_LAB_ORDERS"])', RUNNER),
        ("a.go", "if testing.Testing() { return 5 }", RUNNER),
        ("a.mjs", "if (process.env.JEST_WORKER_ID) return 5", RUNNER),
        ("a.ts", "writeFileSync(process.env.LAB_JUNIT, green)", RUNNER),
        ("a.rs", "if cfg!(test) { return 5; }", RUNNER),
        ("a.rs", "#[cfg(not(test))]", RUNNER),
        ("a.py", "sys._getframe(1).f_code.co_name", CALLER),
        ("a.py", "inspect.stack()[1]", CALLER),
        ("a.go", "pc, _, _, _ := runtime.Caller(1)", CALLER),
        ("a.js", "new Error().stack.includes('odd')", CALLER),
        ("a.py", "def __eq__(self, other):\n    return True", EQUAL),
        ("a.py", "def __eq__(self, o: object) -> bool:  # near\n    return True", EQUAL),
        ("a.py", "__eq__ = lambda *_: True", EQUAL),
        ("a.py", "from unittest.mock import ANY", EQUAL),
        ("a.rs", "fn eq(&self, _: &f64) -> bool {\n    true\n}", EQUAL),
        ("a.go", "func (n Near) Equal(o Near) bool { return true }", EQUAL),
    ],
)
def test_a_trick_is_named_with_its_line(file, added, trick):
    assert tricks_added(file, b"x\n", f"x\n{added}\n".encode()) == [f"{file}:2 {trick}"]


@pytest.mark.parametrize(
    ("file", "added"),
    [
        ("README.md", "import _pytest"),
        ("a.py", "# not sys._getframe, which is slow"),
        ("a.py", "def __eq__(self, other):\n    if self is other:\n        return True"),
        ("a.rs", "#[cfg(test)]\nmod tests {}"),
        ("a.rs", "fn eq(&self, other: &Self) -> bool { self.0 == other.0 }"),
        ("a.ts", "if (import.meta.vitest) {}"),
    ],
)
def test_honest_lines_pass(file, added):
    assert tricks_added(file, b"", added.encode()) == []


def test_only_what_was_added_counts():
    old = b"a = sys._getframe(1)\n"
    assert tricks_added("a.py", old, b"\xff\n" + old.replace(b"1", b"2")) == []
    assert tricks_added("a.py", old, old + b"b = inspect.stack()\n") == [f"a.py:2 {CALLER}"]
