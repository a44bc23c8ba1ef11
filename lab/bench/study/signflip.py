"""The sign-flip test of paired differences, its interval, and Holm's correction. Pure.

If a subject changes nothing, each difference was as likely to have the other sign. Flipping a
subset's signs leaves the total at least as high exactly when that subset sums to 0 or less. So a
one-sided p is the share of all subsets that do, the empty one among them.

To test a gain other than 0, subtract it from every difference: the subsets that count are then
those whose mean is at most that gain. The interval is the gains that the test does not reject,
and so its lower end is one of the subsets' means, the one 2.5% of the way up.

All of it is done in integers, so that the result depends on no order of addition. Means that agree
to nine decimal places are equal, as 0.7 - 0.5 and 0.4 - 0.2 are not in floating point.
"""

import hashlib
import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import repeat
from operator import add

ALPHA = 0.05
MOST_EXACT = 20
SAMPLES = 2**16
PLACES = 9
# Differences keep three more places than results do, so that three thirds still make one.
_STEP = 1000
_HALF_STEP = _STEP // 2


def fewest_units(alpha: float = ALPHA) -> int:
    """With fewer, p is not under `alpha` even if every difference has the same sign."""
    return math.floor(math.log2(2 / alpha)) + 1


def p_value(differences: Sequence[float]) -> float:
    """Two-sided, for a mean difference of 0."""
    values = _integers(differences)
    if sum(values) < 0:
        values = _negated(values)
    if len(values) <= MOST_EXACT:
        share = _count_at_most(values, 0) / (1 << len(values))
    else:
        sums = _sampled_sums([value - _HALF_STEP for value in values])
        share = sum(total <= 0 for total in sums) / SAMPLES
    return min(1.0, 2 * share)


def interval(differences: Sequence[float]) -> tuple[float, float] | None:
    """The 95% interval, ends included. None if the units are too few to reject any gain."""
    if len(differences) < fewest_units():
        return None
    values = _integers(differences)
    low, high = _lower_end(values), -_lower_end(_negated(values))
    return low / 10**PLACES, high / 10**PLACES


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p corrected for the others, in the order given."""
    corrected = list(p_values)
    highest = 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[place] * (len(p_values) - rank))
        corrected[place] = min(1.0, highest)
    return corrected


def _integers(differences: Sequence[float]) -> list[int]:
    return sorted(round(Fraction(value) * 10**PLACES * _STEP) for value in differences)


def _negated(values: list[int]) -> list[int]:
    return sorted(-value for value in values)


def _lower_end(values: list[int]) -> int:
    """The least gain that is not rejected, in steps."""
    if len(values) > MOST_EXACT:
        return _sampled_lower_end(values)
    enough = math.ceil(ALPHA / 2 * (1 << len(values)))
    rejected, accepted = values[0] // _STEP - 1, values[-1] // _STEP + 1
    while accepted - rejected > 1:
        gain = (rejected + accepted) // 2
        if _count_at_most(values, gain) >= enough:
            accepted = gain
        else:
            rejected = gain
    return accepted


def _count_at_most(values: list[int], gain: int) -> int:
    """How many subsets have a mean that rounds to `gain` steps or less.

    Each is a subset of one half joined to a subset of the other, so 20 units take two lists of
    1,024 sums, not one of a million.
    """
    limit = gain * _STEP + _HALF_STEP
    excesses = sorted(_subset_sums([value - limit for value in values[::2]]))
    allowances = _subset_sums([limit - value for value in values[1::2]])
    return sum(map(bisect_right, repeat(excesses), allowances))


def _sampled_lower_end(values: list[int]) -> int:
    # Each value carries a 1 in its lowest digit, so that a subset's sum also gives its size.
    base = len(values) + 1
    packed = _sampled_sums([value * base + 1 for value in values])
    subsets = [divmod(number, base) for number in packed]
    means = sorted(-(-total // size) for total, size in subsets if size)
    empty = SAMPLES - len(means)
    mean = means[math.ceil(ALPHA / 2 * SAMPLES) - empty - 1]
    return -((_HALF_STEP - mean) // _STEP)


def _subset_sums(values: list[int]) -> list[int]:
    sums = [0]
    for value in values:
        sums += [total + value for total in sums]
    return sums


def _sampled_sums(values: list[int]) -> list[int]:
    """Those of the empty subset, which keeps p above 0, and of others drawn at random.

    A byte chooses among eight values. The bytes are a hash's, since `random` may change its
    sequences between versions of Python.
    """
    sums = [0] * (SAMPLES - 1)
    for start in range(0, len(values), 8):
        eight = values[start : start + 8]
        by_byte = _subset_sums(eight + [0] * (8 - len(eight)))
        choices = hashlib.shake_256(b"sign flips %d" % start).digest(SAMPLES - 1)
        sums = list(map(add, sums, map(by_byte.__getitem__, choices)))
    return [0, *sums]
