"""What every reader gives: a source's items, in one shape."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

_SAFE = re.compile(r"(?!readme\Z)\w+([.-]\w+)*(?<!\.lock)(?<!\.md)", re.ASCII | re.IGNORECASE)
_NAME_CHARS = 64


class Item(NamedTuple):
    """One task. `key` is its id in its source, such as `12` or `TASK-2`, and names its ticket.

    `needs` are the keys of those that come first, and `follows` of those just before it in a list
    that is done in order. `issue` is its web address on a forge. `parent` is the group that it is
    part of, and `summary` what its own parts are told of it. `left_out` says why it gets no ticket
    though it is not done, in words that can follow "is", such as "archived". `gates` are
    lines that the user has already consented to, and so run.
    """

    key: str
    title: str
    body: str = ""
    needs: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    is_done: bool = False
    issue: str | None = None
    follows: tuple[str, ...] = ()
    parent: str | None = None
    summary: str = ""
    left_out: str = ""
    gates: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return not (self.is_done or self.left_out)


class TaskList(NamedTuple):
    """`items` holds done ones too, where an open one may need them. `notes` are for the user.

    `origin` tells this source from others, however it was typed. `repository` is where its work is
    done, if it says. Unless it `is_whole`, an item may be open and yet not be among `items`.
    `fleet` is the one that they belong to, if they do.
    """

    items: Sequence[Item]
    notes: Sequence[str] = ()
    origin: str = ""
    repository: str | None = None
    is_whole: bool = True
    fleet: str | None = None


def ticket_name(key: str) -> str:
    """A key that is unfit to name a file gets a digest, so that it meets no other."""
    if len(key) <= _NAME_CHARS and _SAFE.fullmatch(key):
        return key
    words = "-".join(re.findall(r"[A-Za-z0-9]+", key))[:40].strip("-") or "item"
    return f"{words}-{sha256(key.casefold().encode(errors='replace')).hexdigest()[:8]}"


def slot_of(key: str) -> str:
    """What keys are compared by: two with one slot would have one file."""
    return ticket_name(key).lower()


def in_counting_order(name: str) -> list[str]:
    """A sort key that puts 9 before 10."""
    return [part.zfill(20) for part in re.findall(r"\d+|\D+", name.lower())]
