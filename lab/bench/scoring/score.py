"""An answer's recall of the gold."""

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import frozen

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import Citation


@frozen
class Score:
    hits: tuple[str, ...]
    total: int
    places: int

    @property
    def cited(self) -> int:
        return len(self.hits)

    @property
    def recall(self) -> float:
        return self.cited / self.total

    def as_data(self) -> dict[str, Any]:
        return {
            "recall": self.recall,
            "cited": self.cited,
            "total": self.total,
            "places": self.places,
            "hits": list(self.hits),
        }


def score(citations: Iterable[Citation], gold: Sequence[GoldRow]) -> Score:
    """Each line of a range is a place. A range too long to cite anything is one."""
    cited: set[tuple[str, int]] = set()
    idle: set[tuple[object, ...]] = set()
    for citation in citations:
        lines = {(citation.path, line) for line in citation.lines}
        if len(citation.files) == 1 and lines:
            cited |= lines
        else:
            idle |= lines or {(citation.path, citation.first, citation.last)}
    hits = tuple(row.at for row in gold if (row.path, row.line) in cited)
    return Score(hits, len(gold), len(cited) + len(idle))
