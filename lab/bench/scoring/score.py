"""An answer's recall of the gold."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.bench.scenario import GoldRow, load_scenario
from lab.bench.scoring.citations import Citation, find_citations
from lab.bench.scoring.claims import claims_in, unresolved_in
from lab.bench.scoring.code import Code, code_in
from lab.bench.scoring.paths import Paths
from lab.formats import LabError
from lab.store.files import shown


class Score(NamedTuple):
    """`cited` of the `total` gold rows are `hits`, among all the `places` that were cited."""

    recall: float
    cited: int
    total: int
    places: int
    hits: tuple[str, ...]
    precision: float = 0
    f1: float = 0
    near: int = 0
    citations: int = 0
    unresolved: int | None = None


def score(
    citations: Iterable[Citation], gold: Sequence[GoldRow], code: Code | None = None
) -> Score:
    """Each line of a range is a place. A range too long to cite anything is one."""
    cited: set[tuple[str, int]] = set()
    idle: set[tuple[object, ...]] = set()
    claims = claims_in(citations, gold, code)
    for citation in claims:
        lines = {(citation.path, line) for line in citation.lines}
        if len(citation.files) == 1 and lines:
            cited |= lines
        else:
            idle |= lines or {(citation.path, citation.first, citation.last)}
    hits = tuple(row.at for row in gold if (row.path, row.line) in cited)
    places = len(cited) + len(idle)
    precision, f1 = len(hits) / max(places, 1), 2 * len(hits) / (places + len(gold))
    unresolved = len(unresolved_in(claims, gold, code)) if code else None
    return Score(
        len(hits) / len(gold),
        len(hits),
        len(gold),
        places,
        hits,
        precision,
        f1,
        0,
        len(claims),
        unresolved,
    )


def load_gold(scenario: Path) -> Sequence[GoldRow]:
    if gold := load_scenario(scenario, required=("gold",)).gold:
        return gold
    raise LabError(f'{shown(scenario)}:1: the gold is empty. Add rows like {{at: "a.py:12"}}.')


def score_text(answer: str, gold: Sequence[GoldRow], folder: Path | None) -> Score:
    """`folder` is the repository. Without it, only whole paths from its root count."""
    gold_files = {row.path for row in gold}
    if not folder:
        return score(find_citations(answer, Paths((), gold_files)), gold)
    if not folder.is_dir():
        raise LabError(f"{shown(folder)} is not a folder. Give -in the repository's root.")
    code = code_in(folder, gold_files)
    roots = (str(folder.absolute()), str(folder.resolve()))
    return score(find_citations(answer, code.paths, roots), gold, code)
