import csv
import io
import json
import os
import re

import pytest

from lab.bench.phases.wording import CAVEAT
from lab.bench.study.comparison import compare
from lab.bench.study.terms import CHOSEN, MINED, OUTCOMES, Cell, Observation
from lab.core.cost import Usage
from lab.core.position import Standing
from lab.formats import LabError
from lab.store import lock
from lab.store.lab import Lab
from lab.views.page.forest import axis_for
from lab.views.page.render import render
from lab.views.study.data import study_data
from lab.views.study.figures import p_text, signed
from lab.views.study.sheet import as_text, check_csv, csv_of, write_csv
from lab.views.study.text import result_text
from tests.views.studies import pairs, run, study
from tests.views.test_page import page, section, words
from tests.world import write

GAINS = (0.1, 0.2, 0.3, 0.2, 0.1, 0.3, 0.2, 0.2)
NOT_RUN = Observation(Cell("shop", "later", "none"))


def text_of(row):
    return result_text(row, compare(row.analysis, row.runs))


def said(row):
    return " ".join(text_of(row).split())


def rows_of(row):
    return list(csv.DictReader(io.StringIO(csv_of(row).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    ("gains", "start"),
    [
        (GAINS, r"helps It raises F1 by 0.20 \(95% interval \+0.1\d to \+0.2\d, over 8 scenarios"),
        ([-gain for gain in GAINS], r"hurts It lowers F1 by 0.20 \(95% interval -0.2\d to -0.1\d"),
        ([0.02] * 8, "helps .* But that is less than the margin of 0.05"),
        ([0.01, -0.01] * 4, "equivalent .* That rules out more than 0.05"),
        ([0.3, -0.2] * 4, r"inconclusive .* may be chance.* about \d+ scenarios in all"),
        ([0.3] * 5, r"inconclusive .* \+0.30 over 5 scenarios, but fewer than 6 can decide"),
    ],
)
def test_the_outcome_comes_first_with_what_it_means(gains, start):
    assert re.match(f"finder against no tool: {start}", said(study(pairs(*gains))))


def test_an_interval_that_leaves_out_zero_is_explained_when_the_correction_undoes_it():
    runs = [*pairs(*GAINS[:6], model="a"), *pairs(*GAINS[:6], model="b")]
    assert said(study(runs)).count("among several comparisons that may be chance") == 2


def test_the_table_compares_spend_and_describes_both_arms():
    runs = [run(f"s{at}", "none", 0.4, usage=Usage(0.25)) for at in range(6)]
    slow = {"usage": Usage(0.75), "seconds": 90, "unresolved": 3, "out_of_clock": True}
    runs += [run(f"s{at}", "finder", 0.6, **slow) for at in range(6)]
    table = said(study(runs))
    assert "F1 0.40 0.60 +0.20 +0.20 to +0.20 0.031 6 cost $0.25 $0.75 +$0.50" in table
    assert "tokens unknown unknown time 1m 1m30s +30s" in table
    assert "unresolved 10.0% 30.0% near misses 6 6" in table
    assert "called tool 0 6 out of clock 0 6 void runs 0 0" in table
    assert "Take care" not in table


def test_long_names_and_small_costs_fit_80_columns_and_no_name_steers_the_terminal():
    runs = pairs(*GAINS, subject="a-tool-with-a-long-name\x1b[2J", model="provider/" + "m" * 40)
    runs[1] = run("s0", runs[1].cell.subject, 0.5, model=runs[1].cell.model, usage=Usage(0.2499))
    text = text_of(study(runs))
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("row", "told"),
    [
        (study(pairs(*GAINS, calls=0)), "No run called finder"),
        (study(pairs(*GAINS, calls=2)), "8 runs that should have had no tool called one"),
        (study(pairs(*GAINS, origin=CHOSEN)), '"chosen for its gap": 8 of 8 scenarios'),
        (study(pairs(*GAINS, origin=MINED)), "A model may have seen a public commit"),
        (study(pairs(*GAINS), notes=["The metric was changed."]), "The metric was changed."),
        (study(pairs(*GAINS), measures_no_model=True), CAVEAT),
        (study([run("s", "none", None), run("s", "finder", 1)]), "No pair of runs is left"),
        (
            study([*pairs(*GAINS), run("x", "none", 0.5), run("x", "finder", None)]),
            "1 pair had a void run, and did not count: 1 run with finder (it exited 3).",
        ),
    ],
)
def test_the_terminal_and_the_page_say_what_could_mislead(tmp_path, row, told):
    assert told in said(row)
    assert told in words(render(Lab(tmp_path), [], [], studies=[row]).decode())
    assert told not in said(study(pairs(*GAINS)))


def test_a_baseline_that_is_a_tool_may_be_called():
    runs = [run(f"s{at}", version, 0.5) for at in range(6) for version in ("v1", "v2")]
    assert said(study(runs)).startswith("v2 against v1: equivalent")
    assert "Take care" not in said(study(runs))


@pytest.mark.parametrize(
    ("form", "value", "text"),
    [
        (p_text, 0.04999, "0.049"),
        (p_text, 0.05, "0.050"),
        (p_text, 0.00002, "<0.001"),
        (signed, -0.0001, "0.00"),
        (signed, 0.002, "+0.002"),
    ],
)
def test_rounding_does_not_contradict_an_outcome(form, value, text):
    assert form(value) == text


def test_json_is_strict_and_what_is_unknown_is_null():
    row = study([*pairs(0.1, 0.3, usage=Usage()), run("x", "none", None), run("x", "finder", 1)])
    data = json.loads(json.dumps(study_data(row, compare(row.analysis, row.runs)), allow_nan=False))
    assert (data["study"], data["standing"], data["exit"]) == ("trial", "finished", 3)
    assert data["runs"] == {"total": 6, "finished": 6, "void": 1}
    (found,) = data["comparisons"]
    expected = {"model": None, "baseline": "none", "subject": "finder", "metric": "f1", "units": 2}
    expected |= {"difference": 0.2, "p": 0.5, "outcome": "inconclusive", "dropped": 1, "void": 1}
    assert {key: found[key] for key in expected} == expected
    assert (found["cost_usd"]["difference"], found["seconds"]["subject_mean"]) == (None, 60)
    assert found["arms"]["subject"]["called"] == 2


def test_the_csv_has_a_row_for_each_finished_run_and_leaves_the_unknown_empty():
    counted, void = rows_of(study([run("s", "none", 0.5), run("s", "finder", None), NOT_RUN]))
    columns = ("arm", "void", "because", "f1", "total", "calls", "seconds", "tokens", "cost_usd")
    assert ",".join(map(counted.get, columns)) == "baseline,false,,0.5,4,0,60,10000,0.25"
    assert ",".join(map(void.get, columns)) == "tool,true,it exited 3,,,,,,"


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+a", "-a", "@SUM(A1)", '"=1', "'quoted")),
        *((text, f"'{text}") for text in ("\uff1d1", "\uff0ba", "\u200b=1", "\ufeff@a")),
        *((text, f"'{text}") for text in ("12e345678901", "001234567890", "1-2", "3/4", "1.10")),
        *((text, text) for text in ("4a6f424e617b", "ast-grep", "a=b", 'a, "b"', "größe", "")),
        (" \t\n=1", "'=1"),
        ("\r=1", "\ufffd=1"),
        ("a\nb\x00", "a b\ufffd"),
        ("a;=1; b", "a;'=1; b"),
    ],
)
def test_a_spreadsheet_takes_every_text_as_text(text, cell):
    assert as_text(text) == cell
    assert rows_of(study([run(text, "none", 0.5)]))[0]["scenario"] == cell


def test_only_a_csv_that_is_not_ascii_starts_with_a_byte_order_mark():
    assert csv_of(study(pairs(0.1))).startswith(b"study,")
    assert csv_of(study([run("größe", "none", 0.5)])).startswith(b"\xef\xbb\xbfstudy,")


@pytest.mark.parametrize("name", ["study.yaml", "lab.yaml", "runs/out.csv", "."])
def test_the_csv_never_lands_on_a_record_or_on_what_is_no_csv(tmp_path, name):
    write(tmp_path, {"study.yaml": "mine: 20\n", "lab.yaml": "agent: offline\n"})
    with pytest.raises(LabError, match="Choose another file with -csv"):
        check_csv(Lab(tmp_path), tmp_path / name)
    with pytest.raises(LabError, match="Choose another file with -csv"):
        write_csv(Lab(tmp_path), tmp_path / name, study(pairs(0.1)))
    assert sorted(os.listdir(tmp_path)) == ["lab.yaml", "study.yaml"]


def test_a_csv_may_be_written_again_whatever_its_name(tmp_path):
    for row in (study(pairs(0.1)), study(pairs(0.1, 0.2))):
        assert write_csv(Lab(tmp_path), tmp_path / "results", row).read_bytes() == csv_of(row)


@pytest.mark.parametrize(
    ("marks", "ticks"),
    [
        ((-0.05, 0.05, 0.35), [-0.1, 0, 0.1, 0.2, 0.3, 0.4]),
        ((0, 0), [-0.02, 0, 0.02]),
        ((-1, 1), [-1.5, -1, -0.5, 0, 0.5, 1, 1.5]),
    ],
)
def test_the_axis_reaches_past_every_mark_and_zero(marks, ticks):
    assert axis_for(marks).ticks == ticks


def test_the_page_plots_the_difference_against_the_margin_and_then_each_pair(tmp_path):
    runs = [*pairs(*[0.25] * 6), run("lost", "none", None), run("lost", "finder", 1)]
    made = section(render(Lab(tmp_path), [], [], studies=[study(runs)]).decode(), "studies")
    assert '<rect class="margin" x="12.5%" width="25.0%"' in made
    assert '<line class="zero" x1="25.0%"' in made
    assert '<circle class="point" cx="87.5%"' in made
    assert made.count('<line class="join" x1="40.0%" x2="65.0%"') == 6
    assert "s5 0.40 → 0.65 lost dropped, for a void run" in words(made)


def test_a_study_that_is_half_run_shows_no_outcome_and_may_need_a_person(tmp_path):
    row = study([*pairs(*GAINS), NOT_RUN], standing=Standing.PARKED, because="Its budget is spent.")
    made = render(Lab(tmp_path), [], [], studies=[row]).decode()
    assert "1 study needs you" in words(made)
    assert "Its budget is spent. sense-lab study trial.yaml" in words(section(made, "needs-you"))
    assert "16 of 17 runs" in words(made)
    for shown in (section(made, "studies"), result_text(row, [])):
        assert not [outcome for outcome in OUTCOMES if outcome in shown]


def test_a_study_stands_for_its_runs_unless_one_is_running_or_cannot_be_read(world):
    source = world.repository({"shop.py": "def price():\n    return 1\n"})
    question = {"name": "price", "anchor": "price", "description": "Prices."}
    question |= {"steps": [{"name": "q", "prompt": "Where is `price`?"}]}
    question |= {"gold": [{"at": "shop.py:1", "why": "It is defined here."}]}
    design = f"repo: {source}\nscenarios: [price.yaml]\nsubjects: [none, repo-map]\n"
    write(world.lab, {"price.yaml": json.dumps(question), "trial.yaml": design})
    assert world.cli("study", "trial.yaml", "-agent", "offline", "-yes").code == 3

    assert world.cli("status").out.splitlines() == [
        "1 study, 0 waiting on a person. Cost: $0.00.",
        "",
        "Study trial is finished (cost $0.00). See `sense-lab page`.",
    ]
    first, second = (row["repo"] for row in world.cli("status", "-json").rows)
    made = page(world)
    assert re.findall('<section id="(.*?)"', made) == ["studies", "cost"]
    assert "inconclusive repo-map against no tool" in words(made)
    assert "arm $0.00 2" in words(section(made, "cost"))

    with lock.hold(Lab(world.lab), first, first):
        status = world.cli("status").out
    assert (first in status, second in status) == (True, False)

    (record,) = (world.lab / "runs" / second / "attempts").glob("*.json")
    record.unlink()
    record.write_text("{")
    status = world.cli("status").out
    assert (first in status, second in status) == (False, True)
    assert "Study trial is finished" not in status
