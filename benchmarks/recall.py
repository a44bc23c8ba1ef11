"""A made-up agent whose true gain from a tool is known.

A run cites each of ten gold rows with one chance. The log-odds of that chance are the sum of three
normal draws: the scenario's ease, the run's luck and, with a tool, its effect on that scenario.
Half the variance of the ease and of the effect belongs to the scenario's repository.
"""

import math
from functools import cache
from random import Random
from statistics import NormalDist, fmean
from typing import NamedTuple

GOLD_ROWS = 10
MEAN_EASE = -0.4
EASE, LUCK, EFFECT = 1.0, 0.6, 0.6  # standard deviations
_NORMAL = [NormalDist().inv_cdf((step + 0.5) / 2000) for step in range(2000)]


class Tool(NamedTuple):
    """The mean and standard deviation of its effect."""

    mean: float
    spread: float


USELESS = Tool(0, 0)


class Traits(NamedTuple):
    """A repository's or a scenario's ease and effect, in standard deviations."""

    ease: float
    effect: float


def any_repository(random: Random) -> Traits:
    return Traits(random.gauss(), random.gauss())


def scenario_in(repository: Traits, random: Random) -> Traits:
    return Traits(*((shared + random.gauss()) / math.sqrt(2) for shared in repository))


def any_scenario(random: Random) -> Traits:
    return scenario_in(any_repository(random), random)


def rows_cited(scenario: Traits, tool: Tool, random: Random) -> int:
    ease = MEAN_EASE + EASE * scenario.ease
    chance = _chance(ease + LUCK * random.gauss() + tool.mean + tool.spread * scenario.effect)
    return sum(random.random() < chance for _ in range(GOLD_ROWS))


def mean_recall(tool: Tool) -> float:
    spread = math.hypot(EASE, LUCK, tool.spread)
    return fmean(_chance(MEAN_EASE + tool.mean + spread * z) for z in _NORMAL)


@cache
def tool_that_gains(gain: float) -> Tool:
    """On average. With a gain of 0 it still helps on some scenarios, and hurts on others."""
    wanted, low, high = mean_recall(USELESS) + gain, -5.0, 5.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        if mean_recall(Tool(middle, EFFECT)) < wanted:
            low = middle
        else:
            high = middle
    return Tool(low, EFFECT)


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
