"""Telling one version of lab.yaml and a plan set from the next."""

import os
from contextlib import suppress
from hashlib import sha256

from lab.formats import LabError, limits
from lab.store.files import read_bytes
from lab.store.lab import Lab
from lab.store.plansets import set_files, set_folder


def edition_of(lab: Lab, plans: str) -> str:
    """Times count, since a file that is saved with the same text is empty for a moment."""
    files, found = [lab.settings_file], sha256()
    with suppress(LabError, OSError):
        folder = set_folder(lab, plans)
        files += [folder / name for name in set_files(folder)]
    for file in files:
        with suppress(LabError, OSError):
            data = read_bytes(file, limits.PLAN_BYTES)
            found.update(f"{file.name!a} {os.stat(file).st_mtime_ns} {len(data)} ".encode() + data)
    return found.hexdigest()
