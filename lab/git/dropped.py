"""Naming what an agent wrote that no commit takes, so that it can be told."""

import os
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from lab.git.checkout import Checkout, untaken
from lab.git.edits import edited
from lab.git.worktree import LITTER

MOST_ENTRIES, MOST_IN_A_FOLDER = 40, 8
_LITTER = [pattern.rstrip("/") for pattern in (*LITTER.split(), ".git")]


def ignored_work(checkout: Checkout, left: Collection[str]) -> list[str]:
    """Files by name, or a folder with many as `folder/`. Not litter, or what `setup` has `left`."""
    listed, left = set(untaken(checkout)), set(left)
    entries: list[str] = []
    for path, submodule in checkout.submodules():
        entries += (f"{path}/{name}" for name in edited(submodule))
    for path in sorted(listed):
        above = [str(folder) for folder in Path(path).parents]
        if listed.isdisjoint(above) and not any(_is_no_work(each, left) for each in above):
            files = list(islice(_files(checkout.folder, path, left), MOST_IN_A_FOLDER + 1))
            entries += files if len(files) <= MOST_IN_A_FOLDER else [f"{path}/"]
    return sorted(entries, key=lambda entry: (entry.count("/"), entry))[:MOST_ENTRIES]


def _files(top: Path, start: str, left: Collection[str]) -> Iterator[str]:
    pending = [start]
    while pending:
        if _is_no_work(path := pending.pop(), left):
            continue
        place = top / path
        if os.path.islink(place) or not os.path.isdir(place):
            yield path
        elif os.access(place, os.R_OK):
            pending += (f"{path}/{name}" for name in os.listdir(place))


def _is_no_work(path: str, left: Collection[str]) -> bool:
    name = os.path.basename(path)
    return path in left or any(fnmatchcase(name, pattern) for pattern in _LITTER)
