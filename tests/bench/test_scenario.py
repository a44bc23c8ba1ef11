import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lab.bench.scenario import GoldRow, Scenario, ScenarioStep, as_yaml, parse_scenario
from lab.formats import LabError


def parsed(text, strict=False):
    return parse_scenario(text.encode(), "s.yaml", ("gold",), strict)


def test_a_scenario_may_name_its_repository_its_commit_and_spans():
    found = parsed("repo: ../x\ncommit: 0123456\ngold: [{at: 'a.py:12', span: 10-40}, 'a.py:50']")
    assert (found.repo, found.commit) == ("../x", "0123456")
    assert [row.span for row in found.gold] == [(10, 40), None]


def test_two_rows_of_one_definition_weigh_once():
    found = parsed("gold: [{at: 'a.py:12', span: 10-40}, {at: 'a.py:13', span: 10 \u2013 40}]")
    assert [row.at for row in found.gold] == ["a.py:12"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repo: {name: x}\ngold: ['a.py:12']", "s.yaml:1: repo must be one value"),
        ("commit: [a, b]\ngold: ['a.py:12']", "s.yaml:1: commit must be one value"),
        ("gold: [{at: 'a.py:12', span: the loop}]", '"the loop" is not a range of lines'),
        ("gold: [{at: 'a.py:12', span: [10, 40]}]", "span must be one value"),
        ("gold: [{at: 'a.py:12', span: 20-40}]", "20-40 does not hold the row's line, 12"),
    ],
)
def test_a_value_of_another_shape_is_a_note_unless_the_reader_is_strict(text, message):
    found = parsed(text)
    assert (found.repo, found.commit, found.gold[0].span) == ("", "", None)
    with pytest.raises(LabError, match=message):
        parsed(text, strict=True)


def test_a_range_is_no_row():
    with pytest.raises(LabError, match="is not a path and one line"):
        parsed("gold: [{at: 'a.py:10-40'}]")


@given(st.text(st.characters(exclude_characters="\0")))
@example('a\u2028 b \u2029\x85 \x7f\x1b\r\n\t\ufeff\uffff\udc80 \U0001f600 \\" # ---\n... c')
@example("[ {" * 70 + "\\[[")
def test_any_text_is_written_so_that_it_reads_back(text):
    text = f"<{text}>"
    row = GoldRow("é.py", 12, text, span=(10, 40))
    scenario = Scenario(text, text, text, (ScenarioStep(text, text),), (row,), text, text)
    back = parse_scenario(as_yaml(scenario).encode(), "s.yaml", strict=True)
    assert (back.name, back.anchor, back.description, back.repo, back.commit) == (text,) * 5
    assert back.steps[0][:2] == (text, text)
    assert back.gold[0]._replace(where="") == row
