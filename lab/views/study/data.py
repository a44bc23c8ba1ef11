"""A study as the last line of `study -json`. What is not known is null."""

from collections.abc import Sequence
from typing import Any

from lab.bench.study.comparison import Comparison, Estimate
from lab.bench.study.terms import CHOSEN, StudyRow
from lab.views.position import exit_status
from lab.views.study.wording import caveat_of


def study_data(row: StudyRow, comparisons: Sequence[Comparison]) -> dict[str, Any]:
    results = [run.result for run in row.runs if run.result]
    return {
        "study": row.study,
        "standing": row.standing,
        "exit": exit_status(row.standing),
        "comparisons": [_comparison_data(each, row.analysis.margin) for each in comparisons],
        "because": row.because,
        "next": row.next,
        "runs": {
            "total": len(row.runs),
            "finished": len(results),
            "void": sum(result.void for result in results),
        },
        "cost_usd": row.spent.cost_usd,
        "cost_partial": row.spent.partial,
        "notes": list(row.notes),
        "caveat": caveat_of(row),
    }


def _comparison_data(comparison: Comparison, margin: float) -> dict[str, Any]:
    baseline, subject = comparison.sides
    return {
        "model": comparison.model,
        "baseline": comparison.baseline,
        "subject": comparison.subject,
        "metric": comparison.metric,
        "unit": comparison.unit,
        **_estimate_data(comparison.estimate),
        "outcome": comparison.outcome,
        "margin": margin,
        "needed": comparison.needed,
        "dropped": comparison.dropped,
        "void": baseline.void + subject.void,
        "chosen_for_gap": sum(pair.origin == CHOSEN for pair in comparison.pairs),
        "arms": {"baseline": baseline._asdict(), "subject": subject._asdict()},
        **{name: _estimate_data(estimate) for name, estimate in comparison.spend.items()},
    }


def _estimate_data(estimate: Estimate) -> dict[str, Any]:
    return {
        "units": estimate.units,
        "baseline_mean": estimate.baseline,
        "subject_mean": estimate.subject,
        "difference": estimate.difference,
        "interval": list(estimate.interval),
        "p": estimate.p,
        "p_uncorrected": estimate.p_uncorrected,
    }
