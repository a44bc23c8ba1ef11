"""`subject` and `subjects` in lab.yaml."""

import re
from typing import NamedTuple

from lab.formats import brief
from lab.formats.document import Node
from lab.store.settings import Keys

# What a study calls the arm that has no subject.
NONE = "none"
_KEYS = ("name", "command", "setup", "hint", "mcp")


class Subject(NamedTuple):
    """The tool that a bench or a study measures. `name` is what an arm calls it."""

    name: str
    command: tuple[str, ...]
    setup: tuple[str, ...] = ()
    hint: str = ""
    mcp: tuple[str, ...] = ()
    where: str = ""


def read_subject(settings: Keys) -> Subject | None:
    node = settings["subject"]
    return _subject(node) if node.given else None


def read_subjects(settings: Keys) -> dict[str, Subject]:
    """`subject` too, each by the name that a study knows it by."""
    lone = read_subject(settings)
    found = {lone.name: lone} if lone else {}
    for key, node in settings["subjects"].mapping().items():
        subject = _subject(node, key)
        if key.lower() == NONE:
            node.complain(f'"{key}" stands for no subject at all. Give this one another name.')
        elif key in found and found[key]._replace(where=node.where) != subject:
            node.complain(f"`subject` is called {key} too. Rename one of the two.")
        found[key] = subject
    return found


def _subject(node: Node, key: str = "") -> Subject:
    keys = node.fields(_KEYS, () if key else ("name",))
    name = keys["name"].text(key)
    for word, place in ((key, node), (name, keys["name"])):
        if word and not re.fullmatch(r"\w[\w.+-]*", word):
            place.complain(
                f'"{brief(word, 60)}" cannot be a command\'s name. Write one such as my-tool.'
            )
    if not (keys["command"].given or keys["mcp"].given or node.problems):
        node.complain(f'{node.name} has no "command". Add `command: [./bin/my-tool]`.')
    command, setup, mcp = (keys[each].argv() for each in ("command", "setup", "mcp"))
    return Subject(name, command, setup, keys["hint"].text(), mcp, node.where)
