"""Each answer is read as exactly the places beside it. `a` and `b` stand for two files."""

import pytest

from lab.bench.scoring.citations import find_citations
from lab.bench.scoring.paths import Paths

ODD = ["1. notes.md", "Part - 2 of 3.md", "L1/x.md"]
NUMBERED = ["2024/x.py", "01-intro.py"]
PLAIN = ["src/a.py", "src/b.py", "Makefile", "bin/build", "my docs/read me.md"]
PATHS = Paths(PLAIN + ODD + NUMBERED)


def read(answer):
    cited = dict.fromkeys(citation.at for citation in find_citations(answer, PATHS))
    return " ".join(cited).replace("src/", "").replace(".py:", "")


@pytest.mark.parametrize(
    "answer",
    [
        *("a.py:12, :31", "`a.py:12`, `:31`", "`a.py:12` and again at `:31`", "a.py:12,:31"),
        *("a.py:12 and 31", "a.py:12 & 31", "a.py:12, and 31.", "`a.py:12`, `31`", "a.py:12; :31"),
        *("a.py:12 and 31 both call it", "a.py:12 and 31 call it", "see a.py:12 and 31 for more"),
        *("a.py:12/31", "a.py:12/:31", "`a.py:12`/`31`", "a.py:12 / 31", "a.py:12:5, :31:9"),
        *("a.py line 12 and line 31", "a.py, lines 12 and 31", "a.py at lines 12, 31 in `run`"),
        *("a.py: lines 12 and 31 need changes", "In `a.py`, line 12 calls it, as does line 31."),
        *("lines 12 and 31 of a.py", "line 12 and line 31 in `src/a.py`", "L12, L31 in a.py"),
        *("a.py L12, L31", "a.py (L12/L31)", "a.py#L12 and #L31", "a.py:L12, L31", "a.py:12 (L31)"),
        *("a.py: 12, 31", "**a.py:** 12, 31", "a.py \u2014 12, 31", "a.py (12, 31)"),
        *("a.py: `f` (:12) and `g` (line 31)", "a.py: [12, 31]", "a.py ln 12, line #31"),
        *('File "src/a.py", line 12, in f\n  f()\nFile "src/a.py", line 31', "a.py:12 -> :31"),
        *("a.py:12 calls `response.json()` and\nso does line 31", "a.py:12, in Node.js, and :31"),
        *("a.py:12, and line 31 of the same file", "a.py:12 calls `Core.load` (line 31)"),
        *("[line 12](src/a.py#L12), [L31](src/a.py#L31)", "a.py:12 (see b.py), and :31"),
        *("a.py:12 (`f`), 31 (`g`)", "a.py:12 (also 31)", "a.py line 12 and again at 31."),
        *("a.py:[12, 31]", "a.py:{12,31}", '{"a.py": [12, 31]}', "a.py:~12;31", "a.py:12:5-9, :31"),
        "a.py:12 defines it, and\n`Core.load` (line 31) calls it",
        "a.py\n----\n\nLine 12: x\n\nLine 31: y",
        "### a.py\nTwo places matter.\n\n- 12: x\n- 31: y",
        "- file: a.py\n  lines:\n    - 12\n    - 31",
        "a.py\n  12  f()\n  31\tf()",
        "file,line,calls\na.py,12,7\na.py,31,8",
        "File    Line\n----    ----\na.py    12\na.py\t31",
        "| Module | Line of call |\n|-|-|\n| a.py | 12 |\n| a.py | 31 |",
        "### `src/a.py`\n- Line 12: x\n- Line 31: y",
        "## 1. src/a.py (2 places)\n\nTwo calls.\n\n### Reads\n1. L12 x\n\n### Writes\n2. L31 y",
        "### a.py\n- Line 12: as in b.py\n- Line 31: y",
        "### a.py\nLine 12: as in b.py\nLine 31: y",
        "**src/a.py**\n\nIt has two.\n\n* **Line 12**: x\n* **Line 31**: y",
        "File: `src/a.py`\nLines: 12, 31",
        "- **File:** `src/a.py`\n- **Lines:** 12, 31",
        "src/a.py:\n- 12: x\n- 31 \u2014 y\n- 3 more in tests",
        "- src/a.py\n  - 12\n  - `31` (a retry)",
        "- src/a.py\n\t- `:12` x\n\t- :31 y",
        "src/a.py\n12:    f()\n31:    f()",
        "### a.py\n```python\n# once\n12: f()\n\n31: f()\n```",
        "```markdown\n### a.py\n- line 12\n- line 31\n### Notes\n- line 50\n```",
        "The calls in `a.py` are:\n\n1. `f` (line 12)\n2. `g` (line 31)",
        "- a.py:12 first\n- again at `:31`",
        "| File | Line |\n|---|---|\n| `a.py` | 12 |\n| `a.py` | 31 |",
        "| # | Line(s) | Calls | Path |\n|:-|-:|-|-|\n| 1 | 12, 31 | 7 | a.py |",
        "File | Lines | Why\n--- | --- | ---\na.py | 12 (x)<br>31 (y) | like b.py",
        "| File | Line | Why |\n|---|---|---|\n| a.py | L12 | like b.py |\n| | L31 | 2 calls |",
        '| Where | Line no. |\n|---|---|\n| a.py | 12 |\n| " | 31 |',
        "| File | Line |\n|---|---|\n| a.py | 12 |\n| (same) | 31 |\n| **Total** | 2 |",
        "| File | Lines | Line |\n|---|---|---|\n| a.py | 600 | 12 / 31 |",
        "### a.py\n| Line | Why |\n|---|---|\n| 12 | like b.py |\n| 31 | y |",
        "│ File │ Line │\n├──┼──┤\n│ a.py │ 12 31 │",
        '[{"line": 12, "why": "as b.py", "file": "a.py"}, {"file": "a.py", "line": "31"}]',
        '{\n  "path": "a.py",\n  "lines": [\n    12,\n    31\n  ],\n  "count": 2\n}',
        "- file: a.py\n  line: 12\n- file: a.py\n  line: 31",
    ],
)
def test_two_lines_of_one_file(answer):
    assert read(answer) == "a12 a31"


@pytest.mark.parametrize(
    "answer",
    [
        *("a.py:12/b.py:31", "src/a.py:12/src/b.py:31", "`a.py:12`/`b.py:31`", "a.py#L12/b.py#L31"),
        *("a.py line 12 and line 31 of b.py", "line 12 of a.py and line 31 of b.py"),
        *("1) a.py:12, 2) b.py:31", "1. a.py:12, 2. b.py:31", "a.py:12 (as in b.py), b.py:31"),
        *("a.py:12, then in b.py at :31", "line 12 (a.py), line 31 (b.py)", "a.py:12 [L31](b.py)"),
        "## a.py\n- line 12\n## b.py\n- line 31",
        "**a.py**\n- line 12\n\n`b.py`\n- line 31",
        "- a.py\n  - line 12\n- b.py\n  - line 31",
        "## b.py\n- a.py\n  - line 12\n- line 31",
        "| File | Line |\n|-|-|\n| a.py | 12 |\n\n| Line | File |\n|-|-|\n| 31 | b.py |",
    ],
)
def test_a_line_of_each_of_two_files(answer):
    assert read(answer) == "a12 b31"


@pytest.mark.parametrize(
    "rest",
    [
        *(" and 31 callers", " and 31 other places", ", 31 call sites", " and 31 more", ", 31%"),
        *(" and 31 in total", ", 1 caller", " and 31 direct callers", ", 31 ms", " and 31+ tests"),
        *(", 3.11", " and 10:30", ", 2024-01-05", ", 1,000 rows", " - 40-char hash", " (31)"),
        *(
            ", column 31",
            ":31",
            " has x[:31], y[1:31] and z[a, :31]",
            " cuts `[:31]`",
            " (31 lines)",
        ),
        *(
            " listens on :8080",
            " uses port `:8080`",
            ' calls Serve(":8080")',
            " and localhost:8080",
        ),
        *(" warms the L2 cache", " since v1.31, at 10:31, by 3:1", " (step 31, issue #31)"),
        *(" is a 31-line function", " sets timeout:31", ' gives {"n":31}', " in the pipeline 31"),
        *(" wrote line 31 of the log", " (total lines: 31)", "; b.py: 31 callers", "; b.py (31)"),
        *("; b.py has 31 lines", "; b.py - 31 tests", "; see https://x.test/b.py#L31 and L40"),
        *(" and 2 of its callers", " and 31 `load` calls", " and 20 children", " and 20 or so"),
        *(", 64 KB each", ", 50 % of calls", ", 3/4 of them", " (`f`), 31 callers", ":5-31"),
        *("; b.py: 2024-01-05", "; b.py [31]", ' has "ports": [31, 44]', '; {"b.py": 31}'),
        "\n\n### b.py\nIt returns:\n- 200: fine\n\nTotal lines:\n- 31",
        "\n\nfile,count\nb.py,31",
        "\n\nThe parser stopped at line 31.",
        "\n31. Next step\n- 31: not a line",
        "\n\n| File | Callers | Lines changed |\n|---|---|---|\n| b.py | 31 | 40 |",
        "\n\n| File | Line count |\n|---|---|\n| b.py | 31 |",
        "\n\n### b.py\n1. first\n2. second\n- 31 callers\n- 404 \u2192 NotFound\n- 10:30 deploy",
    ],
)
def test_no_other_number_is_a_line(rest):
    assert read(f"a.py:12{rest}") == "a12"


@pytest.mark.parametrize(
    "answer",
    [
        "### a.py\n- line 12\n\n### Notes\n- line 31",
        "### a.py\n- line 12\n\n## Summary\nSee line 31.",
        "**a.py**\n- line 12\n\n**Notes**\n- line 31",
        "**a.py**\n- line 12\n\n---\n- line 31",
        "In a.py, look at:\n- line 12\n\nElsewhere:\n- line 31",
        "- a.py\n  - line 12\n- The rest\n  - line 31",
        "- a.py:12\n- `OtherClass` (:31)",
        "a.py:12\nCore.load (line 31)",
        "It joins a.py:12 and b.py:\n- line 31",
        "| File | Line |\n|-|-|\n| a.py | 12 |\n| unknown | 31 |",
    ],
)
def test_a_files_scope_ends(answer):
    assert read(answer) == "a12"


@pytest.mark.parametrize(
    ("answer", "places"),
    [
        ("`a.py:12`\u2013`:14`, lines 20 to 22, L30-L33", "a12-14 a20-22 a30-33"),
        ("### a.py\n- line 12\n### gone.py\n- line 31", "a12 gone31"),
        ("a.py:12, and notes.txt line 31", "a12 notes.txt:31"),
        ("Makefile line 3, bin/build line 4", "Makefile:3 bin/build:4"),
        ("### my docs/read me.md\n- line 3", "my docs/read me.md:3"),
        ("| File | Line |\n|-|-|\n| a.py | b.py (line 31) |", "b31"),
        *((f"{path}:3", f"{path}:3") for path in ODD),
        ("a.py:12 starts the build, at line 31", "a12 a31"),
    ],
)
def test_ranges_and_odd_files(answer, places):
    assert read(answer) == places


@pytest.mark.parametrize("path", NUMBERED)
@pytest.mark.parametrize("joint", [",", ", ", "/", " - ", " to ", " (", " at ", ", see: ", "\n- "])
def test_a_path_may_start_with_a_number(path, joint):
    assert read(f"a.py:5{joint}{path}:12") == f"a5 {path.removesuffix('.py')}12"
