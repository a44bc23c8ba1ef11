"""From a study's runs to its comparisons. Pure."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from lab.bench.arms.results import ArmResult
from lab.bench.study.pairing import (
    Match,
    Means,
    Measure,
    by_scenario,
    by_unit,
    matches_of,
    mean_of,
    unit_of,
)
from lab.bench.study.power import units_needed
from lab.bench.study.signflip import ALPHA, PLACES, fewest_units, holm, interval, p_value
from lab.bench.study.terms import (
    EQUIVALENT,
    HELPS,
    HURTS,
    INCONCLUSIVE,
    METRICS,
    Analysis,
    Observation,
    StudyRow,
)
from lab.core.position import Standing

Interval = tuple[float | None, float | None]


class Estimate(NamedTuple):
    """The subject's mean less the baseline's, over `units`. With no unit there are no figures.

    An end of the 95% `interval` is None where the units are too few to give it one.
    """

    units: int
    baseline: float | None
    subject: float | None
    difference: float | None
    interval: Interval
    p: float
    p_uncorrected: float


class ScenarioPair(NamedTuple):
    """One scenario's metric in both arms, averaged over its repeats. None if no pair is left."""

    repository: str
    scenario: str
    origin: str
    baseline: float | None
    subject: float | None
    dropped: int


class ArmSummary(NamedTuple):
    """One side of a comparison, over the pairs that count, apart from `void`.

    `unresolved` is the share of its citations that do not resolve or are ambiguous. `called` of
    its `runs` called a subject.
    """

    runs: int
    void: int
    recall: float | None
    precision: float | None
    f1: float | None
    near: int
    unresolved: float | None
    called: int
    out_of_clock: int


class Comparison(NamedTuple):
    """`needed` is about how many units in all would decide one that is inconclusive.

    `dropped` counts the pairs that had a void arm. `spend` has the estimates for `cost_usd`,
    `tokens` and `seconds`, each a run's.
    """

    model: str | None
    baseline: str
    subject: str
    metric: str
    unit: str
    estimate: Estimate
    outcome: str
    needed: int | None
    dropped: int
    spend: dict[str, Estimate]
    sides: tuple[ArmSummary, ArmSummary]
    pairs: list[ScenarioPair]


def _cost(result: ArmResult) -> float | None:
    """A partial figure is only a minimum, and so is not known."""
    return None if result.usage.partial else result.usage.cost_usd


def _tokens(result: ArmResult) -> float | None:
    usage = result.usage
    if usage.partial or usage.input_tokens is None or usage.output_tokens is None:
        return None
    return usage.tokens


SPEND: dict[str, Measure] = {"cost_usd": _cost, "tokens": _tokens, "seconds": attrgetter("seconds")}


def comparisons_of(row: StudyRow) -> list[Comparison]:
    """Empty until every run has finished."""
    return compare(row.analysis, row.runs) if row.standing == Standing.FINISHED else []


def compare(analysis: Analysis, runs: Sequence[Observation]) -> list[Comparison]:
    """For each model, each subject against the first. `runs` includes those not yet finished."""
    unit, _ = unit_of(run.cell for run in runs)
    baseline, *others = analysis.subjects
    contrasts = [(model, subject) for model in analysis.models for subject in others]
    planned = [matches_of(runs, model, baseline, subject) for model, subject in contrasts]
    counted = [[match for match in each if _counts(match, analysis.metric)] for each in planned]

    figures = [by_unit(matches, attrgetter(analysis.metric), unit) for matches in counted]
    estimates = _family(figures, widest=(-1.0, 1.0))
    spend = {
        name: _family([by_unit(matches, measure, unit) for matches in counted], widest=(None, None))
        for name, measure in SPEND.items()
    }

    comparisons = []
    for place, (model, subject) in enumerate(contrasts):
        outcome, needed = _outcome(estimates[place], analysis.margin), None
        if outcome == INCONCLUSIVE:
            differences = [means.difference for means in figures[place]]
            needed = units_needed(differences, analysis.margin, len(contrasts))
        pairs = _scenario_pairs(planned[place], analysis.metric)
        comparisons.append(
            Comparison(
                model=model,
                baseline=baseline,
                subject=subject,
                metric=analysis.metric,
                unit=unit,
                estimate=estimates[place],
                outcome=outcome,
                needed=needed,
                dropped=sum(pair.dropped for pair in pairs),
                spend={name: family[place] for name, family in spend.items()},
                sides=(
                    _summary(planned[place], "baseline", analysis.metric, unit),
                    _summary(planned[place], "subject", analysis.metric, unit),
                ),
                pairs=pairs,
            )
        )
    return comparisons


def _outcome(estimate: Estimate, margin: float) -> str:
    low, high = estimate.interval
    if estimate.units < fewest_units() or low is None or high is None:
        return INCONCLUSIVE
    if estimate.p < ALPHA:
        return HELPS if low > 0 else HURTS
    if -margin <= low and high <= margin:
        return EQUIVALENT
    return INCONCLUSIVE


def _is_void(result: ArmResult | None, metric: str) -> bool:
    """So is one whose stored result has lost its figure."""
    return result is not None and (result.void or getattr(result, metric) is None)


def _is_dropped(match: Match, metric: str) -> bool:
    return _is_void(match.baseline, metric) or _is_void(match.subject, metric)


def _counts(match: Match, metric: str) -> bool:
    finished = match.baseline is not None and match.subject is not None
    return finished and not _is_dropped(match, metric)


def _family(figures: Sequence[Sequence[Means]], widest: Interval) -> list[Estimate]:
    """One measure's estimates in all of a study's comparisons, corrected together."""
    estimates = [_estimate(units, widest) for units in figures]
    corrected = holm([estimate.p for estimate in estimates])
    return [estimate._replace(p=p) for estimate, p in zip(estimates, corrected, strict=True)]


def _estimate(units: Sequence[Means], widest: Interval) -> Estimate:
    if not units:
        return Estimate(0, None, None, None, widest, 1.0, 1.0)
    differences = [means.difference for means in units]
    mean, p = mean_of(units), p_value(differences)
    return Estimate(
        units=len(units),
        baseline=_rounded(mean.baseline),
        subject=_rounded(mean.subject),
        difference=_rounded(mean.difference),
        interval=interval(differences) or widest,
        p=p,
        p_uncorrected=p,
    )


def _scenario_pairs(planned: Sequence[Match], metric: str) -> list[ScenarioPair]:
    figures = by_scenario((m for m in planned if _counts(m, metric)), attrgetter(metric))
    origins: dict[tuple[str, str], str] = {}
    dropped: Counter[tuple[str, str]] = Counter()
    for match in planned:
        scenario = match.cell.repository, match.cell.scenario
        origins[scenario] = match.cell.origin
        dropped[scenario] += _is_dropped(match, metric)
    pairs = []
    for scenario, origin in origins.items():
        baseline = subject = None
        if scenario in figures:
            baseline, subject = map(_rounded, figures[scenario])
        pairs.append(ScenarioPair(*scenario, origin, baseline, subject, dropped[scenario]))
    return pairs


def _summary(planned: Sequence[Match], side: str, metric: str, unit: str) -> ArmSummary:
    """Its metrics are averaged as the estimate is, so that the two agree."""
    counted = [match for match in planned if _counts(match, metric)]
    results: list[ArmResult] = [getattr(match, side) for match in counted]
    means: dict[str, float | None] = dict.fromkeys(METRICS)
    for name in METRICS:
        if units := by_unit(counted, attrgetter(name), unit):
            means[name] = _rounded(getattr(mean_of(units), side))
    citations = sum(result.citations or 0 for result in results)
    unresolved = sum(result.unresolved or 0 for result in results)
    return ArmSummary(
        runs=len(results),
        void=sum(_is_void(getattr(match, side), metric) for match in planned),
        recall=means["recall"],
        precision=means["precision"],
        f1=means["f1"],
        near=sum(result.near or 0 for result in results),
        unresolved=_rounded(unresolved / citations) if citations else None,
        called=sum(bool(result.calls) for result in results),
        out_of_clock=sum(result.out_of_clock for result in results),
    )


def _rounded(value: float) -> float:
    # Adding 0 turns -0.0 into 0.0.
    return round(value, PLACES) + 0.0
