"""Reading a history: its commits, and the files that each changed."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lab.git.command import Git
from lab.git.objects import UNREPLACED, Blob

_DIFF = (UNREPLACED, "diff-tree", "--stdin", "--always", "-r", "-z")


class Logged(NamedTuple):
    """One commit. Where a shallow clone ends, it has no parents."""

    id: str
    parents: tuple[str, ...]
    date: str
    message: str


class FileChange(NamedTuple):
    """`path` is that of `old`, if there is one. A file that is not there has the mode 000000."""

    path: str
    old: Blob
    new: Blob


def read_log(git: Git, tip: str, most: int) -> list[Logged]:
    """Newest first, with the commits of merged branches. No parent comes before its child."""
    form = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %as %P%n%B%x00")
    printed = git(UNREPLACED, "rev-list", "--date-order", f"--max-count={most}", *form, tip, "--")
    commits = []
    for record in os.fsencode(printed).decode(errors="replace").split("\0")[:-1]:
        facts, _, message = record.lstrip("\n").partition("\n")
        id, date, *parents = facts.split(" ")
        commits.append(Logged(id, tuple(filter(None, parents)), date, message))
    return commits


def read_changes(
    git: Git, commits: Sequence[str], renames: bool = False
) -> dict[str, list[FileChange]]:
    """By commit, less those whose objects are absent. To find `renames`, git reads the files."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    done = git.run(*_DIFF, "-M" if renames else "--no-renames", stdin=asked)
    if not done.returncode:
        return _by_commit(iter(os.fsdecode(done.stdout).split("\0")[:-1]))
    found: dict[str, list[FileChange]] = {}
    if len(commits) > 1:  # git stops at the first object that it lacks
        for commit in commits:
            found |= read_changes(git, [commit], renames)
    return found


def _by_commit(words: Iterator[str]) -> dict[str, list[FileChange]]:
    found: dict[str, list[FileChange]] = {}
    for word in words:
        if not word.startswith(":"):
            changes = found[word] = []
            continue
        old_mode, new_mode, old, new, status = word[1:].split()
        path, *_ = islice(words, 2 if status.startswith("R") else 1)
        changes.append(FileChange(path, Blob(old_mode, old), Blob(new_mode, new)))
    return found
