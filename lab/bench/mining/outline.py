"""A source file as the pieces that a commit may change, each with the code that is its own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from lab.bench.index.languages import language_of
from lab.bench.scoring.code import Definition, definitions_in
from lab.formats.rust import rust_code
from lab.formats.syntax import parser_of, text_of
from lab.git.pin import as_text

# A longer class or function is too easy to hit by chance to stand for what is inside it.
LONG_LINES = 100
STATEMENT = "statement"

_NO_CODE = re.compile(
    r".*comment|(future_)?import_(from_)?(statement|declaration)|(namespace_)?use_declaration"
    r"|extern_crate_declaration|using_directive|package_(clause|declaration)|line_continuation"
)
# These are imports too, but their grammars take them for other things.
_IMPORT = re.compile(
    rb"require(_relative|_once)?[ (]+['\"]|autoload[ (]|__all__\b|(pub\S* )?mod \w+;"
    rb"|(const|let|var) [^=]+= *require\([^()]*\)[\w.]*;?$|export (type )?(\*|\{)"
)
_DECORATORS = ("decorator", "attribute_item")


class Piece(NamedTuple):
    """A definition or a statement. `code` has its tokens, less those of the pieces within it."""

    extent: Definition
    code: tuple[str, ...]


class FileOutline(NamedTuple):
    """`members` has the names that each class defines."""

    pieces: list[Piece]
    members: dict[Definition, set[str]]


def outline(path: str, data: bytes) -> FileOutline:
    language, text = language_of(path), as_text(data)
    if not (language and text):
        return FileOutline([], {})
    root = parser_of(language.grammar).parse(text.replace(b"\r\n", b"\n")).root_node
    tokens, decorated = _tokens(root, language.name)
    found = [_with_decorators(each, decorated) for each in definitions_in(path, data)]
    parents = _parents(found)
    wholes = [each for each in parents if each.kind == "function" or not _is_long(each)]
    owners = {}
    for extent in (*_statements(root, list(parents), language.name), *wholes):
        owners.update(dict.fromkeys(range(extent.first, extent.last + 1), extent))
    code = defaultdict(list)
    for line, token in tokens:
        if line in owners:
            code[owners[line]].append(token)
    members: dict[Definition, set[str]] = {each: set() for each in parents if each.kind == "type"}
    for member, parent in parents.items():
        if parent and parent in members:
            members[parent].add(member.name)
    return FileOutline([Piece(extent, tuple(own)) for extent, own in code.items()], members)


def _is_long(extent: Definition) -> bool:
    return extent.last - extent.first >= LONG_LINES


def _with_decorators(definition: Definition, decorated: set[int]) -> Definition:
    first = definition.first
    while first - 1 in decorated:
        first -= 1
    return definition._replace(first=first)


def _parents(definitions: list[Definition]) -> dict[Definition, Definition | None]:
    """Each with the one around it, outermost first. A closure is part of its function."""
    parents = {}
    around: list[Definition] = []
    for each in sorted(definitions, key=lambda each: (each.first, -each.last)):
        while around and around[-1].last < each.last:
            around.pop()
        parent = around[-1] if around else None
        if not parent or parent.kind != "function" or _is_long(parent):
            parents[each] = parent
            around.append(each)
    return parents


def _statements(root: Node, definitions: list[Definition], language: str) -> Iterator[Definition]:
    """The largest pieces that hold no definition."""
    ends = {each.line: each.last for each in definitions}
    functions = {(each.line, each.last) for each in definitions if each.kind == "function"}
    stack = _code_in(root, language)
    while stack:
        node = stack.pop()
        first, last = _lines(node)
        if (first, last) in functions:
            continue
        if any(ends.get(line, last + 1) <= last for line in range(first, last + 1)):
            stack += _code_in(node, language)
        elif node.is_named:
            yield Definition(text_of(node).partition("\n")[0], STATEMENT, first, first, last)


def _tokens(root: Node, language: str) -> tuple[list[tuple[int, str]], set[int]]:
    """Each token after its line, and the lines that decorators take."""
    tokens: list[tuple[int, str]] = []
    decorated: set[int] = set()
    stack = [root]
    while stack:
        node = stack.pop()
        first, last = _lines(node)
        if node.type in _DECORATORS:
            decorated.update(range(first, last + 1))
        if node.child_count and "string" not in node.type:
            inner = _code_in(node, language)
            if language == "python" and node.type == "block":  # there, indentation is code
                tokens.append((_lines(node.parent or node)[0], _shape(node, inner)))
            stack += reversed(inner)
        elif token := text_of(node).strip():
            if token in (")", "]", "}") and tokens and tokens[-1][1] == ",":
                tokens.pop()  # formatters add and remove it
            tokens.append((first, token))
    return tokens, decorated


def _shape(block: Node, statements: list[Node]) -> str:
    is_body = block.parent and block.parent.type.endswith("definition")
    return "" if is_body else f"block of {len(statements)}"


def _code_in(parent: Node, language: str) -> list[Node]:
    """Its children, less comments, docstrings, imports and Rust's tests."""
    children = parent.children
    if language == "rust" and parent.type in ("source_file", "declaration_list"):
        children = rust_code(parent)
    return [node for node in children if not _is_no_code(node)]


def _is_no_code(node: Node) -> bool:
    if _NO_CODE.fullmatch(node.type):
        return True
    if node.type == "expression_statement" and node.children[0].type == "string":
        return True
    return node.child_count > 0 and bool(_IMPORT.match(node.text or b""))


def _lines(node: Node) -> tuple[int, int]:
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + bool(column))
