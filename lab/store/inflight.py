"""The note of a launch that has no record yet. A crank that was killed leaves it for the next."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.record import INTERRUPTED, Attempt, attempt_file, corrupt, encode, read_object
from lab.formats import LabError, limits
from lab.store.files import read_bytes, remove, replace, shown
from lab.store.lab import INTERNAL, Lab

NOTE = "launch.json"


class Rules(NamedTuple):
    """The plan sets' `folders` and other `paths` that are watched, the `files` that were there,
    and the edits that had been `undone` by then. Paths within the lab are relative to it.

    `exposure` says why the attempt could write them, and is None if it could not. `in_use` are the
    files of its own set.
    """

    folders: list[str]
    paths: list[str]
    files: dict[str, str]
    undone: list[str]
    exposure: str | None = "the version that launched this one did not note whether it was."
    in_use: Sequence[str] = ()


class InFlight(NamedTuple):
    """A launch that has no record yet. `fields` are the keys that were known beforehand.

    `sizes` lists the run tree as it was, with None for a folder. `scratch` holds its HOME.
    """

    fields: dict[str, Any]
    sizes: dict[str, int | None]
    rules: Rules
    scratch: str

    @property
    def attempt(self) -> Attempt:
        """Its record so far: the one that it gets if its crank is killed."""
        file = attempt_file(self.fields["cycle"], self.fields["phase"], self.fields["try"])
        return Attempt(file, encode(self.fields | {"outcome": INTERRUPTED}))


def _path(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/{NOTE}"


def write_inflight(lab: Lab, repo: str, launch: InFlight) -> None:
    replace(Path(_path(lab, repo)), json.dumps(launch._asdict()).encode())


def clear_inflight(lab: Lab, repo: str) -> None:
    remove(_path(lab, repo))


def read_inflight(lab: Lab, repo: str) -> InFlight | None:
    path = _path(lab, repo)
    if not os.access(path, os.F_OK):
        return None
    try:
        raw = read_bytes(path, limits.RECORD_BYTES)
    except LabError:
        if os.path.lexists(path):
            raise
        return None  # its crank has just closed it
    try:
        launch = InFlight(**read_object(raw, shown(path)))
        launch.attempt  # noqa: B018 - raises if a key is absent
        return launch._replace(rules=Rules(*launch.rules))
    except (TypeError, KeyError):
        raise corrupt(shown(path), "it does not describe a launch") from None
