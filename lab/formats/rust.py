"""Telling the tests in a Rust file from its code."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lab.formats.syntax import MODULE, text_of, tokens_of

if TYPE_CHECKING:
    from tree_sitter import Node

_RUST_TEST = re.compile(r"#\[(\w+::)*(\w*test|test_case|test_matrix|quickcheck)[](]")
_RUST_TEST_ONLY = re.compile(r"#!?\[cfg\((all\(([^()]*,)?)?(doc)?test[,)]")
_RUST_NO_CODE = re.compile(r"#!?\[(doc=|cfg_attr\((doc)?test,)")
_RUST_OWNERS = ("mod_item", "impl_item", "trait_item", "struct_item", "enum_item")


def rust_tests(body: "Node", path: list[str], outer: str = "") -> Iterator[tuple[str, str]]:
    if examples := _rust_examples(body.children, "inner"):
        yield "::".join(path) or MODULE, examples
    for before, attributes, item in _rust_items(body):
        named = item.child_by_field_name("type" if item.type == "impl_item" else "name")
        own = [*path, *re.findall(r"\w+", re.sub(r"(?s)<.*>|'\w+", "", text_of(named)))[-1:]]
        marks = outer + "".join(attributes)
        if examples := _rust_examples(before, "outer"):
            yield "::".join(own) or MODULE, examples
        if item.type == "function_item" and any(map(_RUST_TEST.match, attributes)):
            yield "::".join(own), marks + tokens_of(item)
        elif item.type in _RUST_OWNERS and (inner := item.child_by_field_name("body")):
            yield from rust_tests(inner, own, marks)


def rust_test_items(body: "Node", is_within: bool = False) -> Iterator[str]:
    for _, attributes, item in _rust_items(body):
        is_test = is_within or any(map(_RUST_TEST_ONLY.match, attributes))
        if item.type == "mod_item" and (inner := item.child_by_field_name("body")):
            yield from rust_test_items(inner, is_test)
        elif is_test and item.is_named and item.type != "use_declaration":
            yield tokens_of(item)


def _rust_items(parent: "Node") -> Iterator[tuple[list["Node"], list[str], "Node"]]:
    """The grammar has an item's comments and attributes before it, not within it."""
    before: list[Node] = []
    for node in parent.children:
        if node.type == "attribute_item" or node.type.endswith("comment"):
            before.append(node)
        else:
            yield before, [_attribute(n) for n in before if n.type == "attribute_item"], node
            before = []


def _attribute(node: "Node") -> str:
    return tokens_of(node, between="")


def _rust_examples(nodes: list["Node"], side: str) -> str:
    comments = [node for node in nodes if node.child_by_field_name(side)]
    prose = "\n".join(text_of(node.child_by_field_name("doc")) for node in comments)
    fenced = re.findall(r"(?ms)^[ *]*```(.*?)^[ *]*```", prose)
    return " ".join(re.sub(r"(?m)(^|\s)//.*", "", "```".join(fenced)).split())


def rust_code(parent: "Node") -> list["Node"]:
    kept, was_test = [], False
    for before, attributes, item in _rust_items(parent):
        if item.type == "inner_attribute_item" and _RUST_TEST_ONLY.match(_attribute(item)):
            return []
        is_test = any(_RUST_TEST.match(each) or _RUST_TEST_ONLY.match(each) for each in attributes)
        if not is_test and not (was_test and item.type == ","):
            kept += [*before, item]
        was_test = is_test
    return [n for n in kept if not (n.type.endswith("attribute_item") and _is_no_code(n))]


def _is_no_code(attribute: "Node") -> bool:
    return bool(_RUST_NO_CODE.match(_attribute(attribute)))
