"""One source file's definitions, references and calls."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from tree_sitter import Node, Parser, Query, QueryCursor

from lab.bench.index.languages import Language
from lab.formats.syntax import parser_of

# Grammars trail their languages, so a file with a small error is kept for what did parse.
_MOST_BROKEN = 0.25
# Bounds the time a query spends on a generated file that nests without end.
_DEEPEST = 400


def read_symbols(language: Language, source: bytes) -> dict[str, Any] | None:
    """The file's entry in the index, or None if it is unparsable."""
    parser, defining, using = _load(language)
    root = parser.parse(source).root_node
    if _broken_bytes(root) > _MOST_BROKEN * len(source):
        return None
    definitions, defined = set(), set()
    for _, match in _cursor(defining).matches(root):
        name = match.pop("name")[0]
        ((kind, (whole,)),) = match.items()
        defined.add(name.start_byte)
        definitions.add((_text(name), kind, _line(name), _line(whole), whole.end_point[0] + 1))
    used = _cursor(using).captures(root)
    variables = {node.text for node in used.get("local", ())}
    calls = [*used.get("call", ()), *(n for n in used.get("bare", ()) if n.text not in variables)]
    return {
        "language": language.name,
        "definitions": sorted(definitions, key=lambda row: (row[2], row)),
        "references": _lines_by_name(used.get("reference", ()), defined),
        "calls": _lines_by_name(calls, defined),
    }


@cache
def _load(language: Language) -> tuple[Parser, Query, Query]:
    parser = parser_of(language.grammar)
    assert parser.language
    names = " ".join(f"({name})" for name in language.names.split())
    uses = f"[{names}] @reference {language.calls}"
    return parser, Query(parser.language, language.definitions), Query(parser.language, uses)


def _cursor(query: Query) -> QueryCursor:
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(_DEEPEST)
    return cursor


def _broken_bytes(root: Node) -> int:
    broken, open_nodes = 0, [root]
    while open_nodes:
        node = open_nodes.pop()
        if node.is_error:
            broken += node.end_byte - node.start_byte
        elif node.has_error:
            open_nodes += node.children
    return broken


def _lines_by_name(nodes: Iterable[Node], defined: set[int]) -> dict[str, list[int]]:
    lines = defaultdict(set)
    for node in nodes:
        if node.start_byte not in defined:
            lines[_text(node)].add(_line(node))
    return {name: sorted(lines[name]) for name in sorted(lines)}


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _line(node: Node) -> int:
    return node.start_point[0] + 1
