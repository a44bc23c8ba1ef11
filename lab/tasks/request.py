"""What `import` is asked for, and what a reader is."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.tasks.item import TaskList
from lab.turn.progress import Tell


class ImportRequest(NamedTuple):
    """`source` is as it was typed, and `folder` is DIR. `gates` lets the source's gates run."""

    source: str
    folder: Path
    lab: Lab
    settings: Settings
    labels: tuple[str, ...] = ()
    gates: bool = False
    tell: Tell = lambda _: None

    @property
    def path(self) -> Path:
        """The source, if it is a file or a folder."""
        return Path(os.path.realpath(os.path.expanduser(self.source)))

    @property
    def origin(self) -> str:
        """The way from the tickets to `path`, which is the same in every clone that holds both."""
        return os.path.relpath(self.path, os.path.realpath(self.folder))


class TaskFormat(NamedTuple):
    """`find` gives each list of this format that the source is or holds, as a path or an address.

    `read` then gets the request with that one as its source.
    """

    name: str
    find: Callable[[ImportRequest], Sequence[str | Path]]
    read: Callable[[ImportRequest], TaskList]


def project_of(path: Path) -> Path | None:
    """The checkout that holds `path`."""
    return next((top for top in (path, *path.parents) if os.path.exists(top / ".git")), None)
