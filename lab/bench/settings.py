"""`subject` in lab.yaml."""

import re
from typing import NamedTuple

from lab.store.settings import Keys


class Subject(NamedTuple):
    """The tool that a bench measures."""

    name: str
    command: tuple[str, ...]
    setup: tuple[str, ...] = ()
    hint: str = ""
    mcp: tuple[str, ...] = ()
    where: str = ""


def read_subject(settings: Keys) -> Subject | None:
    if not (node := settings["subject"]).given:
        return None
    keys = node.fields(("name", "command", "setup", "hint", "mcp"), ("name",))
    name = keys["name"].text()
    if keys["name"].given and not re.fullmatch(r"\w[\w.+-]*", name):
        keys["name"].complain(f'"{name}" cannot be a command\'s name. Write one such as my-tool.')
    if not (keys["command"].given or keys["mcp"].given or node.problems):
        node.complain('subject has no "command". Add `command: [./bin/my-tool]`.')
    command, setup, mcp = (keys[key].argv() for key in ("command", "setup", "mcp"))
    return Subject(name, command, setup, keys["hint"].text(), mcp, node.where)
