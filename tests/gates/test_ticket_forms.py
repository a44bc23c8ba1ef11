"""Tickets as people write them: the clean result, or a message that names the cause."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.formats import LabError
from lab.gates.ticket.reader import parse_ticket, read_ticket
from lab.store.settings import parse_settings

GATE = "G1 [T2:run] `true`\n"
TABLE = "| id | check |\n|---|---|\n"


def read(text, **options):
    return parse_ticket(text.encode(), Path("t.md").absolute(), **options)


def headed(keys):
    return f"---\n{keys}\n---\n{GATE}"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (TABLE + r"| G1 | [T2:run] `a \| b` |", "a | b"),
        ("id | check\n--|--\n" + r"G1 | [T2:junit] `a \|\| b`", "a || b"),
        ("> id | check\n> --|--\n" + r"> G1 | [T2:run] `a \| b`", "a | b"),
        (r"| G1 | [T2:run] | `a \| b` |", "a | b"),
        (TABLE + "| G1 | [T2:run] `a &#124; b` |", "a | b"),
        (TABLE + "| G1 | [T2:run] `a | b` |", "a | b"),
        (TABLE + r"| G1 | [T2:run] `grep 'a\\|b'` |", r"grep 'a\|b'"),
        (r"G1 [T2:run] `grep 'a\|b'`", r"grep 'a\|b'"),
        (r"G1 | [T2:run] `grep 'a\|b'`", r"grep 'a\|b'"),
        (TABLE + r"G1 [T2:run] `grep 'a\|b'`", r"grep 'a\|b'"),
        ("G1 [T2:run] `make` prints `a` and `b`", "make"),
        ("G1 [T2:run] `make` and nothing in `out` changes", "make"),
        ("G1 [Owner: Pat] [T2:run] `make`", "make"),
        ("|G1|[T2:run]`make`|", "make"),
        ("G1 `[T2:run]` `make`", "make"),
    ],
)
def test_a_gates_command_is_the_one_that_its_reader_sees(text, command):
    ticket = read(text)
    assert (ticket.ladder[0].arguments, ticket.notes) == ((command,), ())


@pytest.mark.parametrize(
    "words", ["[Owner: Pat] Ship it", "[P1: high] `x` is gone", "[due: 10:30]", "[Language: Go]"]
)
def test_brackets_that_name_no_tier_and_no_check_are_a_goals_own(words):
    (gate,) = read(f"G1 {words}").gates
    assert (gate.check, gate.text) == ("", words)


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("[T1:pytest] `a.py` and `tests/b`, then `pytest c`", ("a.py", "tests/b", "c")),
        ("[T0:py_compile] `one` and `other` compile", ("one",)),
    ],
)
def test_joined_spans_are_let_be_where_none_is_lost(line, arguments):
    assert read(f"G1 {line}").ladder[0].arguments == arguments


@pytest.mark.parametrize(
    ("keys", "after"),
    [
        ("after: #12", ["12"]),
        ('after: "#12"', ["12"]),
        ("  after : #12", ["12"]),
        ("after: # 12", ["12"]),
        ("after: [#12, #13]", ["12", "13"]),
        ("after: [#12,#13] # both", ["12", "13"]),
        ("after: 12, 13", ["12", "13"]),
        ("after: 12 #13", ["12", "13"]),
        ("after: #12 and #13", ["12", "13"]),
        ("after:\n- #12\n# - #14\n- 13.md", ["12", "13"]),
        ("after:\n  #12", ["12"]),
        ("after: #store, ./serve.md", ["store", "serve"]),
        ("after: 12 # not #13", ["12"]),
        ("after: [a] #first", ["a"]),
        ("after: [a] #2 is dropped", ["a"]),
        ("after: 12 #first", ["12"]),
        ("after: 12 # 13", ["12"]),
        ("after: 01-store #12", ["01-store"]),
        ("after:\n  #first\n  - store #12", ["store"]),
        ("after: [`12`]", ["12"]),
        ("after: # nothing yet\n#12 was dropped", []),
        ('after: ["a, b", task-2 - Store]', ["a, b", "task-2 - Store"]),
    ],
)
def test_after_is_read_as_meant(keys, after):
    assert list(read(headed(keys)).after) == after


@pytest.mark.parametrize("key", ["files", "frozen"])
@pytest.mark.parametrize(
    ("value", "patterns"),
    [
        ("a.py, b.py,", ["a.py", "b.py"]),
        ('"a.py,b.py"', ["a.py", "b.py"]),
        ("a.py, src/**, docs/, and b.py; c", ["a.py", "src/**", "docs/", "b.py", "c"]),
        ("`a.py`, `b`", ["a.py", "b"]),
        ("|\n  a\n  b", ["a", "b"]),
        ("\n  - a.py, b.py\n  - *.md # prose", ["a.py", "b.py", "*.md"]),
        ("*.{py,pyi}", ["*.py", "*.pyi"]),
        ("[*.{py, pyi}, **/x, !./a.py]", ["*.py", "*.pyi", "**/x", "!/a.py"]),
        ("{a,b{1,2}}/x, c", ["a/x", "b1/x", "b2/x", "c"]),
        ("['src/*.{c,h}', '{{name}}/x']", ["src/*.c", "src/*.h", "{{name}}/x"]),
        ("!tests/a.py", ["!tests/a.py"]),
        ("@types/a.ts", ["@types/a.ts"]),
        (r"src\kv\*.py", ["src/kv/*.py"]),
        ('["a,b.txt", "v1.txt old.txt"]', ["a,b.txt", "v1.txt old.txt"]),
    ],
)
def test_patterns_are_read_as_meant(key, value, patterns):
    ticket = read(headed(f"{key}: {value}"))
    assert (list(getattr(ticket, key)), ticket.notes) == (patterns, ())


def test_yaml_keeps_its_aliases_and_a_title_its_issue_number():
    ticket = read(headed("title: Mend #12 # soon\nfiles: &both [a, b]\nfrozen: *both"))
    assert (ticket.title, ticket.frozen) == ("Mend #12", ("a", "b"))


@pytest.mark.parametrize(
    "above", ["", "<!-- lint:\n off -->\n", "# Serve\n", "<!-- a -->\n\n# Serve\n\n"]
)
@pytest.mark.parametrize("header", ["---\nafter: [12]\n---\n", "+++\nafter = [12]\n+++\n"])
def test_a_header_may_be_toml_and_stand_below_comments_and_titles(above, header):
    ticket, lines = read(f"{above}{header}Why.\n\n{GATE}"), above.count("\n")
    assert (ticket.after, ticket.purpose, ticket.title) == (
        ("12",),
        "Why.",
        "Serve" if "Serve" in above else "t",
    )
    assert (ticket.lines["after"], ticket.gates[0].line) == (lines + 2, lines + 6)


@pytest.mark.parametrize(
    "keys", ["\ntitle: a\n\nafter: 12\n", "\nwall: 2m\nafter: 12", "due date: May\nafter: 12"]
)
def test_empty_lines_and_keys_of_two_words_hide_no_header(keys):
    assert read(f"# Serve\n{headed(keys)}").after == ("12",)
    with pytest.raises(LabError, match="text stands above it"):
        read(f"Serve it.\n\n{headed(keys)}")


@pytest.mark.parametrize(
    "text",
    [
        "Serve\n---\nText.\n\nMore\n---\n",
        "# Serve\n\n---\n\nSteps:\n- one\n\n---\n",
        "# Serve\n---\nNote: it is `a`: b\n---\n",
        "Text.\n\n---\n\ntests: all of them pass\n\n---\n",
        "Timings.\n\nbefore: 9 s\nafter: 2 s\n",
        "# Serve\n```\n---\nafter: [12]\n---\n```\n",
        "---\n---\n---\nafter: [12]\n---\n",
        "---\ntitle: a\n---\n+++\nafter = [12]\n+++\nText.\n\n---\nafter: [12]\n---\n",
        "+++\n+++\nafter: [12]\n",
    ],
)
def test_rules_in_prose_and_all_that_stands_below_a_header_are_no_header(text):
    ticket = read(f"{text}\n{GATE}")
    assert (ticket.after, list(ticket.lines.keys() - {"title"}), len(ticket.ladder)) == ((), [], 1)


def test_other_tools_keys_are_let_be():
    names = "type date tags labels state id layout priority milestone time fixes filters subtitle"
    keys = [f"{name}: x" for name in names.split()]
    keys += ["assignee: [@pat]", "status: In Progress", "dependencies: []", "blocked_by: none"]
    ticket = read(headed("\n".join([*keys, "extra: {after: x}", "done: false"])))
    assert (ticket.lines, ticket.notes) == ({}, ())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *(
            (f"G1 [T2:run] `a`{joint}`b`", "t.md:1:1: G1 joins code spans, and `b` would not be")
            for joint in (" and ", " then ", " && ", ", ", ", And then ", " **and** ", " and\n")
        ),
        ("G1 [T1:junit] `a` and `b`", "joins code spans"),
        ("G1 [T1:go] `./a` and `./b`", "all the arguments in one code span"),
        ("G1 [T0:spell] `a`, `b`", "joins code spans"),
        ("G1 [T0:ruff] `src` and `lib`", "`lib` would not"),
        ("G1 [T0:ruff] `ruff check` and `mypy`", "`mypy` would not"),
        ("G1 [T0:ruff] `ruff check` and `ruff format --check`", "joins code spans"),
        (TABLE + r"| G1 | [T2:run] `grep 'a\|b' | wc` |", "t.md:3: `grep 'a\\|b' | wc` has both"),
        (TABLE + r"| G1 | `[T2:run]` `grep 'a\|b' | wc` |", "has both"),
        ("G1 [unit:pytest]", 'there is no tier "unit"'),
        ("G1 [TO:spell]", 'there is no tier "TO"'),
        ("G1 [R1:spell] `docs`", 'there is no tier "R1"'),
        ("G1 [run: make]", "is no marker"),
        ("Serve it.\n\n---\nafter: [12]\n---\n", "t.md:3: this reads as a header, but text"),
        (GATE + "+++\ndepends_on = [12]\n+++\n", "t.md:2: this reads as a header"),
        ("title: a\nafter: [12]\n---\n", "t.md:1: these keys are in no header"),
        ("***\nafter: [12]\n***\n", "t.md:2: these keys are in no header"),
        ("----\nafter: [12]\n----\n", "t.md:2: these keys are in no header"),
        ("# Serve\n---\nafter: [12]\n\n" + GATE, "t.md:3: these keys are in no header"),
        ("+++\na = 1\nafter: [12]\n+++\n", "t.md:3: this is not valid TOML"),
        ("+++\nafter = [12]\n", "Close it with a line of `+++`"),
        ("+++\na = 1\naftr = 1\n+++\n", 't.md:3: unknown key "aftr"'),
        ("# Serve\n---\nAfter: [12]\n---\n", 'Did you mean "after"?'),
        *((headed(f"{key}: a"), "Did you mean") for key in ("aftr", "file", "Files", "wal")),
        *(
            (headed(keys), "`sense-lab import SOURCE DIR`")
            for keys in (
                *("status: Done", "State: CLOSED", "status: Won't Do", "completed: true"),
                *("status: Done (2 May)", "run_after: 12", "depends_on_ids: [1]"),
                *("dependencies: [task-1]", "depends_on: #12", "blockedBy:\n- a", "blocks: b"),
            )
        ),
        (headed("after:\u00a0[12]\ntitle: a"), "Line 2 has a no-break space"),
        (headed("files: " + "{a,b}" * 11), "over 1,000 patterns"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(text, said):
    with pytest.raises(LabError) as refusal:
        read(text)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"```\nls\n{GATE}{GATE}```\n", "t.md:3: a gate inside a fence"),
        ("```\nG1 `[T2:run]` `true`\n```\n", "t.md:2: a gate inside a fence"),
        ("G1 [T2:run] `a`; `b`", "t.md:1: `b` is read as prose. The gate is G1 [T2:run] `a`."),
        ("Why.\nDepends on #352", "t.md:2: the text depends on #352, and `after` does not. Words"),
        (headed("after: 012-store") + "Blocked by #12, a/b#13", "depends on a/b#13, and"),
        (headed("after: #12") + "Depends on #12", None),
        (headed("files: src tests"), 't.md:2: "src tests" is read as one path'),
        (headed("issue: PROJ-12"), "t.md:2: `issue` is no web address"),
        (headed("issue: #12"), "t.md:2: `issue` is no web address"),
        (headed("issue: {id: 12}"), "t.md:2: `issue` is no web address"),
    ],
)
def test_what_may_surprise_gets_one_note(text, said):
    ticket = read(text)
    assert ([said in note for note in ticket.notes], ticket.issue) == ([True] * bool(said), None)


def test_an_empty_file_is_no_ticket(tmp_path):
    (tmp_path / "t.md").write_text(" \n")
    with pytest.raises(LabError, match=r"t\.md:1: this is empty"):
        read_ticket(tmp_path / "t.md")


def test_issue_is_a_web_address():
    address = "https://example.com/a/b/issues/12#top"
    assert read(headed(f"issue: {address}")).issue == address


def test_a_literal_reading_is_the_first_releases():
    text = "# A\n---\nafter: [12]\n---\n" + TABLE + r"| G1 | [T2:run] `a \| b` and `c` |"
    ticket = read(text, literal=True)
    assert (ticket.after, ticket.ladder[0].arguments) == ((), (r"a \| b",))
    assert read(headed("files: a, b"), literal=True).files == ("a, b",)


PIECES = ["---\n", "+++\n", "\n", " ", "after:", "files:", "issue:", "x:", "after = ", "- ", "12"]
PIECES += [*"#*!{},`@[]\"'|\\&a", "# T\n", "<!--", "-->", GATE, TABLE, "Depends on "]


@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["{}", "---\n{}\n---\n"]))
def test_any_header_is_read_or_refused_with_its_line(pieces, frame):
    try:
        ticket = read(frame.format("".join(pieces)))
    except LabError as error:
        assert str(error).startswith("t.md:")
    else:
        assert "".join((ticket.title, *ticket.after, *ticket.files)).isascii()


@pytest.mark.parametrize(
    ("value", "ladder"),
    [
        ("small, large", ("small", "large")),
        ('"small, large"', ("small", "large")),
        ("small -> large", ("small", "large")),
        ("\n  - small, small\n  - large", ("small", "small", "large")),
        ('["router,small", Large 2]', ("router,small", "Large 2")),
    ],
)
def test_commas_in_lab_yaml_part_the_models_of_a_ladder(value, ladder):
    settings = parse_settings(f"models:\n  implement: {value}\n".encode(), "lab.yaml")
    assert (settings.models, settings.root.problems) == ({"implement": ladder}, [])


def test_a_bare_comma_in_a_ladder_is_ambiguous():
    (problem,) = parse_settings(b"models:\n  implement: a,b", "lab.yaml").root.problems
    assert problem.startswith("lab.yaml:2: this could be a ladder, or a router's name")


def test_a_class_keeps_its_comma_and_a_space_that_parts_paths_gets_a_note():
    text = b"---\nfiles: src/[a,b].py, Node.js docs/ and lib/** c\n---\nDo it.\n"
    ticket = parse_ticket(text, Path("x.md").absolute())
    assert ticket.files == ("src/[a,b].py", "Node.js", "docs/", "lib/**", "c")
    assert "a space parts the paths here" in ticket.notes[0]


def test_model_takes_one_name():
    (problem,) = parse_settings(b"model: small, large", "lab.yaml").root.problems
    assert problem.startswith("lab.yaml:1: model takes one name. A ladder goes under `models`")
    assert parse_settings(b'model: "router,small"', "lab.yaml").model == "router,small"
