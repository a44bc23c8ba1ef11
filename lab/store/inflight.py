"""The note of a launch that has no record yet. A crank that was killed leaves it for the next."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.record import attempt_file, corrupt, read_object
from lab.formats import limits
from lab.formats.errors import LabError
from lab.store.files import read_bytes, remove, replace, shown
from lab.store.lab import INTERNAL, Lab


class Rules(NamedTuple):
    """The plan sets' `folders` and other `paths` that are watched, the `files` that were there,
    and the edits that had been `undone` by then. Paths within the lab are relative to it."""

    folders: list[str]
    paths: list[str]
    files: dict[str, str]
    undone: list[str]


class InFlight(NamedTuple):
    """`fields` are the keys of its record that were known beforehand. `sizes` lists the run tree
    as it was, with None for a folder, and `scratch` is its throw-away HOME's folder."""

    fields: dict[str, Any]
    sizes: dict[str, int | None]
    rules: Rules
    scratch: str

    @property
    def folder(self) -> str:
        """Its folder within the run tree."""
        return str(self.fields["folder"])

    @property
    def file(self) -> str:
        return attempt_file(self.fields["cycle"], self.fields["phase"], self.fields["try"])


def _path(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/launch.json"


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
        launch.folder, launch.file  # noqa: B018 - raises if a key is absent
        return launch._replace(rules=Rules(*launch.rules))
    except (TypeError, KeyError):
        raise corrupt(shown(path), "it does not describe a launch") from None
