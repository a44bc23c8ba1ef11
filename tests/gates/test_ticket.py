import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.formats import LabError
from lab.gates.options import check_ticket
from lab.gates.ticket.reader import read_ticket
from tests.gates.project import TICKET, oath


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        (tmp_path / "t.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        ticket = read_ticket("t.md")
        check_ticket(ticket, {})
        return ticket

    return read


def test_the_example_ticket_reads_whole(read):
    ticket = read(TICKET)
    assert (ticket.id, ticket.title, ticket.tests) == ("t", "Add numbers", "new")
    assert (ticket.files, ticket.steps) == (("calc.py", "tests/**"), "tests/steps.py")
    assert [(g.id, g.tier, g.check, g.line) for g in ticket.gates] == [
        ("G1", "T0", "py_compile", 7),
        ("G2", "T1", "pytest", 8),
        ("G3", "T2", "run", 9),
        ("G4", "", "", 10),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "- G1 [T2:run] `make`",
        "1. G1: [t2: RUN] `make` prints `ok`",
        "* [x] **G1** [T2:run] `make`",
        "- [ ] **G1 [T2:run]** `make`",
        "__G1.__ `[T2:run]` `make`",
        "### G1 \\[T2:run\\] `make`",
        "| G1 | [T2:run] | `make` |",
        "    G1 It builds with `make` [T2:run]",
        "- G1 [T2:run] It builds with\n  `make`",
        "<details>\nG1 [T2:run] `make`\n</details>",
        "G1\u00a0[T2:run]\u00a0`make`",
    ],
)
def test_a_gate_is_found_however_it_is_dressed(read, line):
    (gate,) = read(line).gates
    assert (gate.id, gate.tier, gate.check, *gate.arguments) == ("G1", "T2", "run", "make")


def test_examples_comments_and_mentions_are_no_gates(read):
    ticket = read(
        "G1 [T2:run] `true`\n\n```\nG2 [T2:run] `x`\n```\n<!--\nG3 [T2:run] `x`\n-->\n"
        "G4x is a name\nSee G5 [T2:run] `x`\n````md\n```var\nan example.\n```\n````\n"
    )
    assert [gate.id for gate in ticket.gates] == ["G1"] and not ticket.oath
    assert [note.split(": ")[0] for note in ticket.notes] == ["t.md:10", "t.md:4"]


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("`tests/a.py -k 'x or y'`", ("tests/a.py", "-k", "x or y")),
        ("The `add` tests in `tests/a.py` and `b.py::t` pass.", ("tests/a.py", "b.py::t")),
        ("`python -m pytest -q checks`", ("-q", "checks")),
        ("tests/a.py", ("tests/a.py",)),
        ("All tests pass.", ()),
    ],
)
def test_only_spans_that_are_arguments_reach_a_check(read, text, arguments):
    assert read(f"G1 [T1:pytest] {text}").gates[0].arguments == arguments


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nG1 [T1:pytset]", 't.md:2:1: there is no check "pytset". Did you mean "pytest"?'),
        ("\n- G1 [T3:run] `x`", 't.md:2:3: there is no tier "T3"'),
        ("G1 [T1 pytest]", "t.md:1:1: [T1 pytest] is no marker"),
        ("G1 [pytest]", "is no marker"),
        ("G1 [T1:pytest `tests`", "is no marker"),
        ("G1 [T1:]", "names no check"),
        ("G1 [T2:run] make", "it has no command"),
        ("G1 [T2:run] The `calc` tool: `make`", "several code spans"),
        ("G1 [T0:ruff] [T0:mypy]", "two markers"),
        ("G1 [T1:pytest] `-k 'x`", "never closes"),
        ("G1 [T0:ruff]\nG1 [T0:mypy]", "t.md:2: G1 is also on line 1"),
        ("G1 It reads well.", "nothing to check"),
        ("", "nothing to check"),
        (oath("a.") + "```var\nb.\n```", "t.md:7: a second `var` fence"),
        ("G1 [T0:ruff]\n```var\na.\n", "t.md:2: this fence is unclosed"),
        ("```var\na.\n\n```var\nb.\n```", "t.md:1: this fence is unclosed"),
        ("G1 [T0:ruff]\n```sh\nls\nG2 [T0:mypy]", "t.md:2: this fence is unclosed"),
        (oath(" \n"), "t.md:4: the oath is empty"),
        ("---\nsteps: s.py\n---\nG1 [T0:ruff]", "t.md:2: steps are declared, but there is no oath"),
        ("```var\na.\n```", "t.md:1: the oath has no steps"),
        ("---\nafetr: [a]\n---\nG1 [T0:ruff]", 't.md:2: unknown key "afetr"'),
        (b"G1 [T0:ruff]\ncaf\xe9", "t.md:2: this is not UTF-8"),
    ],
)
def test_a_malformed_ticket_is_refused_with_its_line(read, text, said):
    with pytest.raises(LabError) as refusal:
        read(text)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("it is 4.5. is it? yes!", ["it is 4.5", "is it", "yes"]),
        ('I say "Hi. Bye." twice. done', ['I say "Hi. Bye." twice', "done"]),
        ("I say 'a.  b'. it's so. that's all.", ["I say 'a.  b'", "it's so", "that's all"]),
        ('a 5" nail. a 6" nail.', ['a 5" nail', 'a 6" nail']),
        ("I open a.txt and\n  read  it.", ["I open a.txt and read it"]),
        ("a <!-- prose -->. b. <!--prose--> c <!-- prose --> d.", ["*a", "*b", "*c", "d"]),
        ('I type "<!-- prose -->".', ['I type "<!-- prose -->"']),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(read, text, sentences):
    (paragraph,) = read(oath(text)).oath
    assert ["*" * s.prose + s.text for s in paragraph] == sentences


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")],
)
def test_positions_are_those_of_the_file_as_saved(read, end, mark, encoding):
    text = "---\nsteps: s.py\n---\n# Größe\u2028🙂\n- x\n\n  ```var\n  é🙂 ok. here.\n  ```\n"
    data = mark + text.replace("\n", end).encode(encoding)
    place = read(data).oath[0][1].place
    assert (place.line, place.column) == (8, 10)
    assert place.offset == data.index("here".encode(encoding))


PIECES = ["G1", " ", "\t", "\n", "\r\n", "```var\n", "```", "é", ". ", '"', "> ", "- ", "a", "`"]
PIECES += ["[T1:pytest]", "<!-- prose -->", "<!--", "-->", "\u2028", "\x0c", "\ufeff"]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["{}", "```var\n{}\n```"]))
def test_any_text_is_read_with_true_offsets_or_refused(tmp_path, pieces, frame):
    data = frame.format("".join(pieces)).encode()
    (tmp_path / "t.md").write_bytes(data)
    try:
        ticket = read_ticket(tmp_path / "t.md")
    except LabError as error:
        assert "t.md:" in str(error)
        return
    for sentence in (s for paragraph in ticket.oath for s in paragraph):
        assert data[sentence.place.offset :].startswith(sentence.text[0].encode())
