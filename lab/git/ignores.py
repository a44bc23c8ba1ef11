"""The ignore rules that reach a folder from above, rewritten as if they stood in it."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from lab.git.command import Git
from lab.git.git_dir import global_file, read_habit

_EVERYTHING = ("*", "**", "/*", "/**", "/**/*", "*/", "/*/")


def rules_above(folder: Path, scratch: Git, has_tracked_files: bool) -> bytes:
    """The user's excludes, the repository's, and each .gitignore above, weakest first."""
    theirs = Git(folder, user_config=True)
    found = theirs.ask("rev-parse", "--show-toplevel")
    top = Path(found or "/")
    config = theirs._replace(cwd=top).config()
    general = _lines(global_file(top, config, "core.excludesFile", "ignore"))
    if found:
        general += _lines(folder / theirs("rev-parse", "--git-path", "info/exclude"))
    sources = [(top if found else folder, general)]
    above = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    sources += [(parent, _lines(parent / ".gitignore")) for parent in above]
    rules = []
    for place, lines in sources:
        for line in lines:
            rules += rebased(line, folder.relative_to(place).parts)
    # A rule that ignores the whole folder does not count: the user has just named that folder.
    if not has_tracked_files and any(rule in _EVERYTHING for rule in rules):
        has_exceptions = any(rule.startswith("!") for rule in rules)
        if not has_exceptions or _is_ignored(folder, top, general, scratch):
            rules = [rule for rule in rules if rule not in _EVERYTHING]
    return _as_file(rules)


def rebased(line: str, below: Sequence[str]) -> list[str]:
    """What a line of a .gitignore says about the inside of the folder at the path `below` it."""
    if not line.endswith("\\ "):
        line = line.rstrip(" ")
    if not line or line.startswith("#"):
        return []
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    body = pattern.removesuffix("/")
    if "/" not in body:  # it holds at any depth
        return [line]
    end = pattern.removeprefix(body)
    rests = dict.fromkeys(_rests(body.removeprefix("/").split("/"), below))
    return [f"{sign}/{rest}{end}" for rest in rests if rest]


def _rests(pattern: Sequence[str], path: Sequence[str]) -> Iterator[str]:
    """What is left of the pattern, for each way in which its start matches all of the path."""
    if not path or not pattern:
        yield "/".join(pattern)
    elif pattern[0] == "**":
        yield from _rests(pattern, path[1:])
        yield from _rests(pattern[1:], path)
    elif fnmatchcase(path[0], _for_fnmatch(pattern[0])):
        yield from _rests(pattern[1:], path[1:])


def _for_fnmatch(glob: str) -> str:
    """fnmatch spells a negated set in one way only, and has no backslash."""
    return re.sub(r"\\(.)|\[\^", lambda found: escape(found[1]) if found[1] else "[!", glob)


def _is_ignored(folder: Path, top: Path, general: list[str], scratch: Git) -> bool:
    (scratch.cwd / "info/exclude").write_bytes(_as_file(general))
    git = Git(top, {"GIT_DIR": str(scratch.cwd), "GIT_WORK_TREE": str(top)})
    return git.ask("check-ignore", "--no-index", f"./{folder.relative_to(top)}") is not None


def _lines(file: Path) -> list[str]:
    text = os.fsdecode(read_habit(file).removeprefix(BOM_UTF8))
    return text.replace("\r\n", "\n").split("\n")


def _as_file(rules: list[str]) -> bytes:
    return os.fsencode("".join(f"{rule}\n" for rule in rules))
