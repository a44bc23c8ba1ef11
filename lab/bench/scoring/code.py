"""The repository that an answer speaks of, as far as scoring needs it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from lab.bench.index.build import index_file
from lab.bench.scoring.paths import Paths, files_in
from lab.formats import LabError, limits
from lab.git.pin import Pin, length_of
from lab.store.files import read_bytes

_BATCH = 100
_LARGEST_FILE = 64 * limits.MIB


class Definition(NamedTuple):
    """A row of the index's `definitions`. `line` is that of its name."""

    name: str
    kind: str
    line: int
    first: int
    last: int


def definitions_in(path: str, data: bytes) -> list[Definition]:
    """None in a file that the index would pass over."""
    entry = index_file(path, data)
    return [] if isinstance(entry, str) else [Definition(*row) for row in entry["definitions"]]


class Code:
    """`read_many` gives the contents of some of `paths`, in their order."""

    def __init__(self, paths: Paths, read_many: Callable[[Sequence[str]], Iterable[bytes]]) -> None:
        self.paths, self._read_many = paths, read_many
        self._contents: dict[str, bytes] = {}
        self.definitions = cache(lambda path: definitions_in(path, self.read(path)))
        self.length = cache(lambda path: length_of(self.read(path)))

    def fetch(self, files: Iterable[str]) -> None:
        """Read `files` ahead. From git, each batch costs one process."""
        wanted = sorted({path for path in files if path not in self._contents})
        for at in range(0, len(wanted), _BATCH):
            batch = wanted[at : at + _BATCH]
            self._contents.update(zip(batch, self._read_many(batch), strict=True))

    def read(self, path: str) -> bytes:
        self.fetch([path])
        return self._contents[path]


def code_at(pin: Pin) -> Code:
    return Code(Paths(pin.files), pin.read)


def code_in(folder: Path, gold_files: Iterable[str]) -> Code:
    """The files as they are on disk. One that is gone or cannot be read has no lines."""

    def read(path: str) -> bytes:
        try:
            return read_bytes(folder / path, _LARGEST_FILE)
        except LabError:
            return b""

    return Code(Paths(files_in(folder), gold_files), partial(map, read))
