"""About how many units it would take to decide a comparison. Pure."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

from lab.bench.study.signflip import ALPHA, PLACES, fewest_units

POWER = 0.8
# With a margin of 0 and no difference, no number of units would do.
_LEAST_GAIN = 0.01
_MOST_UNITS = 10**7
_NORMAL = NormalDist()


def units_needed(differences: Sequence[float], margin: float, comparisons: int) -> int:
    """To reach an outcome four times in five, if further units are like `differences`.

    It is a normal approximation, under Holm's strictest threshold. One unit has no spread, and
    gets the least number that could decide.
    """
    alpha = ALPHA / comparisons
    least = max(len(differences) + 1, fewest_units(alpha))
    if len(differences) < 2:
        return least
    return max(least, units_to_decide(differences, margin, alpha))


def units_to_decide(differences: Sequence[float], margin: float, alpha: float) -> int:
    gain, spread = max(abs(fmean(differences)), _LEAST_GAIN - margin), stdev(differences)
    share_differing = fmean(round(each, PLACES) != 0 for each in differences)
    if not spread:
        return fewest_units(alpha)
    for_p, for_interval = (_NORMAL.inv_cdf(1 - each / 2) for each in (alpha, ALPHA))

    def decides(units: int) -> bool:
        # A spread that has to be estimated costs a few units.
        error = spread / math.sqrt(units - for_p**2 / 2)
        mean = NormalDist(gain, error)
        equivalent = _chance_within(mean, margin - for_interval * error)
        found = 1 - _chance_within(mean, for_p * error)
        found = min(found, _chance_of_enough(units, share_differing, fewest_units(alpha)))
        # One is a mean near 0 and the other a mean far from it, so they overlap only past 1.
        return equivalent + found >= POWER

    return bisect_left(range(_MOST_UNITS), True, lo=fewest_units(alpha), key=decides)


def _chance_within(mean: NormalDist, distance: float) -> float:
    return max(0.0, mean.cdf(distance) - mean.cdf(-distance))


def _chance_of_enough(units: int, share: float, enough: int) -> float:
    """That `enough` of the units differ at all. The others have no sign to flip."""
    return 1 - sum(
        math.comb(units, few) * share**few * (1 - share) ** (units - few) for few in range(enough)
    )
