"""Which files a path in prose may mean."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from lab.git.command import Git, GitError


class Paths:
    """`unseen` files are known by their whole path alone: nothing shows that a part is unique."""

    def __init__(self, files: Iterable[str], unseen: Iterable[str] = ()) -> None:
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self.files = set(files)
        for path in self.files:
            for ending in _endings(path):
                self._by_ending[ending].append(path)
        self.files.update(unseen)

    def meanings(self, written: str) -> list[str]:
        """A whole path means that file. A shortened one means every file that ends with it."""
        whole = written.removeprefix("./")
        if whole in self.files:
            return [whole]
        return self._by_ending.get(written, [])

    def named_in(self, text: str, files: Sequence[str]) -> list[str]:
        """Those of `files` that `text` names, by their path or an ending that no other has."""
        among = set(files)
        text = text.replace("\\_", "_").replace("\\", "/")

        def names(ending: str, path: str) -> bool:
            meant = self.meanings(ending)
            if ending not in text or path not in meant or not among.issuperset(meant):
                return False
            # A short name with no extension, such as "build", is as likely to be a word.
            if ending != path and not re.search(r"[./]", ending):
                return False
            before = r"(?<![\w.-])" if ending == path and "/" in path else r"(?<![\w./-])(?:\./)?"
            return bool(re.search(rf"{before}_*{re.escape(ending)}_*(?![\w/]|\.\w)", text))

        return [path for path in files if any(names(end, path) for end in _endings(path))]


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def files_in(folder: Path) -> list[str]:
    """Every file under `folder`, less those that git ignores there."""
    with suppress(GitError):
        if tracked := Git(folder).names("ls-files", "-co", "--exclude-standard"):
            return tracked
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        files += [os.path.relpath(os.path.join(parent, name), folder) for name in names]
    return files
