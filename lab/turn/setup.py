"""lab.yaml's `setup`: run once in each new checkout, and again if what it left is gone."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from lab.formats.duration import format_duration
from lab.git.checkout import Checkout, reset
from lab.process.environment import disposable, resolve_argv, scratch
from lab.process.supervisor import Command, supervise
from lab.store.evidence import last_words
from lab.store.files import remove, replace
from lab.store.lab import Lab

WALL = 30 * 60


def run_setup(
    lab: Lab, argv: Sequence[str], folder: Path, log: Path, wall: float = WALL
) -> str | None:
    """Run `argv` in `folder` with no credentials. Returns why it failed, if it did."""
    with scratch() as private:
        words = resolve_argv(argv, folder, lab.root)
        ending = supervise(
            Command(words, folder, disposable(private), wall, log, scratch=(private,))
        )
    if ending.ok:
        return None
    how = {
        "unstartable": f"could not be started: {ending.detail}",
        "stalled": f"ran past its {format_duration(wall)} wall",
        "interrupted": "was interrupted",
    }.get(ending.how, f"ended with status {ending.status}: {last_words(log) or 'no output'}")
    return f"setup ({' '.join(argv)}) {how.rstrip('.')}. Mend it in lab.yaml; its log is {log}."


def prepare(
    lab: Lab, checkout: Checkout, commit: str, argv: Sequence[str], log: Path
) -> str | None:
    """Reset the checkout, sparing what setup left in ignored paths. Returns why setup failed."""
    note = checkout.index.with_name(f"{checkout.index.name}.setup")
    # The folder's path counts, because a virtual environment does not survive a move.
    recipe = [str(checkout.folder), *argv]
    left = _left_by(note, recipe, checkout.folder) if argv else []
    reset(checkout, commit, left or ())
    if left is not None and _all_there(checkout.folder, left):
        return None
    remove(note)
    if failure := run_setup(lab, argv, checkout.folder, log):
        return failure
    ignored = checkout.untracked("--ignored", "--exclude-standard", "--directory")
    left = [path.rstrip("/") for path in ignored]
    reset(checkout, commit, left)
    replace(note, json.dumps({"recipe": recipe, "left": left}).encode())
    return None


def _left_by(note: Path, recipe: list[str], folder: Path) -> list[str] | None:
    try:
        done = json.loads(note.read_bytes())
        left: list[str] = done["left"]
        whole = _all_there(folder, left)
        return left if whole and done["recipe"] == recipe else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _all_there(folder: Path, paths: list[str]) -> bool:
    return folder.is_dir() and all(os.path.lexists(folder / path) for path in paths)
