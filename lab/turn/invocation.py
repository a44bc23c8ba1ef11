"""Commands that work as printed, from the folder the user is in."""

import os
import sys
from functools import cache
from shlex import quote

from lab.store.files import shown
from lab.store.lab import Lab


def invoke(lab: Lab, *words: str) -> str:
    """`sense-lab` and `words`, quoted for a shell, with -lab where it is needed."""
    name, lab_flag = _surroundings(str(lab.root))
    typed = " ".join('"..."' if word == "..." else quote(word) for word in words)
    return f"{name} {typed}{lab_flag}"


def invoke_fleet(lab: Lab, name: str, folder: str, *flags: str) -> str:
    """The command that runs a fleet, whose tickets' `folder` is as the ledger stores it."""
    named = () if os.path.basename(folder).removesuffix(".md") == name else ("-id", name)
    return invoke(lab, "fleet", shown(lab.root / folder), *named, *flags)


def as_flags(**values: object) -> list[str]:
    """The words that give those of these flags that have a value."""
    words = []
    for name, value in values.items():
        if value:
            words += [f"-{name}"] if value is True else [f"-{name}", str(value)]
    return words


@cache
def _surroundings(root: str) -> tuple[str, str]:
    here = os.path.realpath(".") == root
    elsewhere = os.path.realpath(os.environ.get("SENSE_LAB_DIR") or ".") != root
    folder = shown(root)
    folder = f"./{folder}" if folder[0] in "-~" else folder
    return program(), f" -lab {quote(folder)}" if elsewhere or not here else ""


def program() -> str:
    if any(os.access(os.path.join(folder, "sense-lab"), os.X_OK) for folder in os.get_exec_path()):
        return "sense-lab"
    script = os.path.join(os.path.dirname(sys.executable), "sense-lab")
    if not os.access(script, os.X_OK):
        return f"{quote(sys.executable)} -P -m lab"
    return quote(shown(script) if "/" in shown(script) else script)
