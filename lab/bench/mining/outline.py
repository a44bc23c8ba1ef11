"""A source file as the pieces that a commit may change, each with the code that is its own."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from lab.bench.index.build import index_file
from lab.bench.index.languages import Language, language_of
from lab.bench.mining.tokens import DECORATORS, code_under, lines_of, tokens_in
from lab.bench.scoring.code import Definition
from lab.formats.syntax import parser_of
from lab.git.pin import as_text

# A longer class or function is too easy to hit by chance to stand for what is inside it.
LONG_LINES = 100
STATEMENT = "statement"


class Piece(NamedTuple):
    """A definition or a statement. `code` has its tokens, less those of the pieces within it."""

    extent: Definition
    code: tuple[str, ...]


class FileOutline(NamedTuple):
    """`types` has the long classes too, which are no pieces themselves."""

    pieces: list[Piece]
    types: list[Definition]


def outlines(path: str, old: bytes, new: bytes) -> tuple[FileOutline, FileOutline] | None:
    """Two versions of a file, cut up alike. None, if the index would pass over either."""
    language, before, after = language_of(path), index_file(path, old), index_file(path, new)
    if not language or isinstance(before, str) or isinstance(after, str):
        return None
    was, now = ([Definition(*row) for row in entry["definitions"]] for entry in (before, after))
    # Judged once, or a class that grows past the limit would seem to have changed throughout.
    known = {each.name for each in was}
    judged = [*was, *(each for each in now if each.name not in known)]
    long = {each.name for each in judged if each.last - each.first >= LONG_LINES}
    return _outline(language, old, was, long), _outline(language, new, now, long)


def _outline(
    language: Language, data: bytes, definitions: list[Definition], long: set[str]
) -> FileOutline:
    text = (as_text(data) or b"").replace(b"\r\n", b"\n")
    root = parser_of(language.grammar).parse(text).root_node
    tokens = tokens_in(root, language.name)
    decorated = [_with_decorators(each, tokens.decorated) for each in definitions]
    named = _without_closures(decorated, long)
    wholes = [each for each in named if each.kind == "function" or each.name not in long]
    statements = _statements(root, named, language.name)
    loose = [_with_decorators(each, tokens.decorated) for each in statements]
    owners = {}
    for extent in (*loose, *wholes):  # the innermost is last
        owners.update(dict.fromkeys(range(extent.first, extent.last + 1), extent))
    code = defaultdict(list)
    for line, token in tokens.texts:
        if line in owners:
            code[owners[line]].append(token)
    pieces = [Piece(extent, tuple(own)) for extent, own in code.items()]
    return FileOutline(pieces, [each for each in named if each.kind == "type"])


def _with_decorators(definition: Definition, decorated: set[int]) -> Definition:
    first = definition.first
    while first - 1 in decorated:
        first -= 1
    return definition._replace(first=first)


def _without_closures(definitions: list[Definition], long: set[str]) -> list[Definition]:
    """Outermost first. What a short function defines is a part of that function."""
    kept, closed_until = [], 0
    for each in sorted(definitions, key=lambda each: (each.first, -each.last)):
        if each.last > closed_until:
            kept.append(each)
            if each.kind == "function" and each.name not in long:
                closed_until = each.last
    return kept


def _statements(root: Node, definitions: list[Definition], language: str) -> Iterator[Definition]:
    """The largest parts of the tree that hold no definition."""
    ends = {each.line: each.last for each in definitions}
    stack = code_under(root, language)
    while stack:
        node = stack.pop()
        first, last = lines_of(node)
        if any(ends.get(line, last + 1) <= last for line in range(first, last + 1)):
            stack += code_under(node, language)
        elif node.is_named and node.type not in DECORATORS:
            yield Definition("", STATEMENT, first, first, last)
