"""An arm's PATH: the user's, with no way to the subject and no folder of the lab in it."""

import os
from collections.abc import Collection
from pathlib import Path

from lab.store.files import names_in

# A Python in a virtual environment looks for these beside the folder that it was started from.
_VENV = ("pyvenv.cfg", "lib", "lib64")


def arm_path(path: str, without: Collection[str], lab: Path, scratch: Path) -> str:
    """A folder that must not be shown gives way to one in `scratch` that links to its programs.

    Dropping it would take the agent's other tools away: the subject may be in /usr/bin.
    """
    entries = []
    for number, entry in enumerate(dict.fromkeys(path.split(os.pathsep))):
        folder = Path(entry)
        if folder.is_absolute() and (
            folder.resolve().is_relative_to(lab)
            or any(os.path.lexists(folder / name) for name in without)
        ):
            entry = str(_mirror(folder, without, scratch / str(number) / "bin"))
        entries.append(entry)
    return os.pathsep.join(entries)


def _mirror(folder: Path, without: Collection[str], mirror: Path) -> Path:
    mirror.mkdir(parents=True)
    for name in names_in(folder) if os.access(folder, os.R_OK) else ():
        program = folder / name
        if name not in without and os.path.isfile(program) and os.access(program, os.X_OK):
            (mirror / name).symlink_to(program)
    if os.path.isfile(folder.parent / _VENV[0]):
        for name in _VENV:
            (mirror.parent / name).symlink_to(folder.parent / name)
    return mirror
