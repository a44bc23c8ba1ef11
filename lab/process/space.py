"""Telling a full disk from a failure of the work."""

import os
from pathlib import Path

from lab.formats import Exit, LabError
from lab.process.private import temporary_folder
from lab.store.evidence import is_full

SAID_BYTES = 1 << 20  # how much of a log is searched
_SAID = (b"no space left on device", b"disk quota exceeded", b"enospc", b"database or disk is full")
# A program that fails for lack of space often removes its files before it ends. But a test may
# print the same words, so they are believed only of a disk that has little left.
_LITTLE = 1 << 30


class DiskFullError(LabError):
    def __init__(self, why: str) -> None:
        super().__init__(why, code=Exit.BLOCKED)


def lack_of_space(*folders: Path, said: bytes = b"") -> str | None:
    """The fact and the remedy, if TMPDIR or one of `folders` is full. `said` is a failure's."""
    temporary, lower = Path(temporary_folder()), said.lower()
    least = _LITTLE if any(words in lower for words in _SAID) else 0
    if is_full(temporary, least):
        return "the temporary folder is full. Free some space in TMPDIR, or set it to a larger one."
    for folder in folders:
        if os.path.isdir(folder) and is_full(folder, least):
            return f"the disk of {folder} is full. Free some disk space."
    return None


def require_space(*folders: Path, said: bytes = b"") -> None:
    if why := lack_of_space(*folders, said=said):
        raise DiskFullError(why)
