"""lab.yaml's `setup`: run once in each new checkout, and again if what it left is gone."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from lab.git.checkout import Checkout, checkout_of, reset, sweep
from lab.process.command import Command, Reach
from lab.process.environment import child_environment, resolve_argv, scratch
from lab.process.supervisor import supervise
from lab.store.evidence import with_last_words
from lab.store.files import read_json, remove, replace
from lab.store.lab import Lab
from lab.store.state import State

WALL = 30 * 60


def run_setup(
    lab: Lab,
    argv: Sequence[str],
    top: Path,
    private: Path,
    log: Path,
    reach: Reach | None,
    wall: float = WALL,
    prefix: str = "",
) -> str | None:
    """Run `argv` in the `prefix` of the checkout `top`, with no credentials.

    `private` is the scratch folder that holds its HOME. Returns why it failed, if it did.
    """
    folder = make_workplace(top, prefix)
    words, env = resolve_argv(argv, folder, lab.root), child_environment(private)
    reach = reach and reach.plus(Reach(writable=(top, private)))
    ending = supervise(Command(words, folder, env, wall, log, scratch=private, reach=reach))
    if ending.ok:
        return None
    return f"setup ({' '.join(argv)}) {with_last_words(ending.told(wall), log)}"


def make_workplace(top: Path, prefix: str) -> Path:
    """The folder in which work starts. A commit may lack it, or have a file or a link there."""
    folder = top
    for name in Path(prefix).parts:
        folder /= name
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
    return folder


def release(checkout: Checkout) -> None:
    """Remove the checkout and all that is kept for it. The next launch makes a new one."""
    remove(_note(checkout))  # first, so that a checkout that is half gone is never taken as set up
    remove(checkout.folder)
    for path in checkout.index.parent.glob(f"{checkout.index.name}*"):
        remove(path)


def left_by_setup(checkout: Checkout) -> list[str]:
    return list(read_json(_note(checkout)).get("left", []))


def prepare(state: State, argv: Sequence[str], log: Path, reach: Reach | None) -> str | None:
    """Reset the checkout, sparing what setup left. Then run `argv`, unless all that is there.

    Returns why it failed, if it did.
    """
    checkout, commit = checkout_of(state), state.commit or "HEAD"
    note = _note(checkout)
    # The folder's path counts, because a virtual environment does not survive a move.
    recipe = [str(checkout.folder), *state.settings.setup]
    done = read_json(note)
    left = done.get("left", [])
    is_set_up = done.get("recipe") == recipe and _all_there(checkout.folder, left)
    reset(checkout, commit, left if is_set_up else ())
    if not argv or (is_set_up and _all_there(checkout.folder, left)):
        return None
    remove(note)
    with scratch() as private:
        top, prefix = checkout.folder, state.admission.prefix
        if failure := run_setup(state.lab, argv, top, private, log, reach, prefix=prefix):
            return unprepared(failure, log)
    replace(note, json.dumps({"recipe": recipe, "left": sweep(checkout, commit)}).encode())
    return None


def unprepared(failure: str, log: Path) -> str:
    return f"{failure}. Mend it in lab.yaml; its log is {log}."


def _note(checkout: Checkout) -> Path:
    return checkout.index.with_name(f"{checkout.index.name}.setup")


def _all_there(folder: Path, paths: list[str]) -> bool:
    return folder.is_dir() and all(os.path.lexists(folder / path) for path in paths)
