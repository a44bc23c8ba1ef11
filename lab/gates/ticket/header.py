"""A ticket's header: where it stands, and what it says."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from lab.formats import LabError
from lab.formats.document import Node
from lab.formats.toml import read_toml
from lab.formats.yaml import cut_header, read_yaml, split_header
from lab.gates.ticket import values
from lab.gates.ticket.gate import is_gate
from lab.gates.ticket.keys import KEYS, own_keys, sets_an_order
from lab.gates.ticket.markdown import Page

_READERS = {"---": values.read_as_typed, "+++": read_toml}
# `after: 12`, `after:[12]`, `after = 12`, `{"after": 12`, `due date: May`
_KEY = re.compile(r"""[{\s]*+["']?([\w-]++(?: \w++)?)["']?\s*(?::(?![^\s\[#\d])|=)""")
# What is indented, an item of a list, a comment or a bracket
_MORE_OF_A_VALUE = re.compile(r"[\s#\[\]{}-]|$")
# `----`, `;;;`, `---yaml`, or an empty line
_NEARLY_A_RULE = re.compile(r"(?i)\W*+(ya?ml|toml|json)?\s*")
# A line of prose may start with `tests:` or `steps:`, and hardly with one of these.
_TELLING = ("after", "files", "frozen")


class Header(NamedTuple):
    """`body` is the ticket's text with empty lines in the header's place."""

    root: Node
    keys: dict[str, Node]
    after: tuple[str, ...]
    files: tuple[str, ...]
    frozen: tuple[str, ...]
    issue: str | None
    body: str
    notes: Sequence[str] = ()


def read_header(text: str, file: str) -> Header:
    """Its mistakes are noted in `root`."""
    lines = text.split("\n")
    root, body = read_yaml("", file), text
    start = _start(text, file)
    below = "\n" * start + "\n".join(lines[start:])
    for rule, read in _READERS.items():
        if cut := cut_header(below, file, rule):
            inside, line, rest = cut
            root = read(inside, file, line)
            root.name = "the header"
            body = "".join(f"{row}\n" for row in lines[:start]) + _padded(rest, below)[start:]
    keys, notes = own_keys(root), list[str]()
    files, frozen = (values.patterns(keys[key], notes) for key in ("files", "frozen"))
    issue = values.address(keys["issue"], notes)
    return Header(root, keys, values.ids(keys["after"]), files, frozen, issue, body, notes)


def literal_header(text: str, file: str) -> Header:
    """As the first release read it: plain YAML, at the very top."""
    root, rest = split_header(text, file)
    root = root or read_yaml("", file)
    keys = root.picked(KEYS)
    files, frozen = (values.checked(keys[key], keys[key].texts()) for key in ("files", "frozen"))
    return Header(root, keys, keys["after"].texts(), files, frozen, None, _padded(rest, text))


def _padded(rest: str, text: str) -> str:
    """`rest`, the end of `text`, on the lines that it has there."""
    return "\n" * text.count("\n", 0, len(text) - len(rest)) + rest


def _start(text: str, file: str) -> int:
    """How many lines to pass over. Comments and titles may stand above a header.

    Below a header at the very top, nothing is one: an imported stranger's text stands there.
    """
    if any(cut_header(text, file, rule) for rule in _READERS):
        return 0
    prose = Page(text).prose
    written = (n for n, line in enumerate(prose) if line.strip()[:1] not in ("", "#"))
    first = next(written, len(prose))
    for start, keys in _blocks(prose):
        if start == first and any(key.islower() or key.lower() in _TELLING for key in keys):
            return start
        if any(key in KEYS or _is_telling(key) for key in keys):
            raise LabError(
                f"{file}:{start + 1}: this reads as a header, but text stands above it. "
                "Move it to the top. If it is an example, put it in a ``` fence."
            )
    _refuse_bare_keys(prose, first, file)
    return 0


def _is_telling(key: str) -> bool:
    return key in _TELLING or (key.islower() and sets_an_order(key))


def _blocks(prose: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Where keys stand between two rules, and which."""
    rules = [n for n, line in enumerate(prose) if line.rstrip() in (*_READERS, "...")]
    for start, end in pairwise(rules):
        rows = prose[start + 1 : end]
        keys = _keys_in(rows)
        if keys and prose[start].rstrip() in _READERS:
            is_spaced_like_prose = not (rows[0].strip() or rows[-1].strip())
            if not is_spaced_like_prose or any(map(_is_telling, keys)):
                yield start, keys


def _keys_in(rows: list[str]) -> list[str]:
    """None at all if some row is prose."""
    if any(is_gate(row) or not (_KEY.match(row) or _MORE_OF_A_VALUE.match(row)) for row in rows):
        return []
    return [key[1] for row in rows if (key := _KEY.match(row))]


def _refuse_bare_keys(prose: list[str], first: int, file: str) -> None:
    """A header whose rules were left out or mistyped."""

    def is_text(line: str) -> bool:
        return not _NEARLY_A_RULE.fullmatch(line)

    start = next((n for n in range(first, len(prose)) if is_text(prose[n])), len(prose))
    opening = takewhile(lambda line: is_text(line) and not is_gate(line), prose[start:])
    if set(_TELLING).intersection(_keys_in(list(opening))):
        raise LabError(
            f"{file}:{start + 1}: these keys are in no header, so they would be lost. "
            "Put them at the top, between two lines of `---`."
        )
