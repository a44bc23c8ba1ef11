"""lab.yaml's `setup`: run once in each new checkout, and again if what it left is gone."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from lab.git.checkout import checkout_of, reset
from lab.process.command import Command
from lab.process.environment import child_environment, resolve_argv, scratch
from lab.process.supervisor import supervise
from lab.store.evidence import with_last_words
from lab.store.files import read_json, remove, replace
from lab.store.lab import Lab
from lab.store.state import State

WALL = 30 * 60


def run_setup(lab: Lab, argv: Sequence[str], folder: Path, log: Path) -> str | None:
    """Run `argv` in `folder` with no credentials. Returns why it failed, if it did."""
    with scratch() as private:
        words, env = resolve_argv(argv, folder, lab.root), child_environment(private)
        ending = supervise(Command(words, folder, env, WALL, log, scratch=private))
    if ending.ok:
        return None
    how = with_last_words(ending.told(WALL), log)
    return f"setup ({' '.join(argv)}) {how}. Mend it in lab.yaml; its log is {log}."


def prepare(state: State, commit: str, log: Path) -> str | None:
    """Reset the checkout, sparing what setup left in ignored paths. Returns why setup failed."""
    checkout, argv = checkout_of(state), state.settings.setup
    note = checkout.index.with_name(f"{checkout.index.name}.setup")
    # The folder's path counts, because a virtual environment does not survive a move.
    recipe = [str(checkout.folder), *argv]
    done = read_json(note)
    left = done.get("left", [])
    is_set_up = done.get("recipe") == recipe and _all_there(checkout.folder, left)
    reset(checkout, commit, left if is_set_up else ())
    if not argv or (is_set_up and _all_there(checkout.folder, left)):
        return None
    remove(note)
    if failure := run_setup(state.lab, argv, checkout.folder, log):
        return failure
    ignored = checkout.untracked("--ignored", "--exclude-standard", "--directory")
    left = [path.rstrip("/") for path in ignored]
    reset(checkout, commit, left)
    replace(note, json.dumps({"recipe": recipe, "left": left}).encode())
    return None


def _all_there(folder: Path, paths: list[str]) -> bool:
    return folder.is_dir() and all(os.path.lexists(folder / path) for path in paths)
