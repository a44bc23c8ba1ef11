"""The files that a line of text names.

A path is read backwards from its end, and is the longest run of text that names a file: that is
how it may hold spaces and brackets.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from posixpath import splitext
from typing import NamedTuple
from urllib.parse import unquote

from lab.bench.index.languages import language_of
from lab.bench.scoring.paths import Paths

_BREAK = re.compile(r"[^\w./+@%-]")
_TOKEN = re.compile(r"(?<![\w.+@%-])(?=[\w+@%-]*?(?:[./]|file\b))[\w./+@%-]+")
_NUMBERED = re.compile(r"(?<![\w.])[0-9][\w./+@%-]{0,200}\w")
_CLOSERS = "`*\"')]>\u201d\u2019"
_FILE_NAME = re.compile(r".*[^/.]\.[A-Za-z]\w*")
_HOST = re.compile(r"[^/]+\.(?:com|org|net|io|dev|edu|gov|local|internal)(?:/|$)")
_PRODUCT = re.compile(r"(?:[Nn]ode|Next|Nuxt|Vue|React|Express|Ember)\.js")
_CALL = re.compile(r"\((?![*`]*(?i:line)|L?:?[0-9])")
_OTHER_KINDS = {".c", ".cpp", ".h", ".html", ".json", ".log", ".md", ".sh", ".toml", ".txt"}
_OTHER_KINDS |= {".cfg", ".css", ".csv", ".ini", ".rst", ".sql", ".xml", ".yaml", ".yml"}
_LONGEST_PATH = 1024


class Named(NamedTuple):
    """`files` are all that `written` may mean. An address has no `written`: it is no claim.

    `is_file` is whether a reader would take it for one, which `Core.load` is not.
    """

    written: str
    files: tuple[str, ...]
    start: int
    end: int
    is_file: bool = True


class Names:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._reach = 1 + max((len(_BREAK.findall(path)) for path in paths.files), default=0)
        self._kinds = _OTHER_KINDS | {splitext(path)[1] for path in paths.files} - {""}
        self._endings = {_BREAK.split(path.rpartition("/")[2])[-1] for path in paths.files}
        self._meaning = cache(self._read)

    def within(self, text: str, start: int, end: int) -> Iterator[Named]:
        """Those that a reader would take for files, with no line number to say so."""
        for token in _TOKEN.finditer(text, start, end):
            word = token[0].rstrip("._")
            stop = token.start() + len(word)
            if not self._may_be_a_file(word) or _CALL.match(text, stop):
                continue
            named = self.ending_at(text, start, stop)
            if named and named.is_file:
                yield named._replace(end=token.end() if token[0].endswith("_") else stop)
                start = stop

    def masked(self, text: str) -> str:
        """With letters for the digits of a file such as `2024/a.py`, which are no line numbers."""

        def mask(word: re.Match[str]) -> str:
            steps = word[0].split("/")  # a slash may join it to the line numbers before it
            for at in range(len(steps)):
                path = "/".join(steps[at:])
                if path[:1].isdigit() and "." in path and self._meaning(path)[1]:
                    return "/".join([*steps[:at], "x" * len(path)])
            return word[0]

        return _NUMBERED.sub(mask, text)

    def ending_at(self, text: str, start: int, end: int) -> Named | None:
        """The name that `text[start:end]` ends with, if it is a file's or has an extension."""
        start = max(start, end - _LONGEST_PATH)
        before = text[start:end].rstrip(_CLOSERS)
        end = start + len(before)
        starts = self._starts(before)
        for at in starts:
            written, files = self._meaning(before[at:])
            if files:
                return Named(written, files, start + at, end)
        written = before[starts[-1] :]
        if not _FILE_NAME.fullmatch(written):
            return None
        is_address = _HOST.match(written) or "://" in before.rpartition(" ")[2]
        has_a_folder = "/" in written and not is_address
        is_file = (has_a_folder or self._has_a_kind(written)) and not _PRODUCT.fullmatch(written)
        return Named("" if is_address else written, (), start + starts[-1], end, is_file)

    def _starts(self, text: str) -> list[int]:
        """Where a path that ends `text` may start, the longest first."""
        breaks = islice(_BREAK.finditer(text[::-1]), self._reach)
        starts = [len(text) - found.start() for found in breaks]
        return [0, *reversed(starts)][-self._reach :]

    def _may_be_a_file(self, word: str) -> bool:
        if "." not in word and "/" not in word:  # "Makefile" may be, but "build" is a word
            return word in self._endings and word.endswith("file") and not word.islower()
        if _PRODUCT.fullmatch(word):
            return False
        return self._has_a_kind(word) or word.rpartition("/")[2] in self._endings

    def _has_a_kind(self, written: str) -> bool:
        return splitext(written)[1] in self._kinds or bool(language_of(written))

    def _read(self, text: str) -> tuple[str, tuple[str, ...]]:
        for written in _readings(text):
            if files := self._paths.meanings(written):
                return written, tuple(files)
        return text, ()


def _readings(written: str) -> Iterator[str]:
    yield written
    yield unquote(written)
    # Emphasis, a list's dash and an ellipsis are made of characters that a path may hold too.
    for mark in ("_", "__", "-", ".../"):
        if written.startswith(mark):
            yield written.removeprefix(mark).removesuffix(mark)
