"""A comparison's figures as rows of text, which the terminal and the page both show."""

from collections.abc import Callable
from typing import NamedTuple

from lab.bench.study.comparison import ArmSummary, Comparison, Estimate
from lab.bench.study.signflip import ALPHA, fewest_units
from lab.core.cost import dollars
from lab.formats import format_duration

UNKNOWN = "unknown"
METRIC_NAMES = {"f1": "F1", "recall": "recall", "precision": "precision"}

Form = Callable[[float], str]


class Figures(NamedTuple):
    """One measure in both arms. One that is not tested has no more than that."""

    measure: str
    baseline: str
    subject: str
    difference: str = ""
    interval: str = ""
    p: str = ""
    units: str = ""


def score_text(score: float) -> str:
    """Two decimals, or three where two would show a difference as none."""
    return f"{score:.3f}" if 0.0005 <= score < 0.005 else f"{score:.2f}"


def signed(value: float, form: Form = score_text) -> str:
    size = form(abs(value))
    if size == form(0):
        return size
    return f"-{size}" if value < 0 else f"+{size}"


def ends_of(estimate: Estimate) -> tuple[float, ...]:
    """None at all where the units are too few to rule out any difference."""
    if estimate.units < fewest_units():
        return ()
    return tuple(end for end in estimate.interval if end is not None)


def interval_text(estimate: Estimate, form: Form = score_text) -> str:
    ends = ends_of(estimate)
    return " to ".join(signed(end, form) for end in ends) or "too few units"


def p_text(p: float) -> str:
    """Never rounded up to the 0.05 that it is under."""
    if p < 0.001:
        return "<0.001"
    return f"{min(p, ALPHA - 0.001) if p < ALPHA else p:.3f}"


def _tokens_text(tokens: float) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if tokens >= size:
            return f"{tokens / size:.1f}{unit}"
    return f"{tokens:.0f}"


_SPEND: dict[str, tuple[str, Form]] = {
    "cost_usd": ("cost", dollars),
    "tokens": ("tokens", _tokens_text),
    "seconds": ("time", format_duration),
}


def tested_figures(comparison: Comparison) -> list[Figures]:
    """The metric first, and then what a run spent."""
    rows = [_tested(METRIC_NAMES[comparison.metric], comparison.estimate, score_text)]
    for name, estimate in comparison.spend.items():
        measure, form = _SPEND[name]
        rows.append(_tested(measure, estimate, form))
    return rows


def _tested(measure: str, estimate: Estimate, form: Form) -> Figures:
    if estimate.baseline is None or estimate.subject is None or estimate.difference is None:
        return Figures(measure, UNKNOWN, UNKNOWN)
    return Figures(
        measure,
        form(estimate.baseline),
        form(estimate.subject),
        signed(estimate.difference, form),
        interval_text(estimate, form),
        p_text(estimate.p),
        str(estimate.units),
    )


def arm_figures(comparison: Comparison) -> list[Figures]:
    baseline, subject = (_described(side, comparison.metric) for side in comparison.sides)
    return [Figures(measure, baseline[measure], subject[measure]) for measure in baseline]


def _described(side: ArmSummary, metric: str) -> dict[str, str]:
    scores = {}
    for key, name in METRIC_NAMES.items():
        if key != metric:
            score = getattr(side, key)
            scores[name] = UNKNOWN if score is None else score_text(score)
    return scores | {
        "unresolved": UNKNOWN if side.unresolved is None else f"{side.unresolved:.1%}",
        "near misses": str(side.near),
        "runs counted": str(side.runs),
        "called tool": str(side.called),
        "out of clock": str(side.out_of_clock),
        "void runs": str(side.void),
    }
