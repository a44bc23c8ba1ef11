"""From runs to comparisons: pairs, units, outcomes, spend, and how many units it would take."""

import json
from random import Random
from statistics import fmean

import pytest

from lab.bench.arms.results import ArmResult
from lab.bench.study.comparison import ArmSummary, Estimate, ScenarioPair, compare
from lab.bench.study.pairing import unit_of
from lab.bench.study.power import units_needed, units_to_decide
from lab.bench.study.signflip import interval, p_value
from lab.bench.study.terms import MINED, WRITTEN, Analysis, Cell, Observation
from lab.core.cost import Usage

VOID = ArmResult(name="arm", void=True)
MODEST = [(3, 5), (4, 5), (2, 5), (5, 7), (6, 8), (1, 4), (4, 6), (7, 8)]
UNKNOWN = Estimate(0, None, None, None, (None, None), 1, 1)


def arm(rows, **fields):
    return ArmResult(**{"name": "arm", "recall": rows / 10} | fields)


def runs_of(scenarios, subjects=("none", "tool"), repository="r", **cell):
    """Each scenario has a result for each subject, or how many of ten gold rows it cited."""
    return [
        Observation(
            Cell(repository, f"{repository}-{number}", subject, **cell),
            arm(result) if isinstance(result, int | float) else result,
        )
        for number, results in enumerate(scenarios)
        for subject, result in zip(subjects, results, strict=True)
    ]


def compared(runs, **analysis):
    [comparison] = compare(Analysis(("none", "tool"), **{"metric": "recall"} | analysis), runs)
    return comparison


def test_a_modest_gain_is_found():
    found = compared(runs_of(MODEST))
    p = 2 / 256
    assert found.estimate == Estimate(8, 0.4, 0.6, 0.2, (0.133333333, 0.266666667), p, p)
    assert (found.outcome, found.needed, found.unit) == ("helps", None, "scenario")


@pytest.mark.parametrize(
    ("scenarios", "margin", "outcome"),
    [
        ([(2, 9)] * 6, 0.05, "helps"),
        ([(9, 2)] * 6, 0.05, "hurts"),
        ([(5, 5.1)] * 6, 0.05, "helps"),
        ([(2, 9)] * 5 + [(5, 5)], 0.05, "inconclusive"),
        ([(5, 5)] * 6, 0.05, "equivalent"),
        ([(5, 5)] * 6, 0, "equivalent"),
        ([(7, 8), (8, 7)] * 3, 0.1, "equivalent"),
        ([(7, 8), (8, 7)] * 3, 0.099, "inconclusive"),
        ([(0, 10)] * 5, 0.05, "inconclusive"),
        ([(5, 5)] * 5, 1, "inconclusive"),
    ],
)
def test_outcomes(scenarios, margin, outcome):
    found = compared(runs_of(scenarios), margin=margin)
    assert (found.outcome, found.needed is None) == (outcome, outcome != "inconclusive")


def test_under_six_units_the_interval_is_all_that_is_possible():
    found = compared(runs_of([(1, 9), (2, 10), (1, 10)]))
    assert (found.estimate.interval, found.needed) == ((-1, 1), 6)
    assert found.spend["seconds"].interval == (None, None)


@pytest.mark.parametrize("scenarios", [[], [(None, None)], [(VOID, 5), (VOID, VOID)]])
def test_with_no_pair_there_are_no_figures(scenarios):
    found = compared(runs_of(scenarios))
    assert found.estimate == UNKNOWN._replace(interval=(-1, 1))
    assert (found.outcome, found.needed, found.sides[1].recall) == ("inconclusive", 6, None)


@pytest.mark.parametrize(("metric", "difference"), [("f1", 0.1), ("precision", -0.3)])
def test_the_metric_is_the_one_asked_for(metric, difference):
    runs = runs_of([(arm(2, precision=0.8, f1=0.3), arm(4, precision=0.5, f1=0.4))])
    assert compared(runs, metric=metric).estimate.difference == difference


def test_a_result_that_has_lost_its_figure_is_void_and_not_0():
    found = compared(runs_of([(arm(2, f1=0.3), arm(4))]), metric="f1")
    assert (found.estimate.units, found.dropped, found.sides[1].void) == (0, 1, 1)


def test_repeats_are_averaged_and_a_void_arm_drops_its_own_pair():
    runs = runs_of([(2, 4), (9, VOID), (VOID, VOID), (1, None)], origin=MINED)
    runs += runs_of([(4, 8), (1, 2), (VOID, 10), (None, None)], origin=MINED, repeat=2)
    found = compared(runs)
    assert found.pairs == [
        ScenarioPair("r", "r-0", MINED, 0.3, 0.6, 0),
        ScenarioPair("r", "r-1", MINED, 0.1, 0.2, 1),
        ScenarioPair("r", "r-2", MINED, None, None, 2),
        ScenarioPair("r", "r-3", MINED, None, None, 0),
    ]
    assert (found.estimate[:4], found.dropped) == ((2, 0.2, 0.4, 0.2), 3)
    assert [(s.runs, s.void, s.recall) for s in found.sides] == [(3, 2, 0.2), (3, 2, 0.4)]


def in_repositories(*repositories):
    return [run for n, each in enumerate(repositories) for run in runs_of(each, repository=f"r{n}")]


@pytest.mark.parametrize(
    ("repositories", "unit"), [(0, ("scenario", 0)), (5, ("scenario", 10)), (6, ("repository", 6))]
)
def test_the_unit(repositories, unit):
    runs = in_repositories(*[[(1, 2), (3, 4)]] * repositories)
    found = compared(runs)
    assert unit_of(run.cell for run in runs) == (found.unit, found.estimate.units) == unit


def test_each_repository_weighs_the_same():
    found = compared(in_repositories([(0, 6), (0, 8), (0, 7)], *[[(0, 1)]] * 5))
    assert (found.estimate.difference, found.sides[1].recall, len(found.pairs)) == (0.2, 0.2, 8)


def test_void_runs_do_not_change_the_unit():
    found = compared(in_repositories([(VOID, 9)], *[[(1, 9)] * 3] * 5))
    assert (found.unit, found.estimate.units, found.outcome) == ("repository", 5, "inconclusive")


def test_holm_corrects_across_models_and_subjects():
    subjects = ("old", "new", "other")
    runs = runs_of([(2, 4, 1)] * 7, subjects, model="small")
    runs += runs_of([(5, 8, 5)] * 9, subjects, model="large")
    found = compare(Analysis(subjects, ("small", "large"), "recall"), runs)
    assert [(c.model, c.baseline, c.subject, c.estimate.p, c.outcome) for c in found] == [
        ("small", "old", "new", 3 * 2 / 128, "helps"),
        ("small", "old", "other", 3 * 2 / 128, "hurts"),
        ("large", "old", "new", 4 * 2 / 512, "helps"),
        ("large", "old", "other", 1, "equivalent"),
    ]


def test_six_units_cannot_pass_holm_for_two_subjects():
    subjects = ("none", "a", "b")
    found, _ = compare(Analysis(subjects, metric="recall"), runs_of([(1, 9, 9)] * 6, subjects))
    assert found.estimate[4:] == ((0.8, 0.8), 0.0625, 0.03125)
    assert (found.outcome, found.needed) == ("inconclusive", 7)


def test_spend_is_compared_and_each_measure_is_corrected_apart():
    dear = arm(5, usage=Usage(0.3, 900, 100), seconds=60)
    cheap = arm(5, usage=Usage(0.1, 500, 100), seconds=75.5)
    subjects = ("none", "a", "b")
    runs = runs_of([(dear, cheap, dear)] * 7, subjects)
    found, _ = compare(Analysis(subjects, metric="recall"), runs)
    assert found.spend == {
        "cost_usd": Estimate(7, 0.3, 0.1, -0.2, (-0.2, -0.2), 1 / 32, 1 / 64),
        "tokens": Estimate(7, 1000, 600, -400, (-400, -400), 1 / 32, 1 / 64),
        "seconds": Estimate(7, 60, 75.5, 15.5, (15.5, 15.5), 1 / 32, 1 / 64),
    }


@pytest.mark.parametrize(
    ("usage", "has_cost", "has_tokens"),
    [
        (Usage(), False, False),
        (Usage(0, 0, 0), True, True),
        (Usage(0.5), True, False),
        (Usage(None, 10, 10), False, True),
        (Usage(0.5, None, 10), True, False),
        (Usage(0.5, 10, 10, partial=True), False, False),
    ],
)
def test_an_unknown_spend_is_left_out_of_that_measure_alone(usage, has_cost, has_tokens):
    found = compared(runs_of([(arm(1, usage=Usage(1, 1, 1)), arm(2, usage=usage))]))
    known = [estimate != UNKNOWN for estimate in found.spend.values()]
    assert (known, found.estimate.units, found.dropped) == ([has_cost, has_tokens, True], 1, 0)


def test_the_sides_cover_the_pairs_that_count():
    first = arm(4, precision=1, f1=0.5, near=1, citations=2, unresolved=1, calls=3)
    second = arm(6, precision=0.5, f1=0.6, near=2, citations=8, calls=0, out_of_clock=True)
    silent = arm(0, precision=0, f1=0, citations=0)
    found = compared(runs_of([(silent, first), (silent, second), (VOID, first)]))
    assert found.sides == (
        ArmSummary(2, 1, 0, 0, 0, near=0, unresolved=None, called=0, out_of_clock=0),
        ArmSummary(2, 0, 0.5, 0.75, 0.55, near=3, unresolved=0.1, called=1, out_of_clock=1),
    )
    assert found.pairs[2] == ScenarioPair("r", "r-2", WRITTEN, None, None, 1)


def test_the_order_of_the_runs_changes_nothing():
    random, runs = Random(0), []
    for repeat in (1, 2, 3):
        runs += runs_of([random.sample(range(11), 2) for _ in range(9)], repeat=repeat)
    assert compared(random.sample(runs, len(runs))) == compared(runs)


def test_no_difference_is_written_as_plain_0():
    estimate = compared(runs_of([(1, 3), (2, 0)] + [(0, 0)] * 12)).estimate
    assert json.dumps(estimate.difference) == "0.0"


@pytest.mark.parametrize(
    ("differences", "margin", "comparisons", "needed"),
    [
        ([], 0.05, 1, 6),
        ([], 0.05, 4, 8),
        ([0.01], 0.05, 1, 6),
        ([0, 0, 0], 0.05, 1, 6),
        ([0, 0, 0], 0, 1, 6),
        ([0.2] * 7, 0.05, 7, 9),
        # For an effect of half a standard deviation, tables of the t-test give 34.
        ([-0.1, 0.1, 0.3], 0.05, 1, 34),
        ([0.1, -0.1, -0.3], 0.05, 1, 34),
        ([-0.1, 0.1, 0.3], 0.05, 5, 51),
        ([-0.2, 0, 0.2], 0.05, 1, 157),
        ([-0.15, 0.05, 0.25], 0.05, 1, 120),
        # Six must differ, and only two in three do.
        ([0, 0, 0.2, 0.2, 0.2, 0.2], 0.05, 1, 11),
        ([-0.2, 0, 0.2], 0, 1, 3142),
        ([0.1, 0.2, 0.3] * 10, 0.05, 1, 31),
    ],
)
def test_units_needed(differences, margin, comparisons, needed):
    assert units_needed(differences, margin, comparisons) == needed


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.gauss(0.2, 0.2),
        lambda random: random.gauss(0, 0.04),
        lambda random: random.choice((0, 0.2, 0.2)),
    ],
    ids=["a gain", "no gain", "many ties"],
)
def test_that_many_units_decide_about_four_times_in_five(draw):
    random = Random(0)
    units = units_to_decide([draw(random) for _ in range(1000)], 0.05, 0.05)

    def decides():
        differences = [draw(random) for _ in range(units)]
        return p_value(differences) < 0.05 or max(map(abs, interval(differences))) <= 0.05

    assert 0.7 < fmean(decides() for _ in range(200)) < 0.92
