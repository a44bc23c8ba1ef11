"""The places that citations point at: lines, or whole definitions where the gold has spans."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import LONGEST_RANGE, Citation
from lab.bench.scoring.code import Code

# A path, and some of its lines.
Extent = tuple[str, range]


class Nesting:
    """The innermost of a file's `definitions` at each line. One of `favoured` beats any other."""

    def __init__(self, definitions: Iterable[range], favoured: Iterable[range] = ()) -> None:
        self._all = sorted(favoured, key=len) + sorted(definitions, key=len)
        self._cuts = sorted({0, *(at for each in self._all for at in (each.start, each.stop))})
        self._owners: list[range | None] = [None] * len(self._cuts)
        for each in reversed(self._all):
            first, stop = self._index(each.start), self._index(each.stop)
            self._owners[first:stop] = [each] * (stop - first)

    def at(self, line: int) -> range | None:
        return self._owners[self._index(line)]

    def around(self, first: int, last: int) -> range | None:
        """The innermost that holds both lines."""
        return min((e for e in self._all if first in e and last in e), key=len, default=None)

    def across(self, first: int, last: int) -> Iterator[tuple[range | None, int]]:
        """Those from one line to another, each with how many of these lines are its own."""
        start, stop = self._index(first), self._index(last) + 1
        edges = [first, *self._cuts[start + 1 : stop], last + 1]
        for at, owner in enumerate(self._owners[start:stop]):
            yield owner, edges[at + 1] - edges[at]

    def _index(self, line: int) -> int:
        return bisect_right(self._cuts, line) - 1


def lines_cited(citations: Iterable[Citation]) -> Iterator[Extent]:
    """Each line of a range is a place. A range too long to cite anything is one."""
    for citation in citations:
        if not citation.lines:
            yield _whole(citation)
        yield from ((citation.path, range(line, line + 1)) for line in citation.lines)


def definitions_cited(
    citations: Iterable[Citation], gold: Sequence[GoldRow], code: Code | None
) -> Iterator[Extent]:
    """A line stands for its innermost gold row, or else for its innermost definition."""

    @cache
    def outline(path: str) -> tuple[Nesting, set[range]]:
        rows = {row.lines for row in gold if row.path == path}
        return Nesting(_definitions(path, code), rows), rows

    for citation in citations:
        if not citation.is_placed or citation.first > citation.last:
            yield _whole(citation)
        else:
            yield from _definitions_of(citation, *outline(citation.path))


def _definitions_of(citation: Citation, nesting: Nesting, rows: set[range]) -> Iterator[Extent]:
    first, last = citation.first, citation.last
    shares = list(nesting.across(first, last))
    outside = sum(lines for owner, lines in shares if owner not in rows)
    if outside >= LONGEST_RANGE and not citation.lines:
        holder = nesting.around(first, last)
        yield (citation.path, holder) if holder else _whole(citation)
        return
    touched = {owner for owner, _ in shares if owner}
    if not touched:
        yield _whole(citation)
    for owner in touched:
        # The blank line before a method does not make its class a place too.
        holds_another = any(
            each != owner and each.start in owner and each[-1] in owner for each in touched
        )
        if owner in rows or not holds_another:
            yield citation.path, owner


def near_misses(
    citations: Sequence[Citation], missed: Iterable[GoldRow], code: Code
) -> Iterator[GoldRow]:
    """The rows of one line whose innermost definition is cited at another."""

    @cache
    def cited(path: str) -> tuple[Nesting, set[range | None]]:
        nesting = Nesting(_definitions(path, code))
        found: set[range | None] = set()
        for citation in by_path[path]:
            found.update(map(nesting.at, citation.lines))
            if not citation.lines:
                found.add(nesting.around(citation.first, citation.last))
        return nesting, found - {None}

    by_path: dict[str, list[Citation]] = {}
    for citation in citations:
        if citation.is_placed:
            by_path.setdefault(citation.path, []).append(citation)
    for row in missed:
        if not row.span and row.path in by_path:
            nesting, found = cited(row.path)
            if nesting.at(row.line) in found:
                yield row


def _definitions(path: str, code: Code | None) -> list[range]:
    return [range(each.first, each.last + 1) for each in code.definitions(path)] if code else []


def _whole(citation: Citation) -> Extent:
    return citation.path, range(citation.first, citation.last + 1)
