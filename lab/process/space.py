"""Telling a full disk from a failure of the work."""

import os
from pathlib import Path

from lab.core.ending import Ending
from lab.formats import Exit, LabError
from lab.process.private import temporary_folder
from lab.store.evidence import is_full
from lab.store.files import read_tail

_SAID_BYTES = 1 << 20  # how much of a log is searched
_SAID = (b"no space left on device", b"disk quota exceeded", b"enospc", b"database or disk is full")
# A program that fails for lack of space often removes its files before it ends. But a test may
# print the same words, so they are believed only of a disk that has little left.
_LITTLE = 1 << 30


class DiskFullError(LabError):
    def __init__(self, why: str) -> None:
        super().__init__(why, code=Exit.BLOCKED)


def complaints(ending: Ending, log: Path) -> bytes:
    """Where a command's lack of space would be told. Its log may be what could not be written."""
    return os.fsencode(ending.detail) + (b"" if ending.ok else read_tail(log, _SAID_BYTES))


def lack_of_space(*folders: Path, said: bytes = b"") -> str | None:
    """The fact and the remedy, if TMPDIR or one of `folders` is full. `said` is a failure's.

    Ask before the scratch folder is removed, which frees some.
    """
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
