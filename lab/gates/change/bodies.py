"""What each test or helper in a file asserts, read from its text. Nothing is run."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from lab.formats.syntax import syntax_tree, text_of, tokens_of
from lab.gates.change.intests import tests_in
from lab.gates.checks.testcode import assertions_of, functions_in, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = re.compile(r"[xf]?(it|test|describe|suite|context|t\.test)\b")
_GROUP = re.compile(r"[xf]?(describe|suite|context)\b")
_ASSERTING = re.compile(
    r"(debug_)?assert|expect|require\.|check|verify|.*\.should\b"
    r"|t\.(assert|is|not|ok|equal|deep|same|strict|throws|true|false|Error|Fatal|Fail)"
)
_GO_FAILS = re.compile(r"(?m)(^|\{)\s*\w+\.(Error|Fatal|Fail)\w*\(")


class Assertion(NamedTuple):
    """`key` is the same whatever the layout and the style of quotes."""

    key: str
    shown: str


class Body(NamedTuple):
    """A test, or else a helper. `text` is without its name, so that it survives a renaming."""

    text: str
    assertions: list[Assertion]
    is_test: bool = True
    is_skipped: bool = False


def bodies_in(file: str, text: bytes, is_test_file: bool) -> dict[str, Body]:
    """By name, as `tests_in` has it. Of a source file, only its tests count."""
    tests = tests_in(file, text)
    bodies: dict[str, Body] = {}
    if file.endswith(".py") and is_test_file:
        bodies = dict(_python(text))
    elif (is_test_file or file.endswith(".rs")) and (root := syntax_tree(file, text)):
        is_focused = bool(re.search(rb"\.only\(|\bf(it|describe)\(", text))
        for name, body in _declared(root, is_focused):
            while name in bodies:  # a script's titles need not differ
                name += "'"
            bodies[name] = body
    if file.endswith((".py", ".rs", ".go")):
        bodies = {name: body._replace(is_test=name in tests) for name, body in bodies.items()}
    # Such a test passes when one of its assertions fails, so they are none.
    for name in (name for name in bodies if "#[should_panic" in tests.get(name, "")):
        bodies[name] = bodies[name]._replace(assertions=[Assertion("panics", "#[should_panic]")])
    if is_test_file:
        return bodies
    examples = {name: _examples(written) for name, written in tests.items()}
    return examples | {name: body for name, body in bodies.items() if "fn " in tests.get(name, "")}


def _python(text: bytes) -> Iterator[tuple[str, Body]]:
    for name, function in functions_in(parse(text).body).items():
        said = [ast.unparse(node) for node in assertions_of(function)]
        whole = " ".join(map(ast.unparse, (*function.decorator_list, *function.body)))
        yield name, Body(whole, [Assertion(each, each) for each in said])


def _examples(text: str) -> Body:
    """A doc test of Python or Rust."""
    found = re.findall(r">>> .*?(?= >>> |$)|\bassert\w*!.*?(?=;|```|$)", text)
    return Body(text, [Assertion(_key(each), each) for each in found])


def _declared(root: "Node", is_focused: bool) -> Iterator[tuple[str, Body]]:
    """Functions of Go and Rust, and the `it("title", ...)` of a script."""
    stack = [(root, "", False, is_focused)]
    while stack:
        node, module, is_skipped, is_left_out = stack.pop()
        name = text_of(node.child_by_field_name("name"))
        if node.type in ("function_declaration", "function_item"):
            if body := node.child_by_field_name("body"):
                yield module + name, Body(tokens_of(body), list(_assertions(body)), is_test=False)
            continue
        if node.type == "mod_item":
            module += f"{name}::"
        elif block := _block(node):
            callee, title, rest = block
            is_skipped |= bool(re.search(r"^x|\.(skip|todo)\b", callee)) or _opts_out(rest)
            is_left_out &= not re.search(r"^f|\.only\b", callee)
            if not _GROUP.match(callee):
                text = " ".join(map(tokens_of, rest))
                said = [each for argument in rest for each in _assertions(argument)]
                yield title, Body(text, said, is_skipped=is_skipped or is_left_out)
                continue
        stack += [(child, module, is_skipped, is_left_out) for child in reversed(node.children)]


def _block(node: "Node") -> tuple[str, str, list["Node"]] | None:
    """What a script calls to declare tests, their title, and its other arguments."""
    callee = text_of(node.child_by_field_name("function"))
    arguments = node.child_by_field_name("arguments")
    if not (_BLOCK.match(callee) and arguments and arguments.named_children):
        return None
    title, *rest = arguments.named_children
    return callee, text_of(title).strip("'\"`"), rest


def _opts_out(arguments: list["Node"]) -> bool:
    options = (tokens_of(each) for each in arguments if each.type == "object")
    return any(re.search(r"\b(skip|todo) : (?!false)", each) for each in options)


def _assertions(body: "Node") -> Iterator[Assertion]:
    stack = [body]
    while stack:
        node = stack.pop()
        then = node.child_by_field_name("consequence") if node.type == "if_statement" else None
        if then and any(_GO_FAILS.match(text_of(each)) for each in _statements(then)):
            # What Go asserts is the condition. The message may be reworded freely.
            head = text_of(node).partition(text_of(then))[0]
            yield Assertion(_key(head), " ".join(head.split()))
            stack += filter(None, [node.child_by_field_name("alternative")])
        elif node.type in ("call_expression", "macro_invocation") and _ASSERTING.match(
            text_of(node)
        ):
            yield Assertion(_key(tokens_of(node)), " ".join(text_of(node).split()))
        else:
            stack += reversed(node.children)


def _statements(block: "Node") -> list["Node"]:
    """Some versions of the grammar hold them in a list."""
    lists = (each for each in block.named_children if each.type == "statement_list")
    return next(lists, block).named_children


def _key(text: str) -> str:
    return "".join(text.replace("'", '"').split())
