"""The tickets' folder: what is in it, who wrote each file, and writing one.

A comment in an imported ticket's header names its origin, and ends in a fingerprint of the rest of
the file. So the folder alone tells which files nobody has edited.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lab.fleet.intake import ticket_files
from lab.fleet.message import IMPORTED
from lab.formats import LabError, decode, limits
from lab.gates.ticket.reader import parse_ticket
from lab.store.files import publish, read_bytes, replace

_STAMP = re.compile(rf"(?m)^{IMPORTED} (?P<origin>\S+), fingerprint \w+\n")


class TicketFile(NamedTuple):
    """A ticket that is already there. It has no `origin` if a person wrote it."""

    path: Path
    text: str
    after: tuple[str, ...]
    origin: str | None
    is_edited: bool

    @property
    def name(self) -> str:
        return self.path.stem

    def is_from(self, origin: str) -> bool:
        return (self.origin or "").lower() == _quoted(origin).lower()

    def is_foreign(self, origin: str) -> bool:
        return bool(self.origin) and not self.is_from(origin)


def read_folder(folder: Path) -> dict[str, TicketFile]:
    """By their names in lower case."""
    return {path.stem.lower(): _read(path) for path in ticket_files(folder)}


def stamped(text: str, origin: str) -> str:
    """`text` starts with its header."""
    fingerprint = sha256(text.encode()).hexdigest()[:16]
    stamp = f"{IMPORTED} {_quoted(origin)}, fingerprint {fingerprint}"
    return text.replace("\n", f"\n{stamp}\n", 1)


def write_ticket(path: Path, text: str, is_new: bool) -> None:
    if is_new:
        publish(path, text.encode(), path.with_name(f".{path.name}.{os.getpid()}"))
    else:
        replace(path, text.encode())


def _quoted(origin: str) -> str:
    """What is quoted already stays as it is."""
    return quote(origin, safe="/:#%", errors="replace")


def _read(path: Path) -> TicketFile:
    text, after = "", tuple[str, ...]()
    with suppress(LabError):  # `fleet` will say what is wrong with it
        data = read_bytes(path, limits.MIB)
        text = decode(data, path.name)
        after = parse_ticket(data, path).after
    if not (stamp := _STAMP.search(text)):
        return TicketFile(path, text, after, None, is_edited=True)
    is_intact = text == stamped(text.replace(stamp[0], "", 1), stamp["origin"])
    return TicketFile(path, text, after, stamp["origin"], path.is_symlink() or not is_intact)
