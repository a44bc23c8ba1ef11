"""The files of a repository at one commit, read from git so that no working tree has a say."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lab.formats.errors import LabError
from lab.formats.text import encoding_of
from lab.git.command import git, try_git


class Blob(NamedTuple):
    id: str
    size: int


class Pin:
    def __init__(self, repository: Path, commit: str) -> None:
        self.repository = repository
        self.commit = commit
        self._lengths: dict[str, int] = {}

    @cached_property
    def files(self) -> dict[str, Blob]:
        """The regular files. A link or a submodule has no lines of its own."""
        listing = git("ls-tree", "-rzl", "--full-tree", self.commit, cwd=self.repository)
        files = {}
        for entry in filter(None, listing.split("\0")):
            facts, _, path = entry.partition("\t")
            mode, _, name, size = facts.split()
            if mode.startswith("100"):
                files[path] = Blob(name, int(size))
        return files

    def length(self, path: str) -> int:
        """How many lines a file has. A binary file has none."""
        if path not in self._lengths:
            text = as_text(read_blobs(self.repository, [self.files[path]])[0])
            self._lengths[path] = text.count(b"\n") + (text[-1:] != b"\n") if text else 0
        return self._lengths[path]


def read_blobs(repository: Path, blobs: Sequence[Blob]) -> list[bytes]:
    names = "".join(f"{blob.id}\n" for blob in blobs)
    output = try_git("cat-file", "--batch", cwd=repository, stdin=os.fsencode(names)).stdout
    contents, at = [], 0
    for blob in blobs:
        header = f"{blob.id} blob {blob.size}\n".encode()
        if not output.startswith(header, at):
            raise LabError(f"the lab's clone has lost object {blob.id}. Admit the source again.")
        at += len(header)
        contents.append(output[at : at + blob.size])
        at += blob.size + 1
    return contents


def as_text(data: bytes) -> bytes | None:
    """`data` without a byte order mark, in UTF-8 if the mark named another; None if binary."""
    encoding, mark = encoding_of(data)
    if mark:
        data = data[mark:].decode(encoding, "replace").encode()
    return None if b"\0" in data[:8000] else data
