"""TOML text to nodes, for a header between lines of `+++`."""

import re
import tomllib

from lab.formats.document import Node
from lab.formats.errors import LabError
from lab.formats.wording import brief


def read_toml(text: str, file: str, first_line: int = 1) -> Node:
    """As `read_yaml`. tomllib keeps no places, so a value has the line of its topmost key."""
    problems: list[str] = []

    def node(value: object, name: str, line: int) -> Node:
        made = Node(str(value), name, file, line, problems, quoted=isinstance(value, str))
        if isinstance(value, list):
            made.value = [node(item, name, line) for item in value]
        elif isinstance(value, dict):
            made.value = {key: node(item, key, line) for key, item in value.items()}
        return made

    lines: dict[str, int] = {}
    for number, row in enumerate(text.split("\n"), first_line):
        if key := re.match(r"""[\s\["']*([\w-]+)["']?\s*[=.\]]""", row):
            lines.setdefault(key[1], number)
    try:
        entries = {k: node(v, k, lines.get(k, first_line)) for k, v in tomllib.loads(text).items()}
    except (ValueError, RecursionError) as error:
        problem, _, place = str(error).partition(" (at ")
        below = int(found[1]) - 1 if (found := re.match(r"line (\d+)", place)) else 0
        raise LabError(
            f"{file}:{first_line + below}: this is not valid TOML: {brief(problem)}. "
            'Write `key = "value"`, or put YAML between lines of `---`.'
        ) from None
    return Node(entries, "the file", file, first_line, problems)
