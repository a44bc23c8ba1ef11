"""Reading trees and blobs, so that no working tree, filter or replacement has a say."""

import os
from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import NamedTuple

from lab.formats import LabError
from lab.git.command import Git
from lab.store.files import shown

LINK, SUBMODULE = "120000", "160000"
UNREPLACED = "--no-replace-objects"


class Blob(NamedTuple):
    """One entry of a tree. `size` is known only where it was asked for, with -l."""

    mode: str
    id: str
    size: int = 0

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


def object_format(id: str) -> str:
    return "sha256" if len(id) == 64 else "sha1"


def nul_ended(rows: Iterable[str]) -> bytes:
    """The input of a command that is given -z."""
    return os.fsencode("".join(f"{row}\0" for row in rows))


def index_rows(entries: Mapping[str, Blob]) -> bytes:
    """The input of `update-index -z --index-info`."""
    return nul_ended(f"{blob.mode} {blob.id}\t{name}" for name, blob in entries.items())


def gitlinks(staged: Iterable[str]) -> dict[str, Blob]:
    """The submodules among the rows of `ls-files --stage`."""
    rows = (row.partition("\t") for row in staged if row.startswith(SUBMODULE))
    return {path: Blob(SUBMODULE, facts.split()[1]) for facts, _, path in rows}


def read_tree(git: Git, commit: str, *flags: str) -> dict[str, Blob]:
    """Every path at `commit`. `flags` are those of ls-tree."""
    entries = {}
    for row in git(UNREPLACED, "ls-tree", "-rz", "--full-tree", *flags, commit).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        mode, _, id, size, *_ = *facts.split(), ""
        entries[path] = Blob(mode, id, int(size) if size.isdigit() else 0)
    return entries


def read_blobs(git: Git, blobs: Iterable[Blob]) -> dict[str, bytes]:
    """The content of each, by its id."""
    ids = sorted({blob.id for blob in blobs if blob.mode != SUBMODULE})
    asked = "".join(f"{id}\n" for id in ids).encode()
    answer = BytesIO(git.run(UNREPLACED, "cat-file", "--batch", stdin=asked).stdout)
    contents = {}
    for id in ids:
        header = answer.readline().split()
        if header[1:2] != [b"blob"]:
            raise LabError(f"{shown(git.cwd)} lacks the object {id}. Fetch it, then try again.")
        contents[id] = answer.read(int(header[2]) + 1)[:-1]
    return contents
