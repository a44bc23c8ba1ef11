"""Whether an edit to the checks' settings looks as if it asks for less. This reads words alone."""

import re
from collections.abc import Iterable

from lab.gates.change.configuration import Reconfiguration

_TOOL = re.compile(r"^(tool[.:])?\w+\.(ini_options\.|lint\.)?")
_LENIENT = re.compile(
    r"(?i)(?<![a-z])(ignore|exclude|deselect|omit|skip|disable|allow|norecurse|passWithNoTests)"
    r"|(?<![\w-])(-k|-m\W+not|false|off|exit 0|set \+e|collect-only|--co)(?![\w-])|\|\| *(true|:)"
)
_STRICT = re.compile(
    r"(?i)(?<![a-z])(strict|select|disallow|warn_|deny|forbid|doctest)|threshold"
    r"|\b(error|check|lint|test|set -e\w*|pytest|mypy|ruff|flake8|eslint|tsc|vet|clippy)\b"
)
_FLOOR = re.compile(r"(?i)(?:fail.under|threshold[\w.]*)\W+(\d+)")


def is_lowered(edits: Iterable[Reconfiguration]) -> bool:
    """All files count together, so that settings may move from one to another."""
    before, after = (_text(side) for side in zip(*edits, strict=True))
    return (
        len(_LENIENT.findall(after)) > len(_LENIENT.findall(before))
        or len(_STRICT.findall(after)) < len(_STRICT.findall(before))
        or sum(map(int, _FLOOR.findall(after))) < sum(map(int, _FLOOR.findall(before)))
    )


def _text(files: Iterable[list[str]]) -> str:
    lines = [line.strip() for file in files for line in file]
    # With no floor, what coverage leaves out decides nothing.
    if not any(map(_FLOOR.search, lines)):
        lines = [line for line in lines if not line.startswith(("tool.coverage.", "coverage:"))]
    return "\n".join(_TOOL.sub("", line) for line in lines if not line.startswith(("#", "//")))
