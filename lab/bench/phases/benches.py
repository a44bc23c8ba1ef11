"""Every bench that a repository has had, so that a win is not told without the losses."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from lab.bench.arms.results import ARMS, LEAST_GAP, results_in
from lab.bench.phases import wording
from lab.core.cost import quantity
from lab.core.record import Attempt
from lab.formats import counted
from lab.store.files import read_json
from lab.turn.phase import Phase

WON, LOST, UNJUDGED, UNFINISHED = "won", "lost", "not judged", "not finished"
_RESULTS = {"WIN CONFIRMED": WON, "DoD FAIL": LOST, "DIAGNOSIS": LOST}


class PastBench(NamedTuple):
    attempt: Attempt
    result: str
    found: str


def benches_of(phase: Phase) -> list[PastBench]:
    """Oldest first. A try that was cut short counts if it had answers that no later try took."""
    attempts, tree, prices = phase.history.attempts, phase.state.tree, phase.settings.prices
    tries = {
        at: results_in(tree / attempt.folder, prices)
        for at, attempt in enumerate(attempts)
        if attempt.phase == "bench"
    }
    reused = {result.reused_from for results in tries.values() for result in results}
    benches = []
    for at, results in tries.items():
        attempt = attempts[at]
        if attempt.verdict:
            benches.append(_judged(phase, attempt, attempts[at + 1 :]))
            continue
        left = [
            f"{result.name} cited {result.cited} of {result.total}."
            for result in results
            if not (result.void or result.reused_from)
            and f"{attempt.folder}/{ARMS}/{result.name}" not in reused
        ]
        if left:
            benches.append(PastBench(attempt, UNFINISHED, wording.sentences(*left)))
    return benches


def _judged(phase: Phase, bench: Attempt, later: Sequence[Attempt]) -> PastBench:
    own = takewhile(lambda attempt: not (attempt.phase == "bench" and attempt.verdict), later)
    judgments = [attempt for attempt in own if attempt.verdict in _RESULTS]
    if not judgments:
        # To run it again before its report does not undo a loss.
        gaps = read_json(phase.state.tree / bench.artifact).get("gaps")
        is_short = isinstance(gaps, list) and any((quantity(gap) or 0) < LEAST_GAP for gap in gaps)
        return PastBench(bench, LOST if is_short else UNJUDGED, bench.table)
    last = judgments[-1]
    # A report's table has the figures, and a harvest's does not.
    found = last.table if last.phase == "report" else wording.sentences(bench.table, last.table)
    return PastBench(bench, _RESULTS[str(last.verdict)], found)


def tally(benches: Sequence[PastBench]) -> str:
    """As in "3 benches: 2 lost, 1 won"."""
    results = Counter(bench.result for bench in benches)
    parts = ", ".join(f"{count} {result}" for result, count in results.items())
    return f"{counted(len(benches), 'bench', 'benches')}: {parts}"


def section(benches: Sequence[PastBench]) -> str:
    if not benches:
        return ""
    rows = (
        (bench.attempt.folder, bench.attempt.cycle, bench.attempt.anchor or "", *bench[1:])
        for bench in benches
    )
    header = ("bench", "cycle", "anchor", "result", "found")
    return f"## Every bench\n\n{wording.table(header, rows)}"
