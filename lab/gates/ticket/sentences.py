"""An oath's text, cut into paragraphs and sentences that know where they stand."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from attrs import evolve, frozen

_QUOTED = (
    r'(?<!\w)"(?:[^"\\]|\\.)*"'
    r"|(?<!\w)'(?:[^'\\\n]|\\.)*'(?!\w)"  # an apostrophe opens nothing
    r"|`[^`]*`|\u201c[^\u201c\u201d]*\u201d"
)
_PROSE = r"<!--\s*(?i:prose)\s*-->"
_STOP = r"(?<![.!?])[.!?]++"
_ENDS = re.compile(
    rf"{_QUOTED}|(?P<end>(?:{_STOP}\s*+)?{_PROSE}[.!?]*|{_STOP}(?=\s|\Z))",
    re.DOTALL,
)
_SPACES = re.compile(rf"({_QUOTED})|\s+", re.DOTALL)


class Place(NamedTuple):
    """`offset` counts bytes of the file as saved; `line` and `column` count from 1."""

    offset: int
    line: int
    column: int


@frozen
class Sentence:
    """`text` lacks the full stop, which is `stop`. `lines` is set if it spans several."""

    text: str
    place: Place
    stop: str = ""
    prose: bool = False
    lines: "tuple[Sentence, ...]" = ()

    def as_data(self) -> dict[str, Any]:
        at = self.place
        return {"sentence": self.text, "offset": at.offset, "line": at.line, "column": at.column}


Oath = tuple[tuple[Sentence, ...], ...]
# A line's number, and how many characters of it come before the text.
FenceLine = tuple[int, int, str]
Locate = Callable[[int, int], Place]


def paragraphs(rows: Sequence[FenceLine], locate: Locate) -> Oath:
    groups = groupby(rows, key=lambda row: bool(row[2].strip()))
    found = (tuple(_sentences(list(group), locate)) for filled, group in groups if filled)
    return tuple(paragraph for paragraph in found if paragraph)


def _sentences(rows: list[FenceLine], locate: Locate) -> Iterator[Sentence]:
    text = "\n".join(row[2] for row in rows)

    def piece(start: int, words: str) -> Sentence:
        start += len(words) - len(words.lstrip())
        line, margin, _ = rows[text.count("\n", 0, start)]
        column = margin + start - text.rfind("\n", 0, start)
        folded = _SPACES.sub(lambda m: m[1].replace("\n", " ") if m[1] else " ", words.strip())
        return Sentence(folded, locate(line, column))

    ends = [(m.start(), m.end(), m["end"]) for m in _ENDS.finditer(text) if m["end"]]
    start = 0
    for end, after, ending in (*ends, (len(text), len(text), "")):
        if (words := text[start:end]).strip():
            stop = re.sub(rf"{_PROSE}|\s", "", ending)
            prose = "<!--" in ending
            lines = [piece(start + m.start(), m[0]) for m in re.finditer(r"\S.*", words)]
            lines[-1] = evolve(lines[-1], stop=stop, prose=prose)
            several = tuple(lines) if len(lines) > 1 else ()
            yield evolve(piece(start, words), lines=several, stop=stop, prose=prose)
        start = after
