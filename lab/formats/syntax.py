"""Source in other languages than Python, as tokens."""

import importlib
import posixpath
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MODULE = "(module)"
_GRAMMARS = {
    ".rs": "rust.language",
    ".go": "go.language",
    ".tsx": "typescript.language_tsx",
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript.language_typescript"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript.language"),
}


def tokens_of(
    root: "Node",
    children: Callable[["Node"], list["Node"]] = lambda node: node.children,
    between: str = " ",
) -> str:
    tokens: list[str] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type.endswith("comment"):
            continue
        if node.child_count and "string" not in node.type:
            stack += reversed(children(node))
        elif token := text_of(node).strip():
            if token in (")", "]", "}") and tokens[-1:] == [","]:  # formatters add and remove it
                tokens.pop()
            tokens.append(token)
    return between.join(tokens)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="backslashreplace") if node else ""


def syntax_tree(file: str, text: bytes) -> "Node | None":
    """Grammars trail their languages, so an error within an item is let pass."""
    grammar = _GRAMMARS.get(posixpath.splitext(file)[1])
    if not grammar:
        return None
    root = parser_of(f"tree_sitter_{grammar}").parse(text).root_node
    return None if any(node.is_error for node in (root, *root.children)) else root


@cache
def parser_of(grammar: str) -> "Parser":
    """`grammar` is the module and function that load it."""
    from tree_sitter import Language, Parser

    module, function = grammar.split(".")
    return Parser(Language(getattr(importlib.import_module(module), function)()))
