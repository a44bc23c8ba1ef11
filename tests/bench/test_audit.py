import pytest

from lab.bench.phases import audit
from lab.bench.scenario import load_scenario
from lab.formats import LabError
from lab.git.pin import Pin
from tests.bench.rig import GOLD, LAYERED, QUESTION, scenario


@pytest.fixture
def read(tmp_path):
    def reader(text):
        (tmp_path / "s.yaml").write_text(text)
        return load_scenario(tmp_path / "s.yaml", "s.yaml")

    return reader


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just words", "s.yaml:1: the scenario must hold keys"),
        ("anchor: a\nsteps: []\ngold: []", "s.yaml:2: there are no steps"),
        ("anchor: a\nsteps:\n- {name: x}\ngold: []", 's.yaml:3: a step has no "prompt"'),
        ("anchor: a\nsteps: [{prompt: ' '}]\ngold: []", 's.yaml:2: "prompt" is empty'),
        ("anchor: a\nsteps: [{prompt: p}]\ngold:\n- at: a.py:1-3", "s.yaml:4: .* one line"),
        ("anchor: a\nsteps: [{prompt: p}]\ngold:\n- at: a.py:0", "s.yaml:4: .* from 1"),
        ("anchor: a\nsteps: [{prompt: p}]\ngold:\n- why: w", 's.yaml:4: a gold row has no "at"'),
    ],
)
def test_a_malformed_scenario_is_refused_with_its_line(read, text, message):
    with pytest.raises(LabError, match=message):
        read(text)


def test_every_row_that_is_no_line_and_every_named_file_is_reported(world, read):
    pin = Pin(world.repository(LAYERED | {"open.py": "a\nb", "logo.png": b"\0\n\n"}), "HEAD")
    assert audit.faults(read(scenario([*GOLD, "./open.py:2"])), pin, "a hint") == []
    wrong = ["open.py:3", "leaf1.py:1", "../core.py:1", "logo.png:1", "app:1"]
    faults = audit.faults(read(scenario(GOLD + wrong, ["See leaf2.py"])), pin, "app/leaf3.py")
    for fault, culprit in zip(faults, [*wrong, "app/leaf2.py", "app/leaf3.py"], strict=True):
        assert culprit in fault
    assert "Did you mean app/leaf1.py?" in faults[1]


def test_a_span_is_a_fault_in_the_loop_alone(world, read):
    spanned = read(scenario().replace('"why"', '"span": "3-4", "why"', 1))
    assert audit.faults(spanned, Pin(world.repository(LAYERED), "HEAD"), "") == []
    (fault,) = audit.spans(spanned)
    assert "app/leaf0.py:4 has a span" in fault


def test_it_takes_five_distinct_files_however_many_rows_they_hold(read):
    assert audit.narrowness(read(scenario(GOLD[:5]))) is None
    crowded = read(scenario([*GOLD[:4], "app/leaf0.py:1", "./app/leaf0.py:1"]))
    assert "5 rows in 4 distinct files" in audit.narrowness(crowded)


def test_a_scenario_may_rewrap_and_reorder_but_not_change_the_question_or_the_gold(read):
    draft = read(scenario(prompts=["Orient.", QUESTION]))
    same = read(scenario(GOLD[::-1], [QUESTION.replace(" ", "\n"), "Plan."]))
    assert audit.departures(same, draft) == []
    changed = read(scenario([*GOLD[1:], "core.py:1"], [QUESTION + " Look in app."]))
    question, dropped, added = audit.departures(changed, draft)
    assert "The question differs" in question
    assert "drops app/leaf0.py:4" in dropped
    assert "adds core.py:1" in added
