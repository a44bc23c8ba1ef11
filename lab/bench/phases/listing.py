"""Telling an answer from a listing, which owes its recall to its length."""

from collections.abc import Collection, Iterable, Sequence

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import LONGEST_RANGE, Citation
from lab.bench.scoring.code import Code
from lab.bench.scoring.score import score
from lab.git.pin import as_text

# A precision of 0.02. A ten-line range for each row gives 0.10, which leaves room for context.
MOST_PLACES_A_HIT = 50
# Nine tenths.
_MOST_CITED_A_SPARED = 9

Place = tuple[str, int]


def listing_fault(citations: Sequence[Citation], gold: Sequence[GoldRow], code: Code) -> str | None:
    """What makes the answer a listing, in words that complete "it ...", if it is one."""
    found = score(citations, gold, code)
    if not found.cited:
        return None
    if found.places > MOST_PLACES_A_HIT * found.cited:
        return f"cites {found.places} places for {found.cited} of the gold, a precision under 0.02"
    # In a small repository even a listing of every line has a fair precision.
    cited = {(each.path, line) for each in citations if each.is_placed for line in each.lines}
    gold_files, rows = {row.path for row in gold}, {(row.path, row.line) for row in gold}
    exceeds_ranges = sum(path in gold_files for path, _ in cited) > LONGEST_RANGE * len(gold)
    if exceeds_ranges and _covers(cited, rows, gold_files, code):
        return "cites over nine tenths of the lines in the gold's files"
    if _covers(cited, rows, code.paths.files, code):
        return "cites over nine tenths of the lines in the repository"
    return None


def _covers(cited: set[Place], rows: Collection[Place], files: Iterable[str], code: Code) -> bool:
    """Whether nearly all the lines of `files` are cited, the gold and blank lines aside."""
    taken = spared = 0
    for path in files:
        for number, line in enumerate((as_text(code.read(path)) or b"").split(b"\n"), 1):
            if not line.strip() or (path, number) in rows:
                continue
            if (path, number) in cited:
                taken += 1
            else:
                spared += 1
        if spared * _MOST_CITED_A_SPARED >= len(cited):  # the other files need not be read
            return False
    return taken > spared * _MOST_CITED_A_SPARED
