"""What a study found, and what to bear in mind, in sentences for the terminal and the page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lab.bench.phases.wording import CAVEAT
from lab.bench.settings import NONE
from lab.bench.study.comparison import Comparison
from lab.bench.study.pairing import REPOSITORY
from lab.bench.study.signflip import fewest_units
from lab.bench.study.terms import CHOSEN, EQUIVALENT, HELPS, HURTS, MINED, StudyRow
from lab.formats import brief, counted, listed
from lab.views.study.figures import METRIC_NAMES, ends_of, interval_text, score_text, signed

_MOST_REASONS = 3
UNFINISHED = "There is no outcome until every run has finished."


def caveat_of(row: StudyRow) -> str | None:
    return CAVEAT if row.measures_no_model else None


def title(comparison: Comparison) -> str:
    model = f", model {comparison.model}" if comparison.model else ""
    return f"{_named(comparison.subject)} against {_named(comparison.baseline)}{model}"


def _named(subject: str) -> str:
    return "no tool" if subject == NONE else subject


def units_text(unit: str, number: int) -> str:
    return counted(number, unit, "repositories" if unit == REPOSITORY else "")


def finding(comparison: Comparison, margin: float) -> str:
    """What the outcome means, with the figures that it rests on."""
    estimate, metric = comparison.estimate, METRIC_NAMES[comparison.metric]
    if estimate.difference is None:
        return "No pair of runs is left to compare."
    units = units_text(comparison.unit, estimate.units)
    evidence = f"(95% interval {interval_text(estimate)}, over {units})"
    if comparison.outcome in (HELPS, HURTS):
        moves = "raises" if comparison.outcome == HELPS else "lowers"
        size = score_text(abs(estimate.difference))
        said = f"It {moves} {metric} by {size} {evidence}, which chance is unlikely to explain."
        if abs(estimate.difference) < margin:
            said += f" But that is less than the margin of {margin:g}."
        return said
    differs = f"The difference in {metric} is {signed(estimate.difference)}"
    if comparison.outcome == EQUIVALENT:
        return f"{differs} {evidence}. That rules out more than {margin:g}, the margin, either way."
    ends = ends_of(estimate)
    if not ends:
        said = f"{differs} over {units}, but fewer than {fewest_units()} can decide nothing."
    elif min(ends) > 0 or max(ends) < 0:
        said = f"{differs} {evidence}, but among several comparisons that may be chance."
    else:
        said = f"{differs} {evidence}. That may be chance, or a difference that matters."
    if comparison.needed:
        needed = units_text(comparison.unit, comparison.needed)
        said += f" It would take about {needed} in all to tell."
    return said


def warnings(row: StudyRow, comparison: Comparison) -> Iterator[str]:
    """Why this comparison may not be what it seems."""
    names = (comparison.baseline, comparison.subject)
    for name, side in zip(names, comparison.sides, strict=True):
        if name == NONE and side.called:
            yield (
                f"{counted(side.called, 'run')} that should have had no tool called one, "
                "which can hide a difference."
            )
        if name != NONE and side.runs and not side.called:
            yield f"No run called {name}, so this does not show what using it does."
    if comparison.dropped:
        dropped = f"{counted(comparison.dropped, 'pair')} had a void run, and did not count"
        yield ": ".join(filter(None, (dropped, _void_reasons(row, comparison)))) + "."


def _void_reasons(row: StudyRow, comparison: Comparison) -> str:
    reasons: Counter[str] = Counter()
    for cell, result in ((run.cell, run.result) for run in row.runs):
        is_compared = cell.subject in (comparison.baseline, comparison.subject)
        if is_compared and cell.model == comparison.model and result and result.void:
            because = brief(result.because or "no reason is recorded", 160).rstrip(".")
            reasons[f"with {_named(cell.subject)} ({because})"] += 1
    told = (f"{counted(count, 'run')} {reason}" for reason, count in reasons.most_common())
    return listed(told, _MOST_REASONS)


def cautions(row: StudyRow) -> Iterator[str]:
    """What holds for all of a study's comparisons."""
    origins = {(run.cell.repository, run.cell.scenario): run.cell.origin for run in row.runs}
    counts, scenarios = Counter(origins.values()), counted(len(origins), "scenario")
    if counts[CHOSEN]:
        yield (
            f'Labelled "{CHOSEN}": {counts[CHOSEN]} of {scenarios}. The loop keeps a question '
            "because the tool did well on it, so these flatter the subject."
        )
    if counts[MINED]:
        yield (
            f"Mined from history: {counts[MINED]} of {scenarios}. "
            "A model may have seen a public commit in its training."
        )


def legend(comparisons: Sequence[Comparison]) -> str:
    corrected = ""
    if len(comparisons) > 1:
        corrected = f" Each p is corrected for the {len(comparisons)} comparisons; no interval is."
    return (
        f"Scores, cost, tokens and time are means for one run.{corrected} Unresolved is the share "
        "of citations that name no line of the repository, or could mean several. A near miss "
        "cites the right definition at another line."
    )
