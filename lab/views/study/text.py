"""A study's result for a terminal of 80 columns: the outcomes first, and then the figures."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from lab.bench.study.comparison import Comparison
from lab.bench.study.terms import StudyRow
from lab.formats import plain
from lab.formats.table import aligned, width_of
from lab.views.study.figures import Figures, arm_figures, tested_figures
from lab.views.study.wording import (
    UNFINISHED,
    cautions,
    caveat_of,
    finding,
    legend,
    title,
    warnings,
)

_WIDTH = 80


def result_text(row: StudyRow, comparisons: Sequence[Comparison]) -> str:
    spent = f"Cost of the whole study: {row.spent.cost_text}."
    if not comparisons:
        return "\n".join(map(_filled, (UNFINISHED, *row.notes, spent)))
    remarks = filter(None, (caveat_of(row), *row.notes, *cautions(row)))
    blocks = [
        *("\n".join(_outcome(row, comparison)) for comparison in comparisons),
        *map(_filled, remarks),
        *map(_table, comparisons),
        _filled(legend(comparisons)),
        spent,
    ]
    return "\n\n".join(blocks)


def _outcome(row: StudyRow, comparison: Comparison) -> Iterator[str]:
    yield _filled(f"{title(comparison)}: {comparison.outcome}")
    yield _filled(finding(comparison, row.analysis.margin), "  ")
    for warning in warnings(row, comparison):
        yield _filled(f"Take care. {warning}", "  ")


def _table(comparison: Comparison) -> str:
    """Its columns bear the subjects' names where there is room for them."""
    rows = [*tested_figures(comparison), *arm_figures(comparison)]
    names = plain(comparison.baseline), plain(comparison.subject)
    head = Figures("", *names, "difference", "95% interval", "p", "units")
    lines = aligned([head, *rows])
    if width_of(lines) > _WIDTH:
        lines = aligned([head._replace(baseline="baseline", subject="subject"), *rows])
    return "\n".join((_filled(title(comparison)), *lines))


def _filled(text: str, indent: str = "") -> str:
    return fill(
        plain(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
