import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.fleet.member import branch_of
from lab.fleet.scope import outside, overlap


@pytest.mark.parametrize(
    ("a", "b", "meet"),
    [
        ("a.py", "a.py", True),
        ("a.py", "b.py", False),
        ("README.md", "tests/**", False),
        ("tests/**", "tests/test_a.py", True),
        ("tests/", "tests/unit/*.py", True),
        ("my.pkg", "my.pkg/a.py", True),
        ("src/a*.py", "src/*b.py", True),
        ("src/*.py", "src/*.js", False),
        ("tests/test_get*", "tests/test_set*", False),
        ("*.md", "docs/a.md", True),
        ("*.md", "calc/add.py", False),
        ("**/conftest.py", "tests/**", True),
        ("src/[ab].py", "src/a.py", True),
        (".", "a.py", True),
    ],
)
def test_patterns_overlap_if_a_path_could_match_both(a, b, meet):
    assert overlap((a,), (b,)) == overlap((b,), (a,)) == meet


FOLDERS = st.lists(st.sampled_from(["a", "b", "*", "**", "a*"]), max_size=2)
NAMES = st.sampled_from(["x.py", "y.py", "*.py", "x.*", "*", "**", "?.py"])
PATTERNS = st.builds(lambda folders, name: "/".join([*folders, name]), FOLDERS, NAMES)
PATHS = [f"{f}{n}" for f in ("", "a/", "b/", "a/b/", "ab/a/", "a/a/b/") for n in ("x.py", "y.py")]


@given(PATTERNS, PATTERNS)
def test_tickets_that_may_change_the_same_path_always_overlap(a, b):
    if set(PATHS) - {*outside([a], PATHS), *outside([b], PATHS)}:
        assert overlap((a,), (b,))


def test_a_plain_name_is_a_path_from_the_top_and_no_files_allows_all():
    paths = ["a.py", "lib/a.py", "docs/x/y.md", "docs/keep.md"]
    assert outside(["a.py", "docs/**", "!docs/keep.md"], paths) == ["lib/a.py", "docs/keep.md"]
    assert outside([], paths) == []
    assert not overlap((), ("a.py",))


def test_in_a_subfolder_files_are_from_there_unless_they_spell_it_or_go_up():
    paths = ["pkg/a.py", "pkg/b.py", "pkg/c.md", "a.py", "c.md", "uv.lock"]
    files = ["a.py", "pkg/b.py", "*.md", "../uv.lock"]
    assert outside(files, paths, "pkg/") == ["a.py", "c.md"]


@pytest.mark.parametrize("name", ["sprint 9", "a..b", "x.lock", "end.", "é:?*[~^@{"])
def test_any_fleet_has_a_branch_name_that_git_takes(world, name):
    assert world.run("git", "check-ref-format", f"refs/heads/{branch_of(name)}").code == 0
