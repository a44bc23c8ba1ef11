"""The pieces of a file that a commit changed, as they were before it."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from lab.bench.mining.outline import STATEMENT, FileOutline, Piece, outline
from lab.bench.scenario import GoldRow
from lab.bench.scoring.code import Definition


class FileGold(NamedTuple):
    """`mark` is the same for the same edit, wherever in the file it was made."""

    rows: list[GoldRow]
    mark: tuple[object, ...]


def gold_of(path: str, old: bytes, new: bytes) -> FileGold:
    before, after = outline(path, old), outline(path, new)
    gone, come = _differences(before.pieces, after.pieces)
    changed = [piece.extent for piece in gone]
    changed += [each for each in _grown(before, after) if not _holds_any(each, changed)]
    rows = {each.line: _row(path, each) for each in changed}
    mark = path, *(tuple(piece.code for piece in side) for side in (gone, come))
    return FileGold([rows[line] for line in sorted(rows)], mark)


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
    """The classes that gained a method."""

    def pairs(side: FileOutline) -> set[tuple[str, str]]:
        return {(owner.name, name) for owner, names in side.members.items() for name in names}

    gainers = {owner for owner, _ in pairs(after) - pairs(before)}
    names = Counter(owner.name for owner in before.members)
    return [owner for owner in before.members if owner.name in gainers and names[owner.name] == 1]


def _holds_any(outer: Definition, others: list[Definition]) -> bool:
    return any(outer.first <= each.line <= outer.last for each in others)


def _row(path: str, extent: Definition) -> GoldRow:
    what = "this statement" if extent.kind == STATEMENT else extent.name
    return GoldRow(
        path, extent.line, f"the commit changed {what}", span=(extent.first, extent.last)
    )
