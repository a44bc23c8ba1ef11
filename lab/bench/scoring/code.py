"""The repository that an answer speaks of, as far as scoring needs it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from lab.bench.index.build import index_file
from lab.bench.scoring.paths import Paths
from lab.git.pin import Pin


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
    """`read` gives the content of one of `paths`."""

    def __init__(self, paths: Paths, read: Callable[[str], bytes]) -> None:
        self.paths, self.read = paths, cache(read)
        self.definitions = cache(lambda path: definitions_in(path, self.read(path)))


def code_at(pin: Pin) -> Code:
    return Code(Paths(pin.files), pin.read)
