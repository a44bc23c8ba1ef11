"""Noticing and undoing an edit to lab.yaml or the plan set that was made during an attempt.

It is undone because the lab's other repositories would otherwise run under it all night.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lab.core import limits
from lab.core.errors import LabError
from lab.store.files import copy, names_in, read_bytes, remove, replace
from lab.store.lab import WORK, Lab
from lab.store.plansets import SHIPPED, set_files


class Rules(NamedTuple):
    """Each file's content, and the edits that other cranks had undone by then."""

    files: dict[str, bytes]
    undone: frozenset[str]


def read_rules(lab: Lab, plans: str) -> Rules:
    undone = frozenset(names_in(_undone(lab)))
    # A set's name is looked up in the lab first, so a new folder there would take its place.
    folders = {lab.root / plans} if "/" in plans else {lab.root / "plans" / plans, SHIPPED / plans}
    paths = [f"{folder}/{name}" for folder in folders for name in set_files(folder)]
    files = {}
    for path in (*paths, *filter(os.path.lexists, [str(lab.settings_file)])):
        try:
            files[path] = read_bytes(path, limits.PLAN_BYTES)
        except LabError:
            files[path] = b"\0"
    return Rules(files, undone)


def undo_edits(lab: Lab, plans: str, before: Rules, aside: Path) -> Iterator[str]:
    """Each edit as "<verb> <path>". The edited file is saved under `aside`."""
    now = read_rules(lab, plans)
    undone_since = {name.partition(".")[0] for name in now.undone - before.undone}
    for path in sorted({*before.files, *now.files}):
        old, new, file = before.files.get(path), now.files.get(path), Path(path)
        if old == new:
            continue
        in_lab = file.is_relative_to(lab.root)
        verb = "created" if old is None else "deleted" if new is None else "changed"
        yield f"{verb} {file.relative_to(lab.root) if in_lab else file}"
        if _mark(path, old) in undone_since:
            continue  # this attempt began under another agent's edit, which must not come back
        if file.is_relative_to(SHIPPED) and not in_lab:
            continue  # an upgrade looks the same, and must not be half undone
        replace(_undone(lab) / f"{_mark(path, new)}.{os.urandom(4).hex()}", b"")
        if file.is_file():
            copy(file, aside / file.name)
        if old is None or not file.is_file():
            remove(file)
        if old is not None:
            replace(file.resolve(), old)
        elif file != lab.settings_file:
            with suppress(OSError):
                file.parent.rmdir()


def _undone(lab: Lab) -> Path:
    return lab.root / WORK / ".undone"


def _mark(path: str, content: bytes | None) -> str:
    return sha256(os.fsencode(path) + (b"" if content is None else b"\0" + content)).hexdigest()
