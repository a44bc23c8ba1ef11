"""Files that one phase writes and later ones may not see. They are in no commit and no object."""

import os
from collections.abc import Sequence
from pathlib import Path

from lab.core.plan import HELD_OUT
from lab.git.checkout import Checkout
from lab.store.files import digest, move, remove
from lab.store.lab import INTERNAL
from lab.store.state import State


def set_aside(checkout: Checkout, paths: Sequence[str], folder: Path) -> list[str]:
    """Only a new file can be kept from view. A path may name a folder of them."""
    asked = [Path(os.path.normpath(checkout.folder / path.partition("::")[0])) for path in paths]
    remove(folder / HELD_OUT)
    moved = []
    for name in checkout.untracked("--exclude-standard"):
        file = checkout.folder / name
        if any(map(file.is_relative_to, asked)) and digest(file):
            move(file, folder / HELD_OUT / name)
            moved.append(name)
    return moved


def out_of_sight(state: State) -> tuple[Path, ...]:
    """What the sandbox hides for their sake: their author's logs, and all that has copied them."""
    if state.admission.advisory:  # it has none, and what it says must not give away another's
        return state.lab.runs, state.lab.root / INTERNAL
    attempts = state.history.attempts
    authors = {attempt.phase for attempt in attempts if attempt.held_out}
    if not authors:
        return ()
    folders = (state.tree / attempt.folder for attempt in attempts if attempt.phase in authors)
    return *folders, *state.tree.glob(f"*/*/{HELD_OUT}"), state.lab.root / INTERNAL
