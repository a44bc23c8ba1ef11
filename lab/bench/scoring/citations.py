"""Finding the places that an answer cites.

Line numbers belong to the file that they are joined to, as in `a.py:12` or "line 12 of a.py".
Bare ones belong to the last file named before them on their line, or else to the file that the
line is under.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lab.bench.scoring.paths import Paths
from lab.bench.scoring.reading.layout import Layout
from lab.bench.scoring.reading.names import Named, Names
from lab.bench.scoring.reading.pairing import paired, parts_of
from lab.bench.scoring.reading.records import objects_as_prose, tables_as_prose
from lab.bench.scoring.reading.text import cleaned

LONGEST_RANGE = 10


class Citation(NamedTuple):
    """`files` are all that `written` may mean."""

    written: str
    files: tuple[str, ...]
    first: int
    last: int

    @property
    def is_placed(self) -> bool:
        return len(self.files) == 1

    @property
    def path(self) -> str:
        return self.files[0] if self.is_placed else self.written

    @property
    def at(self) -> str:
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"

    @property
    def lines(self) -> range:
        """Nothing, for a range too long to point at a line."""
        return range(self.first, self.last + 1 if self.last - self.first < LONGEST_RANGE else 0)


def find_citations(answer: str, paths: Paths, roots: Iterable[str] = ()) -> Iterator[Citation]:
    """`roots` are the folders under which an absolute path is one of `paths`."""
    names, layout = Names(paths), Layout()
    lines = objects_as_prose(cleaned(answer, roots)).split("\n")
    for line in tables_as_prose(lines, lambda cell: any(names.within(cell, 0, len(cell)))):
        if not (text := layout.open(line)):
            continue
        parts = list(parts_of(text, names, layout.is_listing))
        cited = None
        for file, mention in paired(text, parts, layout.file):
            if not file.is_file:
                continue
            cited = file
            if file.written:
                yield from (Citation(file.written, file.files, *span) for span in mention.spans)
        layout.close(text, [p for p in parts if isinstance(p, Named) and p.is_file], cited)
