"""spec-kit's tasks.md: a checklist in phases, done from the top."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt

from lab.formats import LabError, brief, listed
from lab.store.files import shown
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import sections
from lab.tasks.readers.files import files_in, text_of
from lab.tasks.request import ImportRequest, project_of
from lab.tasks.visible import visible

# T014, T014a, T-14, T1.2
_ID = r"T-?\d+[A-Za-z]?(?:[.-](?!T\d)[A-Z\d]+\b)*"
_BOX = re.compile(r"(?P<indent>\s*)(?:[-*+]|\d+[.)])\s*\[(?P<mark>\s*+\S?\s*)\]\s*+")
# [P] [US1]
_TAGS = r"(?:[\s*`:]*\[[^\[\]]{1,20}\](?!\())*"
# - [ ] **T014** [P] [US1]: Do it
_TASK = re.compile(
    rf"{_BOX.pattern}(?P<before>{_TAGS})[\s*_`~\[]*(?P<id>{_ID})(?![^\W_])\]?(?P<after>{_TAGS})"
    r"(?:[*_`~]+(?=[\s:]))?[\s:.\u2013\u2014-]*(?P<text>.*)"
)
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
# **Goal**: Keys can be listed
_AIM = re.compile(r"(?i)\**(?:purpose|goal|story goal|independent test)[\w ]*\**:")
# T012, T012-T014
_SPAN = rf"({_ID})(?:\s*(?:[-\u2013\u2014]|\.\.|to|through)\s*({_ID}))?"
_DEPENDS = re.compile(
    rf"\b(?i:depends?(?: on)?|dependencies|blocked by)[\s:*]*((?:{_SPAN}(?:[\s,&+/]|and\b)*)+)"
)
_MARKDOWN = MarkdownIt("commonmark").disable(["code", "inline"])


class Heading(NamedTuple):
    """`aims` are the lines under it that say what its tasks are for."""

    line: int
    level: int
    title: str
    aims: list[str]


class Checkbox(NamedTuple):
    """A task as it is written, under `headings`."""

    found: re.Match[str]
    details: str
    headings: tuple[Heading, ...]

    @property
    def tags(self) -> list[str]:
        return re.findall(r"[^\[\],*`:\s]+", self.found["before"] + self.found["after"])

    @property
    def is_parallel(self) -> bool:
        return "P" in map(str.upper, self.tags) or self.found["text"].rstrip().endswith("[P]")


def find(request: ImportRequest) -> list[Path]:
    path = request.path
    if os.path.isfile(path):
        is_markdown = path.suffix.lower() in (".md", ".markdown", ".txt")
        is_list = is_markdown and any(map(_TASK.match, text_of(path).split("\n")))
        return [path] if is_list or path.name == "tasks.md" else []
    if own := files_in(path, "tasks.md"):
        return own
    return sorted(path.glob("*/tasks.md" if path.name == "specs" else "specs/*/tasks.md"))


def read(request: ImportRequest) -> TaskList:
    file, text = shown(request.path), visible(text_of(request.path))
    boxes, strays = _checkboxes(text.replace("\u00a0", " ").split("\n"))
    if not boxes:
        raise LabError(f"{file} has no task in spec-kit's form. Write each like: - [ ] T001 Do it")
    notes, keys = [], list(_keys(boxes))
    if strays:
        notes.append(f"{file}: open boxes with no id like T001 are left out: {listed(strays, 3)}.")
    if again := [key for key, box in zip(keys, boxes, strict=True) if key != box.found["id"]]:
        notes.append(f"{file} uses some ids twice. The later tasks are {listed(again, 10)}.")
    items, place = list[Item](), _place(request.path)
    before, step = list[str](), list[str]()
    for n, (key, box) in enumerate(zip(keys, boxes, strict=True)):
        last = boxes[n - 1]
        if not (box.is_parallel and last.is_parallel and box.headings == last.headings):
            before, step = step, []
        step.append(key)
        items.append(_item(key, box, keys, place)._replace(follows=tuple(before)))
    return TaskList(items, notes, request.origin)


def _checkboxes(lines: list[str]) -> tuple[list[Checkbox], list[str]]:
    """The tasks, and the words of each open box in a phase that is not one."""
    fences = [t.map for t in _MARKDOWN.parse("\n".join(lines)) if t.type == "fence" and t.map]
    fenced = {n for start, end in fences for n in range(start, end)}
    boxes, strays, headings, taken = [], [], list[Heading](), 0
    for n, line in enumerate(lines):
        if n in fenced or n < taken:
            continue
        if heading := _HEADING.match(line):
            level = len(heading[1])
            headings = [above for above in headings if above.level < level]
            headings.append(Heading(n, level, heading[2].strip(), []))
        elif task := _TASK.match(line):
            taken = _end_of(lines, n, len(task["indent"]))
            boxes.append(Checkbox(task, dedent("\n".join(lines[n + 1 : taken])), tuple(headings)))
        elif _AIM.match(line) and headings:
            headings[-1].aims.append(line.strip())
        elif (box := _BOX.match(line)) and not box["mark"].strip() and _phases(headings):
            strays.append(f'"{brief(line[box.end() :], 40)}"')
    return boxes, strays


def _end_of(lines: list[str], start: int, indent: int) -> int:
    """A task goes on over the lines that are indented under it, or that wrap its own."""
    for n in range(start + 1, len(lines)):
        line = lines[n]
        is_under = not line[: indent + 1].strip()
        is_wrapped = lines[n - 1].strip() and re.match(r"(?![-*+] |\d+[.)] |[#`~>]|---|\*\*)", line)
        if _TASK.match(line) or not (is_under or (is_wrapped and not _BOX.match(line))):
            return n
    return len(lines)


def _keys(boxes: Sequence[Checkbox]) -> Iterator[str]:
    seen = Counter[str]()
    for id in (box.found["id"] for box in boxes):
        seen[id.lower()] += 1
        yield id if seen[id.lower()] == 1 else f"{id}_{seen[id.lower()]}"


def _phases(headings: Sequence[Heading]) -> list[str]:
    return [
        name for h in headings for name in re.findall(r"(?i)^\W*(phase \d+(?:\.\d+)*)", h.title)
    ]


def _item(key: str, box: Checkbox, keys: list[str], place: str) -> Item:
    text = f"{box.found['text'].strip()}\n{box.details}"
    context = [f"This is {key} of the list in `{place}`. The spec and the plan are in its folder."]
    for heading in box.headings:
        context += [f"- Under: {heading.title}", *(f"  - {aim}" for aim in heading.aims)]
    return Item(
        key,
        brief(box.found["text"], 100),
        sections(text, {"Context": "\n".join(context)}),
        needs=tuple(_needs(text, keys)),
        labels=(*(tag for tag in box.tags if tag.upper() != "P"), *_phases(box.headings)),
        is_done=box.found["mark"].strip() in ("x", "X", "\u2713", "\u2714", "\u2705"),
    )


def _needs(text: str, keys: list[str]) -> Iterator[str]:
    for phrase in _DEPENDS.finditer(text):
        for first, last in re.findall(_SPAN, phrase[1]):
            yield from filter(None, (first, last))
            if first in keys and last in keys:
                yield from keys[keys.index(first) : keys.index(last)]


def _place(file: Path) -> str:
    """As an agent in the project's checkout finds it."""
    if top := project_of(file):
        return str(file.relative_to(top))
    return "/".join(file.parts[-3:]) if file.parent.parent.name == "specs" else file.name
