import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import find_citations
from lab.bench.scoring.paths import Paths
from lab.bench.scoring.score import score

FILES = [
    *("src/a.py", "src/data.py", "src/util.py", "lib/util.py", "top.py", "src/top.py"),
    *("my docs/read me.py", "me.py", "app/[id]/(shop)/page.tsx", "pkg/__init__.py"),
    *("src/my_file.py", "Makefile", "src/café.py"),
]
PATHS = Paths(FILES)


def scored(answer, *gold):
    rows = [GoldRow(at.rpartition(":")[0], int(at.rpartition(":")[2])) for at in gold]
    return score(find_citations(answer, PATHS, ["/work dir/demo"]), rows)


@pytest.mark.parametrize(
    "answer",
    [
        *("src/a.py:12", "src/a.py:5,12", "src/a.py:5, 12", "src/a.py:5, 12 and more"),
        *("src/a.py:3-12", "src/a.py:12-21", "src/a.py:10\u201314", "src/a.py:1,10-13"),
        *("src/a.py#L12", "src/a.py#L10-L13", "src/a.py (line 12)", "src/a.py (Lines 5 and 12)"),
        *("src/a.py (lines 10-13)", "a.py:12", "./src/a.py:12", ".../a.py:12", "src\\a.py:12"),
        *("/work dir/demo/src/a.py:12", "file:///work dir/demo/src/a.py#L12"),
        "/tmp/x/sense-lab-0123456789abcdef/checkout/src/a.py:12",
        *("`src/a.py:12`", "**src/a.py:12**", "_src/a.py:12_", "`src/a.py`:12", "src/a.py:**12**"),
        *("**`src/a.py`** (line 12)", "[here](src/a.py#L12)", "[src/a.py:12](http://x.test/y)"),
        *("[a.py](src/a.py):12", "| src/a.py:12 | x |", "See src/a.py:12.", '{"at":"src/a.py:12"}'),
        *("src/a.py:12:7", "src/a.py:12:    call(x)", "src/a.py:12 - 3 calls", "-src/a.py:12"),
        *("src/data.py:1,src/a.py:12", "\x1b[35msrc/a.py\x1b[0m:12", "(src/a.py:12)"),
        *('{"result": "Found\\nsrc/a.py:12\\nthat is all"}', "src/a.py:12\\\nnext"),
    ],
)
def test_a_row_is_cited_in_any_form(answer):
    assert scored(answer, "src/a.py:12").hits == ("src/a.py:12",)


@pytest.mark.parametrize(
    "answer",
    [
        *("src/a.py", "src/a.py:120", "src/a.py:112", "src/a.py:1", "src/a.py:11", "src/a.py#L120"),
        *("src/a.py:2-12", "src/a.py:12-22", "src/a.py#L1-L400", "src/a.py (lines 12-99)"),
        *("src/a.py:12 - 99", "src/a.py:13-12", "src/a.py:5:12", "src/a.py:12th", "src/a.py\n:12"),
        *("src/data.py:12", "other/src/a.py:12", "xsrc/a.py:12", "src/a.pyi:12", "./a.py:12"),
        *("/elsewhere/src/a.py:12", "/old/work dir/demo/src/a.py:12", "../src/a.py:12"),
        *("src/a.py:5, 12 files in all", "src/a.py has 12 lines", "src/a.py (line 120)"),
    ],
)
def test_a_near_miss_earns_nothing(answer):
    assert scored(answer, "src/a.py:12").cited == 0


@pytest.mark.parametrize(
    ("answer", "row"),
    [
        ("it is in my docs/read me.py:3", "my docs/read me.py:3"),
        ("[x](my%20docs/read%20me.py#L3)", "my docs/read me.py:3"),
        ("`read me.py:3`", "my docs/read me.py:3"),
        ("(app/[id]/(shop)/page.tsx:3)", "app/[id]/(shop)/page.tsx:3"),
        ("__init__.py:3", "pkg/__init__.py:3"),
        ("src/my\\_file.py:3", "src/my_file.py:3"),
        ("Makefile:3", "Makefile:3"),
        ("café.py:3", "src/café.py:3"),
        ("top.py:3", "top.py:3"),
    ],
)
def test_an_awkward_path_names_its_file_and_no_other(answer, row):
    assert scored(answer, *(f"{path}:3" for path in FILES)).hits == (row,)


def test_a_short_path_that_fits_two_files_cites_neither():
    found = scored("util.py:3", "src/util.py:3", "lib/util.py:3")
    assert (found.cited, found.places) == (0, 1)


def test_places_counts_each_line_once_whether_or_not_it_is_right():
    answer = "src/a.py:12 a.py:12 src/a.py:20-22 gone.py:4 src/data.py:1-500"
    assert scored(answer, "src/a.py:12").places == 6


def test_times_ports_and_ratios_are_not_places():
    answer = "At 10:30, http://example.test:8080 gave 3:1, e.g. me@example.com:22. Note:4"
    answer += " (see https://example.test:443/en/a.html#L3)"
    assert scored(answer, "src/a.py:1").places == 0


@given(st.lists(st.sampled_from([*FILES, *":#L,-( )`*\n/_.", "12", "7", "line "])).map("".join))
def test_no_answer_cites_more_rows_than_places(answer):
    found = scored(answer, *(f"{path}:{line}" for path in FILES for line in (7, 12)))
    assert found.cited <= found.places


@pytest.mark.parametrize(
    ("prompt", "named"),
    [
        ("Look at src/a.py.", ["src/a.py"]),
        ("Start from `a.py`", ["src/a.py"]),
        ("Start from /some/where/src/a.py:3", ["src/a.py"]),
        ("Read _a.py_ and src/util.py", ["src/a.py", "src/util.py"]),
        ("Read data.py, a.pyi, lib/util.py and any util.py", []),
    ],
)
def test_a_prompt_names_a_file_by_its_path_or_its_own_ending(prompt, named):
    assert PATHS.named_in(prompt, ["src/a.py", "src/util.py"]) == named


def test_a_name_that_only_gold_files_share_names_them_all():
    gold = ["lib/util.py", "src/util.py"]
    assert PATHS.named_in("Read each util.py", gold) == gold
