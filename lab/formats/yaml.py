"""YAML text to nodes, within bounds on size, nesting and aliases."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from lab.formats import limits
from lab.formats.document import Node
from lab.formats.errors import LabError
from lab.formats.wording import brief

_NULLS = ("", "~", "null", "Null", "NULL")


def read_yaml(text: str, file: str, first_line: int = 1) -> Node:
    """The one document in `text`, whose first line is line `first_line` of `file`."""
    if len(text) > limits.YAML_CHARS:
        raise LabError(
            f"{file}:{first_line}: over the limit of {limits.YAML_CHARS:,} characters of YAML. "
            "Shorten it."
        )
    # ruamel's scanner looks far ahead on a run of brackets, and slowly, before any event comes.
    if crowd := re.search(r"(?:[\[{]\s*){65}", text):
        raise _too_deep(f"{file}:{first_line + text.count(chr(10), 0, crowd.start())}")
    builder = _Builder(YAML(typ="safe", pure=True).parse(text), file, first_line)
    try:
        return builder.document()
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        problem = brief(getattr(error, "problem", None) or str(error).split("\n")[0])
        if opened := getattr(error, "context_mark", None):
            problem += f", in what starts on line {opened.line + first_line}"
        remedy = "Check the brackets and quotes, and indent with spaces."
        if pasted := re.search(r"(?m)(:|^[ -]*)\u00a0", text):
            at = first_line + text.count("\n", 0, pasted.start())
            remedy = f"Line {at} has a no-break space: type a plain one. {remedy}"
        raise LabError(
            f"{file}:{line + first_line}: this is not valid YAML: {problem}. {remedy}"
        ) from None


def split_header(text: str, file: str) -> tuple[Node | None, str]:
    """The YAML between a Markdown file's `---` lines, if it has any, and the text below."""
    if not (cut := cut_header(text, file, "---")):
        return None, text
    inside, line, body = cut
    header = read_yaml(inside, file, line)
    header.name = "the header"
    return header, body


def cut_header(text: str, file: str, rule: str) -> tuple[str, int, str] | None:
    """If `text` starts with a line of `rule`: all up to the next, its first line, and the rest."""
    start, mark = len(text) - len(text.lstrip()), re.escape(rule)
    opening = re.compile(rf"{mark}[ \t\u00a0]*\n").match(text, start)
    if not opening:
        return None
    line = text.count("\n", 0, opening.end())
    ending = re.compile(rf"^({mark}|\.\.\.)[ \t\u00a0]*$\n?", re.MULTILINE)
    if not (closing := ending.search(text, opening.end())):
        raise LabError(f"{file}:{line}: the header never ends. Close it with a line of `{rule}`.")
    return text[opening.end() : closing.start()], line + 1, text[closing.end() :]


def _too_deep(where: str) -> LabError:
    return LabError(f"{where}: nested past the limit of {limits.NESTING} levels. Flatten it.")


class _Builder:
    """Builds from events, not through ruamel's constructor, so a bound stops the work early."""

    def __init__(self, stream: Iterator[Any], file: str, first_line: int) -> None:
        self.stream = stream
        self.file = file
        self.first_line = first_line
        self.problems: list[str] = []
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.values = 0

    def document(self) -> Node:
        root = Node(None, "the file", self.file, self.first_line, self.problems)
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self.node(next(self.stream), "the file", 0)
                if root.given and node.given:
                    raise LabError(f"{node.where}: a second YAML document. Remove the `---` above.")
                root = node if node.given else root
        return root

    def node(self, event: Any, name: str, depth: int) -> Node:
        node = Node(None, name, self.file, event.start_mark.line + self.first_line, self.problems)
        if depth > limits.NESTING:
            raise _too_deep(node.where)
        before = self.values
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise LabError(f"{node.where}: *{brief(event.anchor)} names no anchor. Quote it.")
            original, size = self.anchors[event.anchor]
            node.value, node.quoted = original.value, original.quoted
            self.count(node, size)
            return node
        self.count(node, 1)
        if isinstance(event, events.ScalarEvent):
            node.value = None if not event.style and event.value in _NULLS else event.value
            node.quoted = event.style in ("'", '"')
        elif isinstance(event, events.SequenceStartEvent):
            node.value = [self.node(item, name, depth + 1) for item in self.children()]
        else:
            node.value = self.entries(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - before
        return node

    def count(self, node: Node, values: int) -> None:
        self.values += values
        if self.values > limits.YAML_VALUES:
            raise LabError(
                f"{node.where}: over the limit of {limits.YAML_VALUES:,} values once aliases are "
                "expanded. Use fewer aliases."
            )

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def entries(self, depth: int) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        entries: dict[str, Node] = {}
        for event in self.children():
            key = self.node(event, "a key", depth)
            name = key.text()
            value = self.node(next(self.stream), brief(name, 60), depth)
            value.line = key.line
            if name == "<<":
                for source in value.items():
                    merged = source.mapping() | merged
            elif name in entries:
                key.complain(f'"{value.name}" is also on line {entries[name].line}. Keep one.')
            else:
                entries[name] = value
        return merged | entries
