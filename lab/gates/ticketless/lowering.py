"""Whether an edit to the checks' settings looks as if it asks for less. This reads words alone."""

import re
from collections.abc import Iterable

_TOOL = re.compile(r"^(tool[.:])?\w+\.(ini_options\.|lint\.)?")
_EXEMPTS = r"(?<![a-z])(ignore|exclude|deselect|omit|skip|disable|allow|passWithNoTests)"
_LENIENT = re.compile(
    rf"(?i){_EXEMPTS}|\|\| *(true|:)"
    r"|(?<![\w-])(-k|-m\W+not|false|off|exit 0|set \+e|collect-only|--co)(?![\w-])"
)
_STRICT = re.compile(
    r"(?i)(?<![a-z])(strict|select|disallow|warn_|deny|forbid|doctest)|threshold"
    r"|\b(error|check|lint|test|set -e\w*|pytest|mypy|ruff|flake8|eslint|tsc|vet|clippy)\b"
)
# A comment, a marker's description, and an exemption that is turned off.
_IDLE = re.compile(rf"(?i)#|//|markers = |.*{_EXEMPTS}[\w-]*\W+false\W*$")
_SELECTED = re.compile(r"select = '(\w+)'")
_FLOOR = re.compile(r"(?i)(?:fail.under|threshold[\w.]*)\W+(\d+)")


def is_lowered(before: Iterable[str], after: Iterable[str]) -> bool:
    """Pass the lines of all files together, so that settings may move from one to another."""
    old, new = _settings(before), _settings(after)
    gained = [line for line in new if line not in old]
    if _floor(new) < _floor(old):
        return True
    if _count(_STRICT, new) < _count(_STRICT, (each for each in old if not _implied(each, gained))):
        return True
    # New rules often come with exceptions of their own.
    has_new_rule = _count(_STRICT, new) > _count(_STRICT, old) and any(
        _STRICT.search(line) and not _LENIENT.search(line) for line in gained
    )
    return _count(_LENIENT, new) > _count(_LENIENT, old) and not has_new_rule


def _settings(lines: Iterable[str]) -> list[str]:
    kept = [line.strip() for line in lines]
    # With no floor, what coverage leaves out decides nothing.
    if not _floor(kept):
        kept = [line for line in kept if not line.startswith(("tool.coverage.", "coverage:"))]
    bare = (_TOOL.sub("", line) for line in kept)
    return [line for line in bare if not _IDLE.match(line)]


def _implied(line: str, gained: list[str]) -> bool:
    """Whether a broader setting stands for it: `strict`, or a shorter prefix of a rule's code."""
    if code := _SELECTED.search(line):
        prefixes = _SELECTED.findall("\n".join(gained))
        return "ALL" in prefixes or code[1].rstrip("0123456789") in prefixes
    return any(re.fullmatch(r"(?i)strict = '?true'?", each) for each in gained)


def _count(words: re.Pattern[str], lines: Iterable[str]) -> int:
    return sum(len(words.findall(line)) for line in lines)


def _floor(lines: Iterable[str]) -> int:
    return sum(int(number) for line in lines for number in _FLOOR.findall(line))


def asks_as_much(old: list[str], new: list[str], is_default: bool = False) -> bool:
    """Of two gates' words. A word that is no flag may narrow a gate, so it must look stricter.

    Any arguments may be given to a suite that the lab chose, if none looks lenient.
    """
    before, after = [" ".join(old)], [" ".join(new)]
    added, dropped = set(new) - set(old), set(old) - set(new)
    if old[0] != new[0] or (added and dropped) or is_lowered(before, after):
        return False
    if not dropped and (is_default or all(word.startswith("-") for word in added)):
        return True
    return is_lowered(after, before)
