"""A scenario: the steps that an arm is given, and the gold answer that it is not."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from lab.formats import brief, decode, limits
from lab.formats.document import Node
from lab.formats.yaml import read_yaml
from lab.store.files import read_bytes, shown

FEWEST_FILES = 5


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
    path: Path, name: str = "", required: tuple[str, ...] = ("anchor", "steps", "gold")
) -> Scenario:
    """`name` stands for the file in messages. Unknown keys, a model's notes, are let be."""
    name = name or shown(path)
    root = read_yaml(decode(read_bytes(path, 4 * limits.YAML_CHARS), name), name)
    root.name = "the scenario"
    keys = _fields(root, ("name", "anchor", "description", "steps", "gold"), required)
    if "steps" in required and keys["steps"].value == []:
        keys["steps"].complain("there are no steps. Add the question as one.")
    rows: dict[str, GoldRow] = {}
    for row in map(_row, keys["gold"].items()):
        rows.setdefault(row.at, row)  # a row written twice must not weigh twice
    scenario = Scenario(
        keys["name"].text(),
        keys["anchor"].text(),
        keys["description"].text(),
        tuple(map(_step, keys["steps"].items())),
        tuple(rows.values()),
    )
    root.done()
    return scenario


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


def _row(node: Node) -> GoldRow:
    node.name = "a gold row"
    at, why = node, ""
    if not isinstance(node.value, str):
        keys = _fields(node, ("at", "why"), ("at",))
        at, why = keys["at"], keys["why"].text()
    if match := re.fullmatch(r"(.+):([0-9]{1,9})", text := at.text()):
        if not int(match[2]):
            at.complain(f'"{brief(text)}" is not a line. Count lines from 1.')
        return GoldRow(posixpath.normpath(match[1]), int(match[2]), why, at.where)
    if text:
        at.complain(f'"{brief(text)}" is not a path and one line. Write it like "src/a.py:12".')
    return GoldRow("", 0)
