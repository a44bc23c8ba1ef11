"""The readers return a value or a clean refusal for any bytes."""

import json
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from lab.core.cost import quantity
from lab.core.ending import Ending, Run
from lab.core.graph import parse_graph
from lab.core.guard import Left, judge
from lab.core.plan import parse_plan
from lab.core.planset import assemble
from lab.core.record import REFUSALS, UNCHARGED, Attempt
from lab.core.redact import Redactor
from lab.core.script import parse_script
from lab.formats import LabError, plain
from tests.sets import REPO_SET, problems_in
from tests.toy import plan_files

SYNTAX = [
    *"[]{}:,-?&*!|>'\"%#\t\n\0\\ ",
    "!!",
    "<<: ",
    "---\n",
    "null",
    "&a ",
    "*a",
    "%YAML 9.9\n",
    "\\U",
    "é",
]
VERDICT = '{"phase": "author", "repo": "demo", "cycle": 1, "verdict": "DRAFT", "try": 1}'
SETTINGS = "agent: a\nagents:\n  a: {command: [x], env: {A: b}}\nmodels: {p: [m]}\nchecks: {c: x}\n"


@st.composite
def damaged(draw, text):
    """Random bytes seldom get past a reader's first line; a damaged good file does."""
    data = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        patch = draw(st.sampled_from(SYNTAX).map(str.encode) | st.binary(max_size=3))
        data = data[:at] + patch + data[at + draw(st.integers(0, 12)) :]
    return data


def any_bytes(text):
    return damaged(text) | damaged(text) | st.binary()


def refusal_of(read):
    """The problems that `read` returns or raises."""
    try:
        return read() or ()
    except LabError as error:
        return error.problems


@settings(max_examples=400)
@given(st.data(), st.sampled_from(["graph.yaml", "judge.md"]))
def test_a_plan_set_is_read_or_refused_with_a_place(data, victim):
    files = {name: text.encode() for name, text in plan_files().items()}
    files[victim] = data.draw(any_bytes(files[victim].decode()))

    def read():
        graph, problems = parse_graph(files.pop("graph.yaml"), "set/graph.yaml")
        plans = [parse_plan(text, f"set/{name}") for name, text in files.items()]
        assemble(graph, [plan for plan, _ in plans], problems + [p for _, ps in plans for p in ps])

    assert all(problem.startswith("set/") for problem in refusal_of(read))


@settings(max_examples=300)
@given(any_bytes(SETTINGS))
@example(b"agents: {a: {}}\nchecks: {c: {tier: T9}}\nsubject: 3\nmodle: m")
def test_settings_are_read_or_refused_with_a_place(data):
    problems = refusal_of(lambda: problems_in(data, "file"))
    assert all(re.match(r"file:\d+: ", problem) for problem in problems)


@settings(max_examples=200)
@given(any_bytes("- DRAFT\n- {verdict: PASS, table: why}\n- resume\n"))
def test_a_script_is_read_or_refused_with_a_place(data):
    cues = []
    problems = refusal_of(lambda: cues.extend(parse_script(data, "file")))
    assert cues or problems
    assert all(re.match(r"file:\d+: ", problem) for problem in problems)


@settings(max_examples=400)
@given(any_bytes(VERDICT))
def test_a_verdict_is_declared_or_unusable(data):
    judgment = judge(REPO_SET.plans["author"], "demo", 1, Run(Ending("exited", 0)), Left(data))
    assert (judgment.verdict, judgment.outcome) in (("DRAFT", None), (None, "unusable"))


@given(
    st.sampled_from(["cycle", "try", "step", "phase", "verdict", "outcome", "cost_usd", "format"]),
    st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists),
)
def test_a_record_with_any_value_in_it_is_read_or_refused(key, value):
    raw = json.dumps(json.loads(VERDICT) | {key: value}).encode()
    records = []
    problems = refusal_of(lambda: records.append(Attempt("file", raw)))
    is_whole = type(value) is int and value >= 1
    is_name = type(value) is str and value != ""
    is_sum = type(value) in (int, float) and 0 <= value < 1e15
    fits = {
        "cycle": is_whole,
        "try": is_whole,
        "step": value is None or (type(value) is int and value >= 0),
        "phase": is_name and "/" not in value,
        "verdict": is_name,
        "outcome": not value or value in ("refused", *REFUSALS, *UNCHARGED),
        "cost_usd": value is None or is_sum or (is_name and quantity(value) is not None),
        "format": is_whole and value == 1,
    }
    assert bool(records) == fits[key]
    assert all(problem.startswith("file: ") and key in problem for problem in problems)


@given(
    st.lists(st.sampled_from(["abcabc", "abcabcd", "ab", "c", "x", "d"]), max_size=12),
    st.integers(1, 9),
)
def test_no_secret_survives_however_the_stream_is_cut(parts, size):
    stream, redactor = "".join(parts).encode(), Redactor(["abcabc", "xabcabcd"])
    chunks = [redactor.feed(stream[at : at + size]) for at in range(0, len(stream), size)]
    result = b"".join(chunks) + redactor.finish()
    assert b"abcabc" not in result
    assert b"abcabc" in stream or result == stream


@given(st.text(st.characters(max_codepoint=0x100)))
def test_plain_text_has_no_control_character_but_tab_and_newline(text):
    assert not [c for c in plain(text) if c not in "\t\n" and (c < " " or "\x7f" <= c <= "\x9f")]
