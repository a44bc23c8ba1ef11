"""The test, its interval and its correction, against SciPy and against their definitions."""

import itertools
import math
from fractions import Fraction
from random import Random

import numpy
import pytest
from scipy.stats import binomtest, permutation_test

from lab.bench.study.signflip import SAMPLES, fewest_units, holm, interval, p_value


def scipy_p(differences, gain=0, resamples=numpy.inf):
    shifted = numpy.array(differences) - gain
    test = permutation_test(
        (shifted,), numpy.mean, permutation_type="samples", n_resamples=resamples, rng=1
    )
    return test.pvalue


def drawn(units, seed=0, mean=0.1):
    random = Random(seed)
    return [random.gauss(mean, 0.25) for _ in range(units)]


def tenths(units, seed):
    """Recalls of ten gold rows: the differences as floating point has them, and in whole rows."""
    random = Random(seed)
    pairs = [(random.randint(0, 8), random.randint(2, 10)) for _ in range(units)]
    return [b / 10 - a / 10 for a, b in pairs], [b - a for a, b in pairs]


@pytest.mark.parametrize("units", [2, 5, 6, 9, 12])
@pytest.mark.parametrize("mean", [-0.2, 0, 0.1])
def test_an_exact_p_is_scipys(units, mean):
    differences = drawn(units, units, mean)
    assert p_value(differences) == pytest.approx(scipy_p(differences), abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_ties_that_floating_point_breaks_are_still_ties(seed):
    differences, rows = tenths(9, seed)
    assert p_value(differences) == pytest.approx(scipy_p(rows), abs=1e-12)


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([], 1),
        ([0.3], 1),
        ([0.0] * 8, 1),
        ([0.0] * 30, 1),
        ([0.2] * 5, 2 / 32),
        ([-0.2] * 6, 2 / 64),
        ([0.2] * 6 + [0.0] * 4, 2 / 64),
        ([0.2] * 6 + [0.1 + 0.2 - 0.3], 2 / 64),
        ([0.7 - 0.5, 0.2 - 0.4], 1),
        ([1 / 3, 1 / 3, -2 / 3], 1),
        ([0.2] * 20, 2 / 2**20),
        ([0.2] * 60, 2 / SAMPLES),
    ],
)
def test_known_p_values(differences, p):
    assert p_value(differences) == p


def test_twenty_units_are_exact():
    assert p_value([0.1] * 15 + [-0.1] * 5) == pytest.approx(binomtest(15, 20).pvalue, abs=1e-12)


@pytest.mark.parametrize("units", [21, 24, 41, 100])
def test_a_sampled_p_is_within_sampling_error(units):
    def error(p, samples):
        return 4 * math.sqrt(p * (2 - p) / samples)

    ahead = units // 2 + math.isqrt(units)
    exact = binomtest(ahead, units).pvalue
    signs = [0.1] * ahead + [-0.1] * (units - ahead)
    assert p_value(signs) == pytest.approx(exact, abs=error(exact, SAMPLES))

    differences = drawn(units, units, mean=0.4 / math.sqrt(units))
    theirs = scipy_p(differences, resamples=9999)
    assert p_value(differences) == pytest.approx(theirs, abs=error(theirs, 8000))


@pytest.mark.parametrize("units", [6, 7, 11])
def test_scipy_rejects_the_gains_just_outside_the_interval_and_not_those_inside(units):
    differences = drawn(units, units)
    low, high = interval(differences)
    gains = (low - 1e-7, low + 1e-7, high - 1e-7, high + 1e-7)
    assert [scipy_p(differences, gain) < 0.05 for gain in gains] == [True, False, False, True]


def test_scipys_p_is_about_a_twentieth_at_the_ends_of_a_sampled_interval():
    differences = drawn(30)
    ends = [scipy_p(differences, end, resamples=19999) for end in interval(differences)]
    assert ends == pytest.approx([0.05, 0.05], abs=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scale", [1, 10**7])
def test_the_ends_are_means_of_subsets(seed, scale):
    differences, rows = tenths(9, seed)
    if scale > 1:
        differences = [row * scale // 10 for row in rows]
    subsets = (s for size in range(1, 10) for s in itertools.combinations(rows, size))
    means = sorted(Fraction(sum(subset) * scale, 10 * len(subset)) for subset in subsets)
    # With the empty subset, twelve make the 13 of 512 that are at least 2.5%.
    assert interval(differences) == (float(round(means[11], 9)), float(round(means[-12], 9)))


@pytest.mark.parametrize("units", [6, 13, 20, 22])
def test_the_interval_excludes_0_exactly_when_p_is_under_a_twentieth(units):
    differences, _ = tenths(units, units)
    low, high = interval(differences)
    for gain, is_rejected in ((low - 2e-9, True), (low, False), (high + 2e-9, True)):
        shifted = [difference - gain for difference in differences]
        lower, upper = interval(shifted)
        assert (p_value(shifted) < 0.05, not lower <= 0 <= upper) == (is_rejected, is_rejected)


@pytest.mark.parametrize(
    ("differences", "ends"),
    [
        ([], None),
        ([0.9] * 5, None),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.9], (0.1, 0.9)),
        ([0.7 - 0.5, 0.4 - 0.2] * 4, (0.2, 0.2)),
        ([0.0] * 25, (0, 0)),
    ],
)
def test_known_intervals(differences, ends):
    assert interval(differences) == ends


def test_a_sample_is_the_same_in_any_order_from_either_side_and_on_any_python():
    differences = [(number * 7 % 11 - 4) / 10 for number in range(25)]
    p, (low, high) = 16536 / SAMPLES, (-0.055555556, 0.216666667)
    assert (p_value(differences), interval(differences)) == (p, (low, high))
    opposite = [-difference for difference in reversed(differences)]
    assert (p_value(opposite), interval(opposite)) == (p, (-high, -low))


@pytest.mark.parametrize(
    ("raw", "corrected"),
    [
        ([], []),
        ([0.03], [0.03]),
        ([0.01, 0.04, 0.03, 0.005], [0.03, 0.06, 0.06, 0.02]),
        ([0.02, 0.02, 0.02], [0.06, 0.06, 0.06]),
        ([0.7, 0.6, 0.001], [1, 1, 0.003]),
    ],
)
def test_holm(raw, corrected):
    assert holm(raw) == pytest.approx(corrected)


@pytest.mark.parametrize(("comparisons", "units"), [(1, 6), (2, 7), (3, 7), (4, 8), (7, 9)])
def test_the_fewest_units_that_can_pass_holm(comparisons, units):
    assert fewest_units(0.05 / comparisons) == units
    assert comparisons * p_value([1] * units) < 0.05 <= comparisons * p_value([1] * (units - 1))
