"""What a sandboxed command sees: a mode for each of some paths, of which the deepest decides."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import lab
from lab.process.command import Command, Reach
from lab.process.environment import SCRATCH_PREFIX
from lab.process.private import private_places
from lab.store.files import names_in

# `blank` is an empty folder of its own, in which nothing outlasts the command.
Mode = Literal["read", "write", "hide", "blank"]


def mounts(command: Command, reach: Reach) -> list[tuple[Path, Mode]]:
    """In the order to mount them, over a read-only `/`."""
    places = {kind: [Path(p) for p in paths] for kind, paths in private_places().items()}
    homes, temporary, secrets = places["homes"], places["temporary"], places["secrets"]
    dotted = [home / name for home in homes for name in names_in(home) if name[0] == "."]
    programs = set(_programs(command, [*homes, *temporary]))
    named = (*reach.needed, *map(Path, (*command.argv, *command.env.values())))
    needed = programs | {form for path in named for form in _forms(path)}
    holders = {folder for path in needed for folder in (path, *path.parents)}

    modes: dict[Path, Mode] = {}
    # In a temporary folder or among secrets, only an entry that holds something needed is shown.
    for path in holders:
        if path.parent in (*temporary, *secrets) and not path.name.startswith(SCRATCH_PREFIX):
            modes[path] = "read"
    modes |= dict.fromkeys(_real(map(Path, ("/etc/resolv.conf", "/etc/hosts"))), "read")
    modes |= dict.fromkeys(temporary, "blank")
    unneeded = (path for path in _real(dotted) if path not in holders and _under(path, homes))
    modes |= dict.fromkeys((*unneeded, *secrets), "hide")
    hidden = _real(reach.hidden)
    modes = {path: mode for path, mode in modes.items() if not _under(path, hidden)}
    modes |= dict.fromkeys(hidden, "hide")
    modes |= dict.fromkeys(_real(reach.readable), "read")
    modes |= dict.fromkeys(_real(reach.writable), "write")
    for path in sorted(programs - modes.keys()):
        if _above(path, modes) in ("hide", "blank"):
            modes[path] = "read"
    # A mount is not repeated where what is above it has the same effect.
    return [
        (path, mode)
        for path, mode in sorted(modes.items())
        if mode in ("write", "blank") or _above(path, modes) not in _SAME[mode]
    ]


def lets_write(writable: Iterable[Path], path: Path) -> bool:
    """Whether a sandbox that opens `writable` could change or make `path`, or a link on its way."""
    nearest = next(filter(os.path.exists, (path, *path.parents)))
    places = Path(os.path.realpath(path)), *filter(os.path.islink, _forms(nearest))
    opened = [os.path.realpath(folder) for folder in writable]
    return any(place.is_relative_to(folder) for place in places for folder in opened)


_SAME = {"read": ("read",), "hide": ("hide", "blank")}


def _above(path: Path, modes: dict[Path, Mode]) -> Mode:
    return next((modes[folder] for folder in path.parents if folder in modes), "read")


def _under(path: Path, folders: Iterable[Path]) -> bool:
    return any(folder in path.parents for folder in folders)


def _real(paths: Iterable[Path]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.path.exists(path)]


def _programs(command: Command, covered: list[Path]) -> Iterator[Path]:
    """This installation, the command's program, and all that can be run from its PATH."""
    own = (sys.executable, sys.prefix, sys.base_prefix, os.path.dirname(lab.__file__))
    program = shutil.which(command.argv[0], path=command.env["PATH"]) or command.argv[0]
    for path in (*own, program):
        yield from _forms(Path(path))
    for entry in command.env["PATH"].split(os.pathsep):
        for folder in _forms(Path(entry)):
            yield folder
            if _under(folder, covered) and os.access(folder, os.R_OK):
                for link in filter(os.path.islink, (folder / name for name in names_in(folder))):
                    yield from (form for form in _forms(link) if _under(form, covered))


def _forms(path: Path) -> Iterator[Path]:
    """`path` if it exists, and each link on the way from it to the real file."""
    if not path.is_absolute() or not os.path.exists(path):
        return
    for place in (*path.parents, path):
        here = Path(os.path.realpath(place.parent), place.name)
        if os.path.islink(here):
            yield here
            yield from _forms(here.parent / os.readlink(here) / path.relative_to(place))
    yield Path(os.path.realpath(path))
