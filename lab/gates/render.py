"""A report as text, for a terminal or for the next attempt's prompt."""

from collections.abc import Iterator
from textwrap import indent

from lab.formats.table import aligned
from lab.gates.report import Outcome, Report
from lab.gates.ticket.sentences import Sentence

_LISTED = 50


def render(report: Report, whole: bool = False) -> str:
    """`whole` is for a prompt: all of a red gate's output, and the verdict is told apart."""
    rungs = sorted(report.outcomes, key=lambda rung: rung.tier or "human")
    red = [_diagnosis(report, rung, whole) for rung in rungs if rung.stops]
    parts = ["\n".join(aligned(list(map(_cells, rungs)))), *red, "\n".join(_remarks(report))]
    if report.frozen and report.frozen.changed:
        parts.append(f"{report.frozen.diff}\nTo see this diff: {report.frozen.command}")
    parts += [f"Suspect: {each.why}.\n{each.evidence}".rstrip() for each in report.suspicions]
    end = [] if whole else [report.because]
    if report.exit:
        end += [f"The whole output is in {report.log}."] if red and report.log else []
        end += [f"To run it again: {report.command}"] if report.command else []
    return "\n\n".join(filter(None, [*parts, "\n".join(end)]))


def _cells(rung: Outcome) -> tuple[str, ...]:
    return rung.id, f"{rung.tier}:{rung.check}" if rung.check else "", rung.result, rung.summary


def _at(report: Report, sentence: Sentence) -> str:
    return f"{report.ticket}:{sentence.place.line}:{sentence.place.column}"


def _diagnosis(report: Report, rung: Outcome, whole: bool) -> str:
    if failure := rung.failure:
        lines = [f"{_at(report, failure.sentence)}: failure: {failure.sentence.text}"]
        lines += [f"  expected: {failure.expected!r}"] if failure.expected is not None else []
        lines += [f"  actual:   {failure.actual if failure.raised else repr(failure.actual)}"]
    else:
        at = f"{report.ticket}:{rung.line}:{rung.column}" if rung.line else report.ticket
        lines = [f"{at}: {rung.id}" + ("" if whole else f": {rung.summary}")]
        lines += [f"  $ {rung.command}"] if rung.command else []
    output = rung.gist if whole else rung.excerpt
    return "\n".join([*lines, *([indent(output, "  ")] if output else [])])


def _remarks(report: Report) -> Iterator[str]:
    for drift in report.drift:
        sentence = drift.sentence
        yield f"{_at(report, sentence)}: drift (byte {sentence.place.offset}): {sentence.text}"
        yield f"  nearest step: {drift.nearest}" if drift.nearest else "  no step is defined"
    for sentence in report.prose:
        yield f"{_at(report, sentence)}: prose: {sentence.text}"
    for test in report.toothless:
        yield f"{test.file}:{test.line}: {test.test} asserts nothing."
    for kind in ("excused", "flaky"):
        yield from (f"{kind}: {test}" for test in report.listed(kind)[:_LISTED])
    yield from report.notes
