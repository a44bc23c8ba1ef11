"""What every reader gives: a source's items, in one shape."""

from collections.abc import Sequence
from typing import NamedTuple


class Item(NamedTuple):
    """One task. `key` is its id in its source, such as `12` or `TASK-2`, and names its ticket.

    `needs` are the keys of those that come first. `issue` is its web address on a forge.
    """

    key: str
    title: str
    body: str = ""
    needs: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    is_done: bool = False
    issue: str | None = None


class TaskList(NamedTuple):
    """`items` holds done ones too, where an open one may need them. `notes` are for the user."""

    items: Sequence[Item]
    notes: Sequence[str] = ()
