"""The places in a file that a commit changed, as they were before it."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from lab.bench.mining.outline import STATEMENT, FileOutline, Piece, outlines
from lab.bench.scenario import GoldRow
from lab.bench.scoring.code import Definition


class FileGold(NamedTuple):
    """`edit` and `places` tell the change and its rows apart from others, by no line number."""

    rows: list[GoldRow]
    edit: tuple[object, ...] = ()
    places: tuple[object, ...] = ()


def gold_of(path: str, old: bytes, new: bytes) -> FileGold:
    if not (versions := outlines(path, old, new)):
        return FileGold([])
    before, after = versions
    gone, come = _differences(before.pieces, after.pieces)
    changed = [piece.extent for piece in gone]
    for owner in _grown(before, after):
        if not any(_holds(owner, each) for each in changed):
            changed.append(owner)
    rows = {each.line: _row(path, each) for each in changed}
    edit = path, *(tuple(piece.code for piece in side) for side in (gone, come))
    places = path, *(text for line, text in enumerate(old.split(b"\n"), 1) if line in rows)
    return FileGold([rows[line] for line in sorted(rows)], edit, places)


def _differences(before: list[Piece], after: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """The pieces of each side that the other lacks. One that only moved is in both."""
    gone, come = [], []
    old, new = ([piece.code for piece in side] for side in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            gone += before[start:end]
            come += after[new_start:new_end]
    return _without(gone, come), _without(come, gone)


def _without(pieces: list[Piece], others: list[Piece]) -> list[Piece]:
    spare, left = Counter(piece.code for piece in others), []
    for piece in pieces:
        spare[piece.code] -= 1
        if spare[piece.code] < 0:
            left.append(piece)
    return left


def _grown(before: FileOutline, after: FileOutline) -> list[Definition]:
    """The classes that gained a member, innermost first."""

    def sizes(side: FileOutline) -> Counter[str]:
        extents = [piece.extent for piece in side.pieces]
        return Counter(t.name for t in side.types for each in extents if _holds(t, each))

    gained, names = sizes(after) - sizes(before), Counter(each.name for each in before.types)
    return [each for each in reversed(before.types) if gained[each.name] and names[each.name] == 1]


def _holds(outer: Definition, inner: Definition) -> bool:
    return outer.first <= inner.line <= outer.last


def _row(path: str, extent: Definition) -> GoldRow:
    what = "this statement" if extent.kind == STATEMENT else extent.name
    return GoldRow(
        path, extent.line, f"the commit changed {what}", span=(extent.first, extent.last)
    )
