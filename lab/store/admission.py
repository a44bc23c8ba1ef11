"""repo.json: what was admitted. It is written once."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.record import FORMAT, corrupt, encode, read_object
from lab.formats import LabError, limits
from lab.store.files import publish, read_bytes, shown, staging_folder
from lab.store.lab import Lab, id_fault
from lab.store.ledger import damaged
from lab.store.plansets import DEFAULT

FILE = "repo.json"
_KEYS = ("source", "commit", "plans", "agent", "model", "clone", "brief", "prefix")


class Admission(NamedTuple):
    """A tree kept by hand has no source and no commit.

    `source` is a URL, an absolute path, or `./` and a path within the lab. `clone` names a clone
    that several repositories share; a dot in front keeps it apart from every id. `brief` is a
    file in the run tree whose text is in every prompt, until a decision names another.
    `prefix` is the folder of the checkout in which phases start, with a slash at its end.
    `extra` holds further keys, which the crank leaves to the plan set.
    """

    source: str | None = None
    commit: str | None = None
    plans: str = DEFAULT
    agent: str | None = None
    model: str | None = None
    clone: str | None = None
    brief: str | None = None
    extra: Mapping[str, Any] = {}
    prefix: str = ""

    @property
    def advisory(self) -> bool:
        """Whether it only gives advice: nothing waits for it, and it never needs a person."""
        return self.extra.get("advisory") is True

    @property
    def study(self) -> str | None:
        """The study of which it is one run, if any."""
        return str(self.extra["study"]) if "study" in self.extra else None


def read_admission(tree: str | Path) -> Admission:
    path = f"{tree}/{FILE}"
    if not os.path.lexists(path):
        return Admission()
    try:
        return _parse(read_bytes(path, limits.RECORD_BYTES), shown(path))
    except LabError as error:
        raise damaged(tree, FILE, str(error)) from None


def _parse(raw: bytes, file: str) -> Admission:
    data = read_object(raw, file)
    known = {key: value for key in _KEYS if (value := data.pop(key, None)) is not None}
    for key, value in known.items():
        if not isinstance(value, str) or "\0" in value:
            raise corrupt(file, f'"{key}" must be text')
        if key in ("clone", "brief") and id_fault(value.removeprefix(".")):
            raise corrupt(file, f'"{key}" must be a plain name')
        if key == "prefix" and (value[:1] == "/" or ".." in value.split("/")):
            raise corrupt(file, f'"{key}" must be a folder of the repository')
    data.pop("format", None)
    return Admission(**known, extra=data)


def write_admission(
    lab: Lab, repo: str, admission: Admission, files: Mapping[str, bytes] | None = None
) -> None:
    """Create the run tree, with `files` in it, whole or not at all. Hold the lock."""
    keys = {key: value for key in _KEYS if (value := getattr(admission, key))}
    contents = {**(files or {}), FILE: encode({"format": FORMAT, **keys, **admission.extra})}
    tree = lab.tree(repo)
    # A tree kept by hand is adopted where it is.
    with (
        nullcontext(tree) if tree.is_dir() else staging_folder(lab.runs / f".{repo}.new") as folder
    ):
        for name, data in contents.items():
            publish(folder / name, data, folder / ".writing")
        folder.rename(tree)
