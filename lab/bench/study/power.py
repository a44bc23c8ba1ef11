"""About how many units it would take to decide a comparison. Pure."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

from lab.bench.study.signflip import ALPHA, fewest_units

POWER = 0.8
# With a margin of 0 and no difference, no number of units would do.
_LEAST_DISTANCE = 0.01
_quantile = NormalDist().inv_cdf


def units_needed(differences: Sequence[float], margin: float, comparisons: int) -> int:
    """If the true mean and spread are those of `differences`, under Holm's strictest threshold.

    One unit has no spread, and gets the least number that could decide.
    """
    alpha = ALPHA / comparisons
    least = max(len(differences) + 1, fewest_units(alpha))
    if len(differences) < 2:
        return least
    return max(least, units_to_decide(abs(fmean(differences)), stdev(differences), margin, alpha))


def units_to_decide(gain: float, spread: float, margin: float, alpha: float) -> int:
    """Four times in five, by a p under `alpha` or, if that is sooner, an interval in the margin."""
    needed = _units_to_clear(max(gain, _LEAST_DISTANCE), spread, alpha, POWER)
    if gain < margin:
        # Around no difference the interval can cross either end of the margin, not only the nearer.
        nearer = _units_to_clear(margin - gain, spread, ALPHA, POWER)
        either = _units_to_clear(margin, spread, ALPHA, (1 + POWER) / 2)
        needed = min(needed, max(nearer, either))
    return math.ceil(needed)


def _units_to_clear(distance: float, spread: float, alpha: float, power: float) -> float:
    """The normal approximation. Its last term allows for a spread that has to be estimated."""
    critical = _quantile(1 - alpha / 2)
    return ((critical + _quantile(power)) * spread / distance) ** 2 + critical**2 / 2
