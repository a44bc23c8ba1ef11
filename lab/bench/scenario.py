"""A scenario: the steps that an arm is given, and the gold answer that it is not."""

import json
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from lab.formats import brief, decode, limits
from lab.formats.document import Node
from lab.formats.yaml import read_yaml
from lab.store.files import read_bytes, shown

FEWEST_FILES = 5

_REQUIRED = ("anchor", "steps", "gold")
_SPAN = re.compile(r"([0-9]{1,9})(?:\s*[-\u2010-\u2014]\s*([0-9]{1,9}))?")
_NEEDS_ESCAPE = re.compile(
    r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]|[\[{](?=\s*[\[{])"
)


class ScenarioStep(NamedTuple):
    name: str
    prompt: str
    where: str = ""


class GoldRow(NamedTuple):
    """With a `span`, the row is a whole definition: any line from its first to its last counts."""

    path: str
    line: int
    why: str = ""
    where: str = ""
    span: tuple[int, int] | None = None

    @property
    def at(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def lines(self) -> range:
        first, last = self.span or (self.line, self.line)
        return range(first, last + 1)


@frozen
class Scenario:
    """A study heeds `repo` and `commit`, as they are written."""

    name: str
    anchor: str
    description: str
    steps: tuple[ScenarioStep, ...]
    gold: tuple[GoldRow, ...]
    repo: str = ""
    commit: str = ""

    @property
    def gold_files(self) -> list[str]:
        return sorted({row.path for row in self.gold})


def load_scenario(
    path: Path, name: str = "", required: tuple[str, ...] = _REQUIRED, strict: bool = False
) -> Scenario:
    data = read_bytes(path, 4 * limits.YAML_CHARS)
    return parse_scenario(data, name or shown(path), required, strict)


def parse_scenario(
    data: bytes, name: str, required: tuple[str, ...] = _REQUIRED, strict: bool = False
) -> Scenario:
    """`name` stands for the file in messages. Unknown keys, a model's notes, are let be.

    A `repo`, `commit` or `span` that cannot be read is such a note too, unless `strict`.
    """
    root = read_yaml(decode(data, name), name)
    root.name = "the scenario"
    known = ("name", "anchor", "description", "steps", "gold", "repo", "commit")
    keys = _fields(root, known, required)
    if "steps" in required and keys["steps"].value == []:
        keys["steps"].complain("there are no steps. Add the question as one.")
    rows: dict[object, GoldRow] = {}
    for node in keys["gold"].items():
        row = _row(node, strict)
        rows.setdefault((row.path, row.lines), row)  # a row written twice must not weigh twice
    scenario = Scenario(
        keys["name"].text(),
        keys["anchor"].text(),
        keys["description"].text(),
        tuple(map(_step, keys["steps"].items())),
        tuple(rows.values()),
        _perhaps_a_note(keys["repo"], strict).text(),
        _perhaps_a_note(keys["commit"], strict).text(),
    )
    root.done()
    return scenario


def as_yaml(scenario: Scenario) -> str:
    """The text that `parse_scenario` reads as `scenario`, less the spaces around each value."""
    lines = [
        f"{key}: {_quoted(getattr(scenario, key))}" for key in ("name", "anchor", "description")
    ]
    if scenario.repo:
        lines.append(f"repo: {_quoted(scenario.repo)}")
    if scenario.commit:
        lines.append(f"commit: {_quoted(scenario.commit)}")
    lines.append("steps:")
    for step in scenario.steps:
        lines.append(f"  - {{name: {_quoted(step.name)}, prompt: {_quoted(step.prompt)}}}")
    lines.append("gold:")
    for row in scenario.gold:
        span = f", span: {row.span[0]}-{row.span[1]}" if row.span else ""
        lines.append(f"  - {{at: {_quoted(row.at)}{span}, why: {_quoted(row.why)}}}")
    return "\n".join([*lines, ""])


def _quoted(text: str) -> str:
    """The reader refuses a NUL however it is written, and a long run of brackets unless escaped."""

    def escaped(found: re.Match[str]) -> str:
        return f"\\U{ord(found[0]):08x}"

    quoted = json.dumps(text.replace("\0", "\ufffd"), ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(escaped, quoted)


def _perhaps_a_note(node: Node, strict: bool) -> Node:
    """`node`, whose mistakes nobody hears of unless `strict`."""
    return node if strict else replace(node, problems=[])


def _fields(node: Node, known: tuple[str, ...], required: tuple[str, ...]) -> dict[str, Node]:
    fields = node.fields({*known, *node.mapping()}, required)
    for key in required:
        if isinstance(fields[key].value, str) and not fields[key].text():
            fields[key].complain(f'"{key}" is empty. Fill it in.')
    return fields


def _step(node: Node) -> ScenarioStep:
    node.name = "a step"
    keys = _fields(node, ("name", "prompt"), ("prompt",))
    return ScenarioStep(keys["name"].text(), keys["prompt"].text(), node.where)


def _row(node: Node, strict: bool) -> GoldRow:
    node.name = "a gold row"
    at, why = node, ""
    if not isinstance(node.value, str):
        keys = _fields(node, ("at", "why"), ("at",))
        at, why = keys["at"], keys["why"].text()
    if match := re.fullmatch(r"(.+):([0-9]{1,9})", text := at.text()):
        if not int(match[2]):
            at.complain(f'"{brief(text)}" is not a line. Count lines from 1.')
        row = GoldRow(posixpath.normpath(match[1]), int(match[2]), why, at.where)
        if isinstance(node.value, dict) and "span" in node.value:
            return row._replace(span=_span(_perhaps_a_note(node.value["span"], strict), row.line))
        return row
    if text:
        at.complain(f'"{brief(text)}" is not a path and one line. Write it like "src/a.py:12".')
    return GoldRow("", 0)


def _span(node: Node, line: int) -> tuple[int, int] | None:
    if not (text := node.text()):
        return None
    if not (match := _SPAN.fullmatch(text)):
        node.complain(f'the span "{brief(text)}" is not a range of lines. Write it like 10-40.')
        return None
    first, last = int(match[1]), int(match[2] or match[1])
    if not 0 < first <= line <= last:
        node.complain(
            f"the span {first}-{last} does not hold the row's line, {line}. "
            "Give the first and last lines of its definition, counted from 1."
        )
        return None
    return first, last
