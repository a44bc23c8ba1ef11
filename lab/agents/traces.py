"""Clearing away what an agent left in its folder that must not be kept."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lab.agents.kind import Call
from lab.core.redact import UNMISTAKABLE
from lab.store.files import remove, scrub, unlock


def clear_traces(call: Call, secrets: Sequence[str]) -> None:
    mask_folder(call.assignment.folder, secrets)
    for name in call.agent.kind.litter:
        with suppress(OSError):
            (call.assignment.folder / name).rmdir()


def mask_folder(folder: Path, secrets: Sequence[str]) -> None:
    """Mask `secrets` in its files, and remove what has one in its name or its link."""
    scrub(folder, secrets)
    long = [secret for secret in secrets if len(secret) >= UNMISTAKABLE]
    for path in all_under(folder) if long else ():
        if is_labelled_with(path, long):
            remove(path)


def all_under(folder: Path) -> Iterator[Path]:
    """Folders come before what is in them, and no link is followed."""
    pending = [] if folder.is_symlink() else [str(folder)]
    while pending:
        unlock(here := pending.pop())
        with suppress(OSError):
            for item in list(os.scandir(here)):
                if item.is_dir(follow_symlinks=False):
                    pending.append(item.path)
                yield Path(item)


def is_labelled_with(path: Path, secrets: Sequence[str]) -> bool:
    label = f"{path.name}\0{os.readlink(path)}" if os.path.islink(path) else path.name
    return any(secret in label for secret in secrets)
