"""What is code in a syntax tree: not its comments, layout, imports or tests."""

import re
from typing import NamedTuple

from tree_sitter import Node

from lab.formats.rust import rust_code
from lab.formats.syntax import text_of

_NO_CODE = re.compile(
    r".*comment|(future_)?import_(from_)?(statement|declaration)|(namespace_)?use_declaration"
    r"|extern_crate_declaration|using_directive|package_(clause|declaration)|line_continuation"
)
_REQUIRE = re.compile(r"\w+ [^=]+= *require\([^()]*\)[\w.]*;?\Z")
# Imports, exports and version numbers that a grammar takes for ordinary statements.
_NO_CODE_BY_TEXT = {
    "call": re.compile(r"(require(_relative)?|autoload)[ (]+['\":]"),
    "expression_statement": re.compile(r"(require_once|__all__|__version__)\b"),
    "lexical_declaration": _REQUIRE,
    "variable_declaration": _REQUIRE,
    "export_statement": re.compile(r"export (type )?[*{]"),
    "mod_item": re.compile(r"[^{]*;\Z"),
}
DECORATORS = ("decorator", "attribute_item")


class FileTokens(NamedTuple):
    """`texts` has each token after its line. The `decorated` lines hold nothing but decorators."""

    texts: list[tuple[int, str]]
    decorated: set[int]


def tokens_in(root: Node, language: str) -> FileTokens:
    texts: list[tuple[int, str]] = []
    decorated, undecorated = set[int](), set[int]()
    decorator_end, stack = 0, [root]
    while stack:
        node = stack.pop()
        first, last = lines_of(node)
        if node.type in DECORATORS:
            decorated.update(range(first, last + 1))
            decorator_end = max(decorator_end, node.end_byte)
        if node.child_count and not _is_one_string(node):
            inner = code_under(node, language)
            stack += reversed(inner)
            # Indentation is code in Python. A class's size would change with each new method.
            owner = node.parent if language == "python" and node.type == "block" else None
            if owner and owner.type != "class_definition":
                texts.append((lines_of(owner)[0], f"a block of {len(inner)}"))
        elif token := text_of(node).strip():
            if token in (")", "]", "}") and texts and texts[-1][1] == ",":
                texts.pop()  # formatters add and remove it
            texts.append((first, _in_double_quotes(token, language)))
            if node.start_byte >= decorator_end:
                undecorated.add(first)
    return FileTokens(texts, decorated - undecorated)


def code_under(parent: Node, language: str) -> list[Node]:
    """Those of its children that are code."""
    children = parent.children
    if language == "rust" and parent.type in ("source_file", "declaration_list"):
        children = rust_code(parent)
    return [node for node in children if not _is_no_code(node)]


def lines_of(node: Node) -> tuple[int, int]:
    """Its first and last. A node that ends with a line break does not reach the next line."""
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + bool(column))


def _in_double_quotes(token: str, language: str) -> str:
    """Formatters change a string's quotes, where that changes nothing."""
    if language in ("python", "javascript", "typescript"):
        return re.sub(r"(?s)\A(\w*)'(.*)'\Z", r'\1"\2"', token)
    if language in ("ruby", "php"):  # only double quotes interpolate
        return re.sub(r"\A'([^#$\\]*)'\Z", r'"\1"', token)
    return token


def _is_one_string(node: Node) -> bool:
    return "string" in node.type and node.type != "concatenated_string"


def _is_no_code(node: Node) -> bool:
    if node.type == "expression_statement" and node.children[0].type == "string":
        return True  # a docstring
    pattern = _NO_CODE_BY_TEXT.get(node.type)
    return bool(_NO_CODE.fullmatch(node.type) or (pattern and pattern.match(text_of(node))))
