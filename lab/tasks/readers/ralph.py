"""Ralph's prd.json: stories that are done one at a time, by priority."""

import math
import re
from pathlib import Path

from lab.formats import brief
from lab.gates.ticket.keys import means_done
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import sections
from lab.tasks.readers.files import JsonRow, files_in, first_keys, json_rows
from lab.tasks.request import ImportRequest

_RANKS = {"critical": 0, "high": 1, "medium": 2, "low": 3, "": math.inf}


def find(request: ImportRequest) -> list[Path]:
    if "userStories" in (first_keys(request.path) or ()):
        return [request.path]
    return files_in(request.path, "prd.json", "ralph/prd.json", "scripts/ralph/prd.json")


def read(request: ImportRequest) -> TaskList:
    prd = next(json_rows(request.path), JsonRow({}, request.source))
    if "userStories" not in prd.fields:
        prd.required("userStories", "Name a prd.json as Ralph writes it.")
    items: list[Item] = []
    for story in sorted(prd.rows("userStories"), key=_priority):
        before = tuple(item.key for item in items[-1:])
        items.append(_item(story, prd)._replace(follows=before))
    # The next feature is written to the same file, and its stories get the same ids.
    return TaskList(items, origin=f"{request.origin}#{prd.text('branchName')}".removesuffix("#"))


def _item(story: JsonRow, prd: JsonRow) -> Item:
    feature = brief(": ".join((*prd.texts("project"), *prd.texts("description"))), 2000)
    criteria = (f"- {criterion}" for criterion in story.texts("acceptanceCriteria"))
    fields = {
        "Acceptance criteria": "\n".join(criteria),
        "Notes": "\n".join(story.texts("notes")),
        "Context": feature and f"This is one story of {feature}",
    }
    return Item(
        story.required("id"),
        story.text("title"),
        sections(story.text("description"), fields),
        needs=story.texts("dependsOn") + story.texts("dependencies"),
        labels=story.texts("labels"),
        is_done=story.flag("passes") or means_done(story.text("status")),
    )


def _priority(story: JsonRow) -> float:
    word = story.text("priority").strip().lower()
    if number := re.fullmatch(r"p?(-?\d+(?:\.\d+)?)", word):
        return float(number[1])
    if word not in _RANKS:
        raise story.wrong("priority", "a number")
    return _RANKS[word]
