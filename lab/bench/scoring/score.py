"""How much of the gold an answer cites, and how much else."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.bench.scenario import GoldRow, load_scenario
from lab.bench.scoring.citations import Citation, find_citations
from lab.bench.scoring.claims import claims_in, unresolved_in
from lab.bench.scoring.code import Code, code_in
from lab.bench.scoring.paths import Paths
from lab.bench.scoring.places import definitions_cited, lines_cited, near_misses
from lab.formats import LabError
from lab.store.files import shown


class Score(NamedTuple):
    """`cited` of the `total` gold rows are `hits`, among all the `places` that were cited.

    `near` counts the `near_misses`. It and `unresolved` can be told only from the repository.
    """

    recall: float
    cited: int
    total: int
    places: int
    hits: tuple[str, ...]
    precision: float = 0
    f1: float = 0
    near: int = 0
    near_misses: tuple[str, ...] = ()
    citations: int = 0
    unresolved: int | None = None


def score(
    citations: Iterable[Citation], gold: Sequence[GoldRow], code: Code | None = None
) -> Score:
    citations = list(citations)
    claims = claims_in(citations, gold, code)
    unresolved = len(unresolved_in(claims, gold, code)) if code else None
    if any(row.span for row in gold):
        places = set(definitions_cited(citations, gold, code))
    else:
        places = set(lines_cited(citations))
    hits = tuple(row.at for row in gold if (row.path, row.lines) in places)
    missed = [row for row in gold if (row.path, row.lines) not in places]
    near = tuple(row.at for row in near_misses(claims, missed, code)) if code else ()
    return Score(
        recall=len(hits) / len(gold),
        cited=len(hits),
        total=len(gold),
        places=len(places),
        hits=hits,
        precision=len(hits) / max(len(places), 1),
        f1=2 * len(hits) / (len(places) + len(gold)),
        near=len(near),
        near_misses=near,
        citations=len(claims),
        unresolved=unresolved,
    )


def load_gold(scenario: Path, strict: bool = False) -> Sequence[GoldRow]:
    if gold := load_scenario(scenario, required=("gold",), strict=strict).gold:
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
