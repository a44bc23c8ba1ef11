"""What a pair of arms must show, in every phase alike, and the five checks of a win."""

from fractions import Fraction
from typing import NamedTuple

from lab.bench.arms.results import LEAST_GAP, ArmResult, Pair, arms_of
from lab.bench.phases import wording
from lab.bench.phases.listing import listing_fault
from lab.bench.phases.measurement import Measurement
from lab.bench.phases.wording import MOST_LISTED
from lab.bench.scoring.claims import unresolved_in
from lab.core.plan import PROMPT
from lab.formats import counted, limits, listed
from lab.store.files import read_bytes

MOST_UNRESOLVED = Fraction(1, 5)


class Criterion(NamedTuple):
    check: str
    passed: bool
    detail: str


def shows_gap(measured: Measurement, pair: Pair) -> bool:
    """A baseline that is a listing can only narrow the gap, so its recall stands."""
    return pair.gap >= LEAST_GAP and not _listing(measured, pair.tool)


def diagnosis(measured: Measurement, pair: Pair) -> str:
    """Why a pair falls short. It names no row, or the next author would fit the gold to an arm."""
    baseline, tool = pair
    notes = [_listing(measured, tool)]
    if pair.gap < LEAST_GAP:
        if listing := _listing(measured, baseline):
            notes.append(listing)
        elif baseline.share * 2 > 1:
            notes.append(f"The baseline found too much without {tool.subject}.")
        if missed := tool.total - len(tool.hits):
            notes.append(f"The tool arm missed {missed} of {counted(tool.total, 'row')}.")
    if not tool.calls:
        notes.append(f"The tool arm never called {tool.subject}, so no gap is the tool's doing.")
    return wording.sentences(*notes)


def _listing(measured: Measurement, result: ArmResult) -> str:
    fault = listing_fault(measured.citations(result), measured.scenario.gold, measured.code)
    if not fault:
        return ""
    return f"The answer of {result.name} is a listing, whose recall shows nothing: it {fault}."


def checks_of(bench: Measurement) -> list[Criterion]:
    baselines, tools = zip(*bench.pairs, strict=True)
    gaps = f"gaps {' and '.join(wording.figure(pair.gap) for pair in bench.pairs)}."
    named = _named_files(bench)
    unresolved = "; ".join(_unresolved_text(bench, result) for result in tools)
    return [
        Criterion(
            "the gap is at least 0.50 in both pairs",
            all(shows_gap(bench, pair) for pair in bench.pairs),
            wording.sentences(gaps, *(_listing(bench, result) for result in tools)),
        ),
        Criterion(
            "the tool was used in every tool run",
            all(result.calls for result in tools),
            ", ".join(map(_calls_text, tools)) + ".",
        ),
        Criterion(
            "the tool was used in no baseline run",
            not any(result.calls for result in baselines),
            ", ".join(map(_calls_text, baselines)) + ".",
        ),
        Criterion(
            "no prompt names a gold file",
            not named,
            f"{listed(named, MOST_LISTED) or 'none does'}.",
        ),
        Criterion(
            "the citations resolve",
            all((r.unresolved or 0) <= MOST_UNRESOLVED * (r.citations or 0) for r in tools),
            f"{unresolved}. Up to a fifth of a run's citations may fail to resolve.",
        ),
    ]


def failures(checks: list[Criterion]) -> str:
    return wording.sentences(*(f'Failed "{c.check}": {c.detail}' for c in checks if not c.passed))


def _calls_text(result: ArmResult) -> str:
    return f"{counted(result.calls or 0, 'call')} in {result.name}"


def _named_files(bench: Measurement) -> list[str]:
    named = []
    for result in arms_of(bench.pairs):
        prompt = read_bytes(bench.arms / result.name / PROMPT, limits.PLAN_BYTES)
        files = bench.code.paths.named_in(
            prompt.decode(errors="replace"), bench.scenario.gold_files
        )
        named += [f"{path} in {result.name}" for path in files]
    return named


def _unresolved_text(bench: Measurement, result: ArmResult) -> str:
    if not result.unresolved:
        return f"all {result.citations} do in {result.name}"
    places = unresolved_in(bench.citations(result), bench.scenario.gold, bench.code)
    return (
        f"{wording.unresolved_rate(result)} do not in {result.name}: {listed(places, MOST_LISTED)}"
    )
