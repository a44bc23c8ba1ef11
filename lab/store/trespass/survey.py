"""The size and times of everything in a run tree, and whether they still hold.

Listing folders costs more than all the rest of that check. An entry that comes or goes moves its
folder's times, so an old folder is not listed again. A young one is, because a file system's clock
may be too coarse to show a second change so soon after the first.
"""

import os
import stat
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from lab.store import ledger

Fingerprint = tuple[int, int, int, int]  # mode, size, modification time and change time
_fingerprint = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")
_YOUNG_NS = 3 * 10**9  # the coarsest clock, FAT's, ticks every two seconds


class Survey:
    """All of `tree` but `folder`, which exists and is the one that an attempt may write."""

    def __init__(self, tree: Path, folder: str) -> None:
        self.tree = tree
        self.entries = scan(tree, folder)
        self._leave_out(folder)

    def move_on(self, record: str, folder: str) -> None:
        """Take in what the last attempt and its `record` added, and leave out the next `folder`."""
        self.entries |= scan(self.tree, folder, f"{self.folder}/")
        self.entries.pop(folder, None)  # it may have been there, empty
        written = (record, self.folder)
        for path in filter(None, (*written, *map(os.path.dirname, (*written, folder)))):
            self.entries[path] = _fingerprint(os.lstat(self.tree / path))
        self._leave_out(folder)

    def holds(self) -> bool:
        """Whether nothing was touched. What was touched may still be unchanged."""
        try:
            return self._is_as_noted() and not any(map(self._has_strays, self._young_folders()))
        except OSError:
            return False

    def _leave_out(self, folder: str) -> None:
        self.folder = folder
        self.young_since = os.lstat(self.tree / folder).st_ctime_ns - _YOUNG_NS

    def _is_as_noted(self) -> bool:
        root = os.open(self.tree, os.O_RDONLY | os.O_DIRECTORY)
        try:
            noted = self.entries.items()
            return all(_fingerprint(os.lstat(path, dir_fd=root)) == was for path, was in noted)
        finally:
            os.close(root)

    def _young_folders(self) -> list[str]:
        """As prefixes of paths. The tree itself has no fingerprint, and so always counts."""
        since = self.young_since
        young = (path for path, entry in self.entries.items() if entry[3] >= since)
        return ["", *(f"{path}/" for path in young if stat.S_ISDIR(self.entries[path][0]))]

    def _has_strays(self, prefix: str) -> bool:
        names = os.listdir(f"{self.tree}/{prefix}")
        unknown = [name for name in names if prefix + name not in self.entries]
        return any(prefix + name != self.folder and not _is_litter(name) for name in unknown)


def scan(tree: Path, folder: str, under: str = "") -> dict[str, Fingerprint]:
    """Each path of `tree` that starts with `under`, but for `folder` and what is in it."""
    entries: dict[str, Fingerprint] = {}
    pending = [under]
    while pending:
        prefix = pending.pop()
        with suppress(OSError), os.scandir(f"{tree}/{prefix}") as listing:
            for item in listing:
                path = prefix + item.name
                if path == folder or _is_litter(item.name):
                    continue
                entries[path] = _fingerprint(item.stat(follow_symlinks=False))
                if item.is_dir(follow_symlinks=False):
                    pending.append(path + "/")
    return entries


def sizes(entries: dict[str, Fingerprint]) -> dict[str, int | None]:
    """With None for a folder."""
    return {path: None if stat.S_ISDIR(entry[0]) else entry[1] for path, entry in entries.items()}


def _is_litter(name: str) -> bool:
    """What a person leaves by looking at the tree, or a killed crank by writing to it."""
    if name[0] != ".":
        return False
    return name in (".DS_Store", ledger.STAGING) or name.endswith(".swp") or name[:4] == ".nfs"
