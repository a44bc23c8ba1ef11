"""The files of a repository at one commit, read from git so that no working tree has a say."""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from lab.git.command import Git
from lab.git.objects import LINK, SUBMODULE, Blob, read_blobs, read_tree


class Pin:
    def __init__(self, repository: Path, commit: str) -> None:
        self.git = Git(repository)
        self.commit = commit
        self.length = cache(lambda path: length_of(self.read([path])[0]))

    @cached_property
    def files(self) -> dict[str, Blob]:
        """The regular files. A link or a submodule has no lines of its own."""
        tree = read_tree(self.git, self.commit, "-l")
        return {path: blob for path, blob in tree.items() if blob.mode not in (LINK, SUBMODULE)}

    def read(self, paths: Sequence[str]) -> list[bytes]:
        """The content of each, by one process."""
        blobs = [self.files[path] for path in paths]
        contents = read_blobs(self.git, blobs)
        return [contents[blob.id] for blob in blobs]


def length_of(data: bytes) -> int:
    """How many lines a file has. A binary file has none."""
    text = as_text(data)
    return text.count(b"\n") + (text[-1:] != b"\n") if text else 0


def as_text(data: bytes) -> bytes | None:
    """`data` without a byte order mark, in UTF-8 if the mark named another; None if binary."""
    encoding = json.detect_encoding(data)
    if "".encode(encoding):
        data = data.decode(encoding, "replace").encode()
    return None if b"\0" in data[:8000] else data
