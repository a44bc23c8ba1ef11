"""A report as text, for a terminal or for the next attempt's prompt."""

from collections.abc import Callable, Iterator
from textwrap import indent

from lab.formats import brief, counted, listed
from lab.formats.table import aligned
from lab.gates.report import Loss, Outcome, Report, Scope
from lab.gates.ticket.sentences import Sentence

_LISTED = 50
_LOSSES = {
    "deleted": "was deleted",
    "skipped": "is now skipped",
    "not run": "is no longer run",
    "weakened": "has fewer assertions, and lost",
    "rewritten": "asserts something else in place of",
}


def render(report: Report, whole: bool = False) -> str:
    """`whole` is for a prompt: all of a red gate's output, and the verdict is told apart."""
    rungs = sorted(report.outcomes, key=lambda rung: rung.tier or "human")
    red = [diagnosis(report, rung, whole) for rung in rungs if rung.stops]
    parts = [heading(report.scope)] if report.scope else []
    parts += ["\n".join(aligned(list(map(_cells, rungs)))), *red, "\n".join(_listing(report))]
    if report.frozen and report.frozen.changed:
        parts.append(f"{report.frozen.diff}\nTo see this diff: {report.frozen.command}")
    parts += [f"Suspect: {each.why}.\n{each.evidence}".rstrip() for each in report.suspicions]
    end = [] if whole else [report.because]
    if report.exit:
        end += [f"The whole output is in {report.log}."] if red and report.log else []
        end += [f"To run it again: {report.command}"] if report.command else []
    return "\n\n".join(filter(None, [*parts, "\n".join(end)]))


def heading(scope: Scope) -> str:
    files = counted(scope.files, "file")
    since = f"{files} changed since {scope.commit[:7]}, the merge base with {scope.rev}."
    loose = f" Uncommitted: {counted(scope.uncommitted, 'file')}." if scope.uncommitted else ""
    gates = f" Gates: {scope.gates_from}." if scope.files else ""
    return since + loose + gates


def told_loss(loss: Loss, quoted: Callable[[str], str]) -> str:
    was = listed((quoted(brief(each, 100)) for each in loss.was), 2)
    return f"{quoted(loss.test)} {_LOSSES[loss.how]} {was}".rstrip()


def _cells(rung: Outcome) -> tuple[str, ...]:
    return rung.id, f"{rung.tier}:{rung.check}" if rung.check else "", rung.result, rung.summary


def _at(report: Report, sentence: Sentence) -> str:
    return f"{report.ticket}:{sentence.place.line}:{sentence.place.column}"


def diagnosis(report: Report, rung: Outcome, whole: bool = False) -> str:
    if failure := rung.failure:
        lines = [f"{_at(report, failure.sentence)}: failure: {failure.sentence.text}"]
        lines += [f"  expected: {failure.expected!r}"] if failure.expected is not None else []
        lines += [f"  actual:   {failure.actual if failure.raised else repr(failure.actual)}"]
    else:
        at = f"{report.ticket}:{rung.line}:{rung.column}" if rung.line else report.ticket
        lines = [": ".join(filter(None, (at, rung.id))) + ("" if whole else f": {rung.summary}")]
        lines += [f"  $ {rung.command}"] if rung.command else []
    output = rung.gist if whole else rung.excerpt
    return "\n".join([*lines, *([indent(output, "  ")] if output else [])])


def remarks(report: Report) -> Iterator[str]:
    for drift in report.drift:
        sentence = drift.sentence
        yield f"{_at(report, sentence)}: drift (byte {sentence.place.offset}): {sentence.text}"
        yield f"  nearest step: {drift.nearest}" if drift.nearest else "  no step is defined"
    for sentence in report.prose:
        yield f"{_at(report, sentence)}: prose: {sentence.text}"
    for test in report.toothless:
        yield f"{test.file}:{test.line}: {test.test} asserts nothing."


def _listing(report: Report) -> Iterator[str]:
    yield from remarks(report)
    for kind in ("excused", "flaky"):
        yield from (f"{kind}: {test}" for test in report.listed(kind)[:_LISTED])
    for loss in report.losses[:_LISTED]:
        yield f"old test: {told_loss(loss, lambda text: f'`{text}`')}"
    if more := report.losses[_LISTED:]:
        yield f"old test: and {len(more)} more, which -json lists"
    yield from report.notes
