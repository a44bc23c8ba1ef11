"""Finding the places that an answer cites.

A citation is found by its line numbers. Its path is then read backwards from there, and is the
longest run of text that names a file: that is how a path may hold spaces and brackets.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lab.bench.scoring.paths import Paths
from lab.formats import plain

LONGEST_RANGE = 10

_NUMBER = r"L?[0-9]{1,9}(?![^\W_]|_+[^\W_]|[/.]\w)"
_DASH = r"(?:[-\u2010-\u2014]|\.\.)"
_SPAN = rf"{_NUMBER}(?:{_DASH}{_NUMBER}| {_DASH} {_NUMBER}(?! +[a-z]))?"
_WORDED_SPAN = rf"{_NUMBER}(?: ?{_DASH} ?{_NUMBER}| to {_NUMBER})?"
# After ", " a number that a word follows is prose: "a.py:5, 12 files in all".
_LIST = rf"{_SPAN}(?:,{_SPAN}|, {_SPAN}(?! +(?!and\b)[a-z]))*"
_LINES = re.compile(
    rf"(?:[:\uff1a][*`]{{0,3}}|#(?=L))(?P<marked>{_LIST})"
    rf"|\([*`]{{0,3}}(?i:lines?) [*`]{{0,3}}"
    rf"(?P<worded>{_WORDED_SPAN}(?:(?:, ?|,? and ){_WORDED_SPAN})*)"
)
_RANGE = re.compile(rf"([0-9]+)(?:(?: ?{_DASH} ?| to )L?([0-9]+))?")
_BREAK = re.compile(r"[^\w./+@%-]")
_CLOSERS = "`*\"')]>\u201d\u2019"
_FILE_NAME = re.compile(r".*[^/.]\.[A-Za-z]\w*")
_HOST = re.compile(r"[^/]+\.(?:com|org|net|io|dev|edu|gov|local|internal)(?:/|$)")
# Where an arm worked. Its stored answer must score the same once that folder has gone.
_ARM_CHECKOUT = re.compile(r"(?<![\w./-])(?:/[^\s/]+){0,40}?/sense-lab-[0-9a-f]{16}/checkout/")
_LONGEST_PATH = 1024
# An agent that prints its answer inside JSON has its line ends escaped.
_JSON_LINE = re.compile(r'^[\t\[{ ]*".*', re.MULTILINE)
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])')


class Citation(NamedTuple):
    """`files` are all that `written` may mean."""

    written: str
    files: tuple[str, ...]
    first: int
    last: int

    @property
    def is_placed(self) -> bool:
        return len(self.files) == 1

    @property
    def path(self) -> str:
        return self.files[0] if self.is_placed else self.written

    @property
    def at(self) -> str:
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"

    @property
    def lines(self) -> range:
        """Nothing, for a range too long to point at a line."""
        return range(self.first, self.last + 1 if self.last - self.first < LONGEST_RANGE else 0)


def find_citations(answer: str, paths: Paths, roots: Iterable[str] = ()) -> Iterator[Citation]:
    """`roots` are the folders under which an absolute path is one of `paths`."""
    text = _JSON_LINE.sub(lambda line: _JSON_ESCAPE.sub(_unescaped, line[0]), plain(answer))
    text = text.replace("\\_", "_").replace("\\", "/").replace("\u00a0", " ")
    text = text.replace("file://", "")
    for root in sorted(roots, key=len, reverse=True):
        text = re.sub(rf"(?<![\w./-]){re.escape(root.rstrip('/'))}/", "./", text)
    if "/checkout/" in text:
        text = _ARM_CHECKOUT.sub("./", text)
    reach = 1 + max((len(_BREAK.findall(path)) for path in paths.files), default=0)
    end = 0
    for match in _LINES.finditer(text):
        before = text[max(end, match.start() - _LONGEST_PATH) : match.start()].rpartition("\n")[2]
        end = match.end()
        written, files = _path_ending(before.rstrip() if match["worded"] else before, paths, reach)
        is_address = _HOST.match(written) or "://" in before.rpartition(" ")[2]
        if files or (_FILE_NAME.fullmatch(written) and not is_address):
            for first, last in _RANGE.findall(match["marked"] or match["worded"]):
                yield Citation(written, tuple(files), int(first), int(last or first))


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))


def _path_ending(text: str, paths: Paths, reach: int) -> tuple[str, list[str]]:
    """The path that `text` ends with, and the files that it may mean."""
    text = text.rstrip(_CLOSERS)
    starts = [0, *(found.end() for found in _BREAK.finditer(text))][-reach:]
    for start in starts:
        for written in _readings(text[start:]):
            if files := paths.meanings(written):
                return written, files
    return text[starts[-1] :], []


def _readings(written: str) -> Iterator[str]:
    yield written
    yield unquote(written)
    # Emphasis, a list's dash and an ellipsis are made of characters that a path may hold too.
    for mark in ("_", "__", "-", ".../"):
        if written.startswith(mark):
            yield written.removeprefix(mark).removesuffix(mark)
