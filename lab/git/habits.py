"""The user's excludes and attributes, which a fleet's clone takes as its own."""

import os
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path

from lab.git.command import Git
from lab.git.filters import sealed_among
from lab.git.git_dir import (
    ATTRIBUTES,
    CONVERSIONS,
    EXCLUDES,
    GLOBAL_ATTRIBUTES,
    global_file,
    read_habit,
)
from lab.git.objects import nul_ended, read_tree
from lab.git.worktree import LITTER
from lab.store.files import replace

_SEALED = "info/sealed"
_OFF = ("false", "no", "off", "0", "")


def adopt_habits(clone: Path, repository: Path | None, pin: str) -> None:
    """`repository` is the top of the user's own. With none, only their global settings count."""
    theirs = Git(repository or clone, user_config=True)
    write_habits(clone, habits_of(theirs, is_local=repository is not None))
    blobs = read_tree(Git(clone), pin, "-l")
    paths = sealed_among(clone, pin, theirs if repository else None, blobs)
    write_habits(clone, {_SEALED: nul_ended(sorted(paths))})


def sealed(clone: Path) -> set[str]:
    """The pin's files that the lab shows only in stored form, so that no edit can be right."""
    return set(os.fsdecode(read_habit(clone / _SEALED)).split("\0")[:-1])


def habits_of(theirs: Git, is_local: bool = True) -> dict[str, bytes]:
    """The files, by their names in a git folder, that make it act like the user's."""
    excludes = attributes = b""
    if is_local:
        places = theirs("rev-parse", "--git-path", EXCLUDES, "--git-path", ATTRIBUTES)
        excludes, attributes = (read_habit(theirs.cwd / place) for place in places.split("\n"))
    cwd, config = theirs.cwd, theirs.config()
    general = read_habit(global_file(cwd, config, "core.excludesFile", "ignore"))
    ignored = general, excludes, LITTER.encode()
    is_autocrlf = dict(config).get("core.autocrlf", "").lower() not in _OFF
    return {
        # Of two patterns that match, the later wins.
        EXCLUDES: b"\n".join(part.removeprefix(BOM_UTF8) for part in ignored),
        ATTRIBUTES: attributes,
        GLOBAL_ATTRIBUTES: read_habit(
            global_file(cwd, config, "core.attributesFile", "attributes")
        ),
        CONVERSIONS: b"[core]\n\tautocrlf = input\n" if is_autocrlf else b"",
    }


def write_habits(git_dir: Path, habits: Mapping[str, bytes]) -> None:
    for name, data in habits.items():
        if read_habit(git_dir / name) != data:
            replace(git_dir / name, data)
