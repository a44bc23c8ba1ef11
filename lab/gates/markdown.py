"""A report as Markdown, for a pull request or a CI summary.

Test names and output are a stranger's text. They go in code spans and fences, or are escaped, so
that they can end no table or fence, mention nobody and link to nothing.
"""

import re
from collections.abc import Iterable, Iterator

from lab.formats import Exit, brief, counted, plain
from lab.formats.excerpt import excerpt
from lab.formats.markdown import code_span, escaped, fenced
from lab.gates.render import diagnosis, heading, remarks, told_loss
from lab.gates.report import Report

_MOST_BYTES = 60_000  # a comment on GitHub holds 65,536 characters
_ROWS, _EVIDENCE = 30, 6000
_CUT = "*The rest is left out for its length. `-json` has all of it.*"
_TITLES: dict[int, str] = {
    0: "passed",
    Exit.BLOCKED: "could not judge",
    Exit.FAILED: "failed",
    Exit.DRIFT: "drift",
    Exit.REJECTED: "rejected",
    Exit.SUSPECT: "suspect",
}
# A forge finds these after it has undone the escapes. A word joiner breaks them, unseen.
_LIVE = re.compile(r"(?i)[@#](?=\w)|\bgh-(?=\d)|:(?=//)|\bwww(?=\.)")


def markdown(report: Report) -> str:
    kept: list[str] = []
    size = len(_CUT)
    for block in filter(None, _blocks(report)):
        size += len(block.encode()) + 2
        if size > _MOST_BYTES:
            return "\n\n".join([*kept, _CUT])
        kept.append(block)
    return "\n\n".join(kept)


def stopped(code: int, why: str) -> str:
    """For an error that left no report."""
    return f"{_title(code)}\n\n{_words(why, 2000)}"


def _blocks(report: Report) -> Iterator[str]:
    """The most important first, since the end may be cut."""
    yield _title(report.exit)
    yield _words(report.because, 2000)
    yield _words(heading(report.scope)) if report.scope else f"Ticket: {_code(report.ticket)}"
    yield _table(report)
    yield from _section("Regressions", map(_code, report.listed("regressions")))
    yield from _section("Suspect", (_words(each.why) for each in report.suspicions))
    losses = (told_loss(loss, _code) for loss in report.losses)
    yield from _section("Old tests that may now guard less", losses)
    yield from _section("New tests that pass without the change", map(_code, report.pass_on_base))
    yield from _section("Flaky", map(_code, report.listed("flaky")))
    notes = (note for note in report.notes if note != report.on_new_tests)
    yield from _section("Notes", map(_words, (*remarks(report), *notes)))
    for rung in (rung for rung in report.outcomes if rung.stops):
        yield _folded(f"What {brief(rung.id, 60)} printed", _fence(diagnosis(report, rung)))
    if report.frozen and report.frozen.changed:
        yield _folded("The frozen files that changed", _fence(report.frozen.diff, "diff"))
    for number, suspicion in enumerate(report.suspicions, 1):
        if suspicion.evidence:
            yield _folded(f"Evidence for suspicion {number}", _fence(suspicion.evidence, "diff"))
    if excused := report.listed("excused"):
        title = (
            f"Excused, as skipped, or failing before the change: {counted(len(excused), 'test')}"
        )
        yield _folded(title, _bullets(map(_code, excused)))
    if report.exit and report.command:
        yield f"To run it again: {_code(report.command, 1000)}"


def _title(code: int) -> str:
    return f"## sense-lab verify: {_TITLES.get(code, 'error')} (exit {code})"


def _table(report: Report) -> str:
    rows = [
        f"| {_words(rung.id, 60)} | {rung.result} | {_words(rung.summary, 300)} |"
        for rung in report.outcomes
    ]
    if not rows:
        return ""
    return "| gate | result | detail |\n|---|---|---|\n" + _first(rows, "| and {} more | | |")


def _section(title: str, items: Iterable[str]) -> Iterator[str]:
    if bullets := _bullets(items):
        yield f"### {title}\n\n{bullets}"


def _bullets(items: Iterable[str]) -> str:
    return _first([f"- {item}" for item in items], "- and {} more")


def _first(lines: list[str], more: str) -> str:
    if rest := lines[_ROWS:]:
        lines = [*lines[:_ROWS], more.format(len(rest))]
    return "\n".join(lines)


def _folded(title: str, block: str) -> str:
    """Markdown's escapes mean nothing in a summary, so it keeps only harmless characters."""
    title = re.sub(r"[^\w ,:.-]", "?", title)
    return f"<details><summary>{_inert(title)}</summary>\n\n{block}\n\n</details>"


def _words(text: str, width: int = 500) -> str:
    return escaped(brief(plain(text), width), _inert)


def _inert(text: str) -> str:
    return _LIVE.sub("\\g<0>\u2060", text)


def _code(text: str, width: int = 200) -> str:
    return code_span(brief(plain(text), width))


def _fence(text: str, language: str = "text") -> str:
    return fenced(excerpt(text, _EVIDENCE), language)
