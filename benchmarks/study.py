"""How often a study is wrong, and how often it finds a true gain, with the agent of recall.py.

Studies of up to twelve units go through `compare`. Larger ones go through its test alone, since
their intervals would take minutes in all.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from random import Random
from statistics import fmean

from benchmarks.recall import (
    GOLD_ROWS,
    USELESS,
    Tool,
    Traits,
    any_repository,
    any_scenario,
    mean_recall,
    rows_cited,
    scenario_in,
    tool_that_gains,
)
from lab.bench.arms.results import LEAST_GAP, ArmResult
from lab.bench.arms.trial import BENCH_PAIRS
from lab.bench.study.comparison import Comparison, compare
from lab.bench.study.power import units_to_decide
from lab.bench.study.signflip import ALPHA, p_value
from lab.bench.study.terms import HELPS, HURTS, Analysis, Cell, Observation

GAINS = (0.1, 0.2, 0.3)
CYCLES = 6
RESULTS = [ArmResult(name="arm", recall=cited / GOLD_ROWS) for cited in range(GOLD_ROWS + 1)]


def study(
    random: Random, tools: Sequence[Tool], scenarios: int, repeats: int = 1, repositories: int = 0
) -> list[Comparison]:
    """With `repositories`, that many have `scenarios` each. Without, no two scenarios are akin."""
    questions = []
    for number in range(repositories):
        repository = any_repository(random)
        questions += [(f"r{number}", scenario_in(repository, random)) for _ in range(scenarios)]
    if not repositories:
        questions = [("r", any_scenario(random)) for _ in range(scenarios)]
    subjects = {f"t{number}": tool for number, tool in enumerate([USELESS, *tools])}
    runs = []
    for number, (name, scenario) in enumerate(questions):
        for subject, tool in subjects.items():
            for repeat in range(1, repeats + 1):
                cell = Cell(name, f"s{number}", subject, repeat=repeat)
                runs.append(Observation(cell, RESULTS[rows_cited(scenario, tool, random)]))
    return compare(Analysis(tuple(subjects), metric="recall"), runs)


def gap(scenario: Traits, tool: Tool, random: Random) -> Fraction:
    more = rows_cited(scenario, tool, random) - rows_cited(scenario, USELESS, random)
    return Fraction(more, GOLD_ROWS)


def differences(random: Random, tool: Tool, scenarios: int) -> list[float]:
    return [float(gap(any_scenario(random), tool, random)) for _ in range(scenarios)]


def loop(random: Random, tool: Tool) -> float | None:
    """The mean gap of the bench, if the `repo` set ends in a win."""
    for _ in range(CYCLES):
        scenario = any_scenario(random)
        if all(gap(scenario, tool, random) >= LEAST_GAP for _ in ("minibench", "validate")):
            gaps = [gap(scenario, tool, random) for _ in range(BENCH_PAIRS)]
            return fmean(gaps) if min(gaps) >= LEAST_GAP else None
    return None


def finds(random: Random, tools: Sequence[Tool], **design: int) -> bool:
    return any(found.outcome in (HELPS, HURTS) for found in study(random, tools, **design))


def interval_misses(random: Random, gain: float, **design: int) -> bool:
    [found] = study(random, [tool_that_gains(gain)], **design)
    low, high = found.estimate.interval
    return not low <= gain <= high


def rejects(random: Random, tool: Tool, scenarios: int, gain: float = 0) -> bool:
    return p_value([each - gain for each in differences(random, tool, scenarios)]) < ALPHA


def error_rates() -> list[tuple[str, float, float]]:
    """Each in percent. Its limit is 5% and three standard errors."""
    uneven, good = tool_that_gains(0), tool_that_gains(0.2)
    false_findings = {
        "10 scenarios": (1000, lambda r: finds(r, [USELESS], scenarios=10)),
        "20 scenarios": (2000, lambda r: rejects(r, USELESS, 20)),
        "24 scenarios, sampled": (500, lambda r: rejects(r, USELESS, 24)),
        "any of 3 subjects, 10 scenarios": (1000, lambda r: finds(r, [USELESS] * 3, scenarios=10)),
        "10 scenarios, 3 repeats, uneven": (
            1000,
            lambda r: finds(r, [uneven], scenarios=10, repeats=3),
        ),
        "8 repositories of 4, uneven": (
            1000,
            lambda r: finds(r, [uneven], scenarios=4, repositories=8),
        ),
    }
    misses = {
        "10 scenarios": (1000, lambda r: interval_misses(r, 0.2, scenarios=10)),
        "20 scenarios": (2000, lambda r: rejects(r, good, 20, gain=0.2)),
        "8 repositories of 4": (
            1000,
            lambda r: interval_misses(r, 0.2, scenarios=4, repositories=8),
        ),
    }
    rows = []
    for error, designs in (("false findings", false_findings), ("intervals that miss", misses)):
        for design, (trials, errs) in designs.items():
            what = f"% {error}: {design}"
            random = Random(what)
            rate = fmean(errs(random) for _ in range(trials))
            limit = ALPHA + 3 * math.sqrt(ALPHA * (1 - ALPHA) / trials)
            rows.append((f"{what} ({trials})", 100 * rate, round(100 * limit, 1)))
    return rows


def power(gain: float) -> float:
    """It prints the share of studies that find the gain, beside that of loops."""
    random, tool = Random(f"power at {gain}"), tool_that_gains(gain)
    studies = [differences(random, tool, 20) for _ in range(1000)]
    found = [fmean(each) for each in studies if fmean(each) > 0 and p_value(each) < ALPHA]
    loops = [loop(random, tool) for _ in range(10_000)]
    wins = [reported for reported in loops if reported is not None]
    print(
        f"a gain of {gain}: 20 scenarios find it in {len(found) / len(studies):.1%} and then "
        f"report {fmean(found or [math.nan]):.2f}; the loop in {len(wins) / len(loops):.1%}, "
        f"and reports {fmean(wins):.2f}"
    )
    return len(found) / len(studies)


def print_needed(gain: float, trials: int) -> None:
    """Whether `needed` is right, where the gain and its spread are known."""
    random, tool = Random(f"needed at {gain}"), tool_that_gains(gain)
    known = differences(random, tool, 20_000)
    needed = units_to_decide(known, margin=0.05, alpha=ALPHA)
    decided = fmean(rejects(random, tool, needed) for _ in range(trials))
    print(f"a gain of {gain} is said to need {needed} scenarios, which find it in {decided:.0%}")


def print_few_repositories() -> None:
    random, uneven = Random("few repositories"), tool_that_gains(0)
    rate = fmean(
        finds(random, [uneven], scenarios=4, repeats=3, repositories=3) for _ in range(500)
    )
    print(f"3 repositories of 4 scenarios, 3 repeats: a finding in {rate:.0%}, for an uneven tool")


def measure() -> list[tuple[str, float, float]]:
    print(f"simulated recall without a tool: {mean_recall(USELESS):.2f}")
    missed = {gain: 100 * (1 - power(gain)) for gain in GAINS}
    print_needed(0.1, trials=150)
    print_needed(0.2, trials=1000)
    print_few_repositories()
    # A test that never finds anything has no false findings either.
    return [*error_rates(), ("% of gains of 0.2 that 20 scenarios miss (1000)", missed[0.2], 33.3)]
