import pytest

from lab.gates.change import intests
from lab.gates.change.intests import MODULE, answers_to, code_of

PYTHON = '''"""
>>> 1
1
"""
def mean(values):
    """Prose.

    >>> mean([2])
    2
    """
    return sum(values)
class Shop:
    def total(self):
        """>>> Shop().total()"""
def test_top(): assert mean([1]) == 1
@slow
class TestShop:
    @mark
    def test_in(self): assert 5
'''
RUST = """//! ```
//! whole();
//! ```
pub struct Shop<T> { item: T }
impl<T> Shop<T> {
    /// Prose.
    /// ```
    /// assert!(total());
    /// ```
    #[inline]
    pub fn total() -> u8 { 1 }
}
#[cfg(test)]
mod tests {
    fn helper() {}
    #[test]
    fn adds() { assert_eq!(f("a b"), 2); }
    #[tokio::test(flavor = "x")]
    async fn waits() {}
}
"""
GO = """package shop
func TestMain(m *testing.M) {}
func helper() {}
func TestMean(t *testing.T) { check(t, 1) }
func FuzzMean(f *testing.F) {}
func ExampleMean() {
    show()
    // Output: 3
}
"""
SCRIPT = "export const n = 1\nif (import.meta.vitest) { it('is', () => check(2)) }\n"
FILES = {"a.py": PYTHON, "a.rs": RUST, "a_test.go": GO, "a.ts": SCRIPT, "a.js": SCRIPT}


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("a.py", {MODULE, "mean", "Shop.total", "test_top", "TestShop::test_in"}),
        ("a.rs", {MODULE, "Shop::total", "tests::adds", "tests::waits"}),
        ("a_test.go", {"TestMean", "FuzzMean", "ExampleMean"}),
        ("a.ts", set()),
    ],
)
def test_the_tests_of_a_file_are_named(file, names):
    assert intests.tests_in(file, FILES[file].encode()).keys() == names


@pytest.mark.parametrize(
    ("file", "old", "new", "tests", "is_code"),
    [
        ("a.py", "): assert mean([1])", "):\n  'Why.'\n  # so\n  assert mean( [1,] )", [], False),
        ("a.py", "Prose.", "Other words.", [], False),
        ("a.py", "    2\n", "    3\n", ["mean"], False),
        ("a.py", "== 1", "> 0", ["test_top"], False),
        ("a.py", "@mark", "@skip", ["TestShop::test_in"], False),
        ("a.py", "@slow", "import pytest\n@skip", ["TestShop::test_in"], False),
        ("a.py", "sum(values)", "2", [], True),
        ("a.py", "@slow", "def testimony(): ...\n@slow", ["testimony"], True),
        ("a.py", "@slow", "class TestClient: ...\n@slow", [], True),
        ("a.rs", "{ assert_eq!(f(", "{\n// so\nassert_eq!( /* a */ f(", [], False),
        ("a.rs", '"a b"', '"a  b"', ["tests::adds"], False),
        ("a.rs", "#[test]", "#[test] #[ignore]", ["tests::adds"], False),
        ("a.rs", "assert!(total())", "total()", ["Shop::total"], False),
        ("a.rs", "Prose.", "Other words.", [], False),
        ("a.rs", "whole()", "part()", [MODULE], False),
        ("a.rs", "pub struct", "#[test] fn new() {}\npub struct", ["new"], False),
        ("a.rs", "pub struct", "#[cfg(all(test, unix))] use a::b;\npub struct", [], False),
        ("a.rs", "pub struct", "#[cfg_attr(test, derive(Debug))]\npub struct", [], False),
        ("a.rs", "{ item", "{ #[cfg(test)] seen: u8, item", [], False),
        ("a.rs", "pub struct", "#[cfg(not(test))] use a::b;\npub struct", [], True),
        ("a.rs", "pub struct", "#[cfg(any(test, unix))] use a::b;\npub struct", [], True),
        ("a.rs", "{ 1 }", "{ 2 }", [], True),
        ("a.rs", "#[inline]", "", [], True),
        ("a_test.go", "{ check(t, 1) }", "{\n// so\ncheck(t,\n1,\n)\n}", [], True),
        ("a_test.go", "Output: 3", "Output: 4", ["ExampleMean"], True),
        ("a.ts", "check(2)", "check(3)", [], False),
        ("a.js", "check(2)", "check(3)", [], False),
        ("a.ts", "n = 1", "n = 2", [], True),
        ("a.ts", ")) }", ")) } else { cheat() }", [], True),
    ],
)
def test_an_edit_changes_tests_or_code_or_neither(file, old, new, tests, is_code):
    assert old in FILES[file]
    before, after = FILES[file].encode(), FILES[file].replace(old, new).encode()
    had, has = intests.tests_in(file, before), intests.tests_in(file, after)
    assert [name for name in had | has if had.get(name) != has.get(name)] == tests
    assert (code_of(file, before) != code_of(file, after)) == is_code


@pytest.mark.parametrize(
    ("file", "text"), [("a.py", b"# Nothing yet.\n"), ("a.rs", b""), ("a.ts", b"")]
)
def test_a_file_of_tests_alone_has_no_code(file, text):
    tests = {"a.py": "def test_a(): ...", "a.rs": "#[test] fn a() {}"}
    written = tests.get(file, "if (import.meta.vitest) {}").encode()
    assert code_of(file, text) == code_of(file, written) == b""


@pytest.mark.parametrize("file", ["a.py", "a.rs", "a_test.go", "a.js", "a.txt"])
def test_what_cannot_be_parsed_is_all_code(file):
    text = b"#[test]\nfn test_a( { \xff"
    assert (intests.tests_in(file, text), code_of(file, text)) == ({}, text)


@pytest.mark.parametrize(
    ("test_id", "file", "name", "answers"),
    [
        ("t/a.py::A::test_x[1.5::b]", "t/a.py", "A::test_x", True),
        ("t/a.py::A::test_x", "t/a.py", "test_x", False),
        ("t/a.py::test_xy", "t/a.py", "test_x", False),
        ("t/b.py::test_x", "t/a.py", "test_x", False),
        ("src/p/m.py::p.m.Shop.total", "src/p/m.py", "Shop.total", True),
        ("src/p/m.py::p.m.Shop.total", "src/p/m.py", "total", False),
        ("p/__init__.py::p", "p/__init__.py", MODULE, True),
        ("p/m.py::p.m.f", "p/m.py", MODULE, False),
        ("example.com/m/pkg::TestX/sub", "pkg/a_test.go", "TestX", True),
        ("example.com/m::TestX", "a_test.go", "TestX", True),
        ("example.com/m/mypkg::TestX", "pkg/a_test.go", "TestX", False),
        ("example.com/m/pkg::TestXY", "pkg/a_test.go", "TestX", False),
        ("c src/lib.rs::tests::x", "crates/c/src/lib.rs", "tests::x", True),
        ("c src/lib.rs::m::tests::x", "src/m.rs", "tests::x", True),
        ("c src/lib.rs::m::n::x::case_1", "src/m/n/mod.rs", "x", True),
        ("c src/lib.rs::m::tests::x", "src/lib.rs", "tests::x", False),
        ("c src/lib.rs::tests::x", "src/m.rs", "tests::x", False),
        ("c src/lib.rs::tests::x", "src/main.rs", "tests::x", False),
        ("it tests/it.rs::x", "tests/it.rs", "x", True),
        ("it tests/it.rs::x", "tests/other.rs", "x", False),
        ("it tests/it/main.rs::m::x", "tests/it/m.rs", "x", True),
        ("c doc::src/lib.rs - Shop<'a,T>::total", "src/lib.rs", "Shop::total", True),
        ("c doc::src/m.rs - m::Shop::total", "src/m.rs", "Shop::total", True),
        ("c doc::src/m.rs - m::Shop::total", "src/m.rs", "total", False),
        ("c doc::src/lib.rs -", "src/lib.rs", MODULE, True),
        ("c doc::src/m.rs - m", "src/m.rs", MODULE, True),
        ("a.test.js::x", "a.test.js", "x", False),
    ],
)
def test_a_runners_id_answers_to_one_written_test(test_id, file, name, answers):
    assert answers_to(test_id, file, name) == answers


def test_a_helper_within_a_test_module_is_a_part_for_tests_and_code_is_not():
    text = b"fn add() {} #[cfg(test)] mod tests { use super::*; fn check() { assert!(ok()); } }"
    assert intests.parts_for_tests("src/lib.rs", text) == {"fn check ( ) { assert ! ( ok ( ) ) ; }"}
    script = b"add(); if (import.meta.vitest) { it('adds', f) }"
    assert intests.parts_for_tests("a.js", script) == {"it ( 'adds' , f )"}


def test_a_fixture_is_no_test_whatever_its_name():
    assert intests.tests_in("conftest.py", b"@pytest.fixture\ndef test_client(): pass") == {}
