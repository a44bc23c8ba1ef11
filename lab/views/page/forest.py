"""A study laid out for the page: its comparisons on one axis, and each scenario's pair."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lab.bench.study.comparison import Comparison, ScenarioPair, comparisons_of
from lab.bench.study.terms import StudyRow
from lab.views.study import wording
from lab.views.study.figures import METRIC_NAMES, Figures, arm_figures, ends_of, tested_figures

_STEPS = (0.02, 0.05, 0.1, 0.2, 0.5)
_MOST_STEPS = 5


class Axis(NamedTuple):
    """From the first of its `ticks` to the last."""

    ticks: list[float]

    def at(self, value: float) -> str:
        """As a share of the width: a drawing fits any screen, and its text keeps its size."""
        low, high = self.ticks[0], self.ticks[-1]
        return f"{100 * (value - low) / (high - low):.1f}%"

    def width(self, size: float) -> str:
        return self.at(self.ticks[0] + size)


class Plot(NamedTuple):
    """One comparison. Its `pairs` run from the largest gain down to those that were dropped."""

    comparison: Comparison
    ends: tuple[float, ...]
    title: str
    units: str
    finding: str
    warnings: list[str]
    tested: list[Figures]
    described: list[Figures]
    pairs: list[ScenarioPair]


class Forest(NamedTuple):
    """One study. It has no `plots` until it has finished."""

    row: StudyRow
    metric: str
    axis: Axis
    plots: list[Plot]
    cautions: list[str]
    legend: str
    scores: Axis = Axis([0, 0.25, 0.5, 0.75, 1])


def forest(row: StudyRow) -> Forest:
    comparisons = comparisons_of(row)
    margin = row.analysis.margin
    marks = [-margin, margin]
    for estimate in (comparison.estimate for comparison in comparisons):
        marks += [estimate.difference or 0, *ends_of(estimate)]
    return Forest(
        row,
        METRIC_NAMES[row.analysis.metric],
        axis_for(marks),
        [_plot(row, comparison) for comparison in comparisons],
        list(wording.cautions(row)),
        wording.legend(comparisons),
    )


def axis_for(marks: Sequence[float]) -> Axis:
    """Round numbers that reach past every mark, on both sides of zero."""
    for step in _STEPS:
        first, last = math.ceil(min(0, *marks) / step) - 1, math.floor(max(0, *marks) / step) + 1
        if last - first <= _MOST_STEPS:
            break
    return Axis([round(step * number, 2) for number in range(first, last + 1)])


def _plot(row: StudyRow, comparison: Comparison) -> Plot:
    return Plot(
        comparison,
        ends_of(comparison.estimate),
        wording.title(comparison),
        wording.units_text(comparison.unit, comparison.estimate.units),
        wording.finding(comparison, row.analysis.margin),
        list(wording.warnings(row, comparison)),
        tested_figures(comparison),
        arm_figures(comparison),
        sorted(comparison.pairs, key=_loss),
    )


def _loss(pair: ScenarioPair) -> float:
    if pair.baseline is None or pair.subject is None:
        return math.inf
    return pair.baseline - pair.subject
