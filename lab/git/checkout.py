"""The lab's checkouts of its own clone.

An agent may do anything to its `.git`, and to a submodule's, so the lab never runs git through
them. The lab uses the clone and an index of its own, and writes them anew before every launch.
A submodule is one more checkout of the same clone.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from lab.formats import LabError
from lab.git.command import Git
from lab.git.git_dir import as_variables, conversions_of, copy_tags, lend, settings_of
from lab.git.objects import SUBMODULE, gitlinks, nul_ended, read_tree
from lab.process.folders import temporary
from lab.store.admission import Admission
from lab.store.files import names_in, read_tail, remove, unlock
from lab.store.lab import Lab
from lab.store.state import State

_FOLDER = "040000"


@frozen
class Checkout:
    """A folder that is checked out from the lab's `clone`, through an `index` of its own."""

    clone: Path
    folder: Path
    index: Path

    @property
    def git(self) -> Git:
        places = {"GIT_DIR": self.clone, "GIT_WORK_TREE": self.folder, "GIT_INDEX_FILE": self.index}
        env = {name: str(path) for name, path in places.items()}
        return Git(self.folder, env | as_variables(settings_of(self.clone)))

    def untracked(self, *flags: str) -> list[str]:
        return self.git.names("ls-files", "--others", *flags)

    def submodule(self, path: str) -> "Checkout":
        name = sha256(os.fsencode(f"{self.index.name}/{path}")).hexdigest()[:16]
        return Checkout(self.clone, self.folder / path, self.index.with_name(f"index.{name}"))

    def submodules(self) -> Iterator[tuple[str, "Checkout"]]:
        """Those that are still folders in it, at any depth, each with its path."""
        for path in gitlinks(self.git.names("ls-files", "--stage")):
            if is_real_folder(self.folder, path):
                yield path, (submodule := self.submodule(path))
                yield from ((f"{path}/{name}", inner) for name, inner in submodule.submodules())

    def write_out(self, names: Iterable[str]) -> None:
        self.git("checkout-index", "--force", "-z", "--stdin", stdin=nul_ended(names))


class Outline(NamedTuple):
    """What of a commit shapes its checkout. `attributes` names each .gitattributes and its blob."""

    folders: list[str]
    submodules: dict[str, str]
    attributes: str


def clone_of(lab: Lab, repo: str, admission: Admission) -> Path:
    return lab.internal(admission.clone or repo) / "repo.git"


def checkout_of(state: State) -> Checkout:
    lab, repo = state.lab, state.repo
    clone = clone_of(lab, repo, state.admission)
    return Checkout(clone, lab.checkout(repo), lab.internal(repo) / "index")


@contextmanager
def blank_checkout(clone: Path, commit: str) -> Iterator[Checkout]:
    """One with `commit` in its index and no file yet, so only that commit's attributes count."""
    with temporary() as place:
        checkout = Checkout(clone, place / "files", place / "index")
        checkout.folder.mkdir()
        checkout.git("read-tree", commit)
        yield checkout


def reset(checkout: Checkout, commit: str, spared: Collection[str] = ()) -> None:
    """Leave exactly `commit` in the folder, and if they can be saved, the paths in `spared`."""
    try:
        _fill(checkout, commit, spared)
    except (LabError, OSError):  # such as a folder that the agent made read-only
        remove(checkout.folder)
        remove(checkout.index)
        _fill(checkout, commit, ())
    copy_tags(checkout.clone, checkout.folder / ".git")


def sweep(checkout: Checkout, commit: str) -> list[str]:
    """Undo all that `setup` did but what it made in ignored paths and submodules, and name that."""
    listed = untaken(checkout)
    # git also lists a folder when all that is in it is ignored, which may not stay so.
    holders = {str(folder) for path in listed for folder in Path(path).parents}
    left = [path for path in listed if path not in holders]
    reset(checkout, commit, left)
    return left


def untaken(checkout: Checkout) -> list[str]:
    """The new files and folders that no commit takes: the ignored, and those in submodules."""
    paths = checkout.untracked("--ignored", "--exclude-standard", "--directory")
    for path, submodule in checkout.submodules():
        paths += (f"{path}/{name}" for name in submodule.untracked("--directory"))
    return [path.rstrip("/") for path in paths]


def _fill(checkout: Checkout, commit: str, spared: Collection[str]) -> None:
    make_real(checkout)
    remove(checkout.folder / ".git")
    _check_out(checkout, commit)
    outline = outline_of(checkout.clone, commit)
    # git lists nothing that is in a `.git`, a submodule or a folder that it cannot read.
    for path in outline.folders:
        if os.path.islink(folder := f"{checkout.folder}/{path}"):
            raise LabError(f"{folder} has become a link. Remove it.")
        unlock(folder)
        remove(f"{folder}/.git")
    for path in checkout.untracked("--directory"):
        _prune(checkout.folder, path.rstrip("/"), spared)
    for path, pinned in outline.submodules.items():
        inside = {kept.removeprefix(f"{path}/") for kept in spared if kept.startswith(f"{path}/")}
        _fill_submodule(checkout.submodule(path), pinned, inside)
    lend(checkout.clone, checkout.folder / ".git", commit, checkout.index)


def _fill_submodule(submodule: Checkout, commit: str, spared: Collection[str]) -> None:
    make_real(submodule)
    if Git(submodule.clone).commit_of(commit):
        _fill(submodule, commit, spared)
        return
    remove(submodule.index)
    for name in names_in(submodule.folder):
        _prune(submodule.folder, name, spared)


def _check_out(checkout: Checkout, commit: str) -> None:
    note, rules = Path(f"{checkout.index}.rules"), rules_at(checkout.clone, commit)
    if rules != read_tail(note, len(rules) + 1):
        remove(checkout.index)  # or git would leave unchanged files in their old form
        note.write_bytes(rules)
    checkout.git("read-tree", "--reset", "-u", commit)


def rules_at(clone: Path, commit: str) -> bytes:
    """Stands for all that may convert a file of `commit`. Empty if nothing can."""
    return os.fsencode(outline_of(clone, commit).attributes) + conversions_of(clone)


@lru_cache(maxsize=16)
def outline_of(clone: Path, commit: str) -> Outline:
    folders, submodules, attributes = [], {}, ""
    for path, entry in read_tree(Git(clone), commit, "-t").items():
        if entry.mode == _FOLDER:
            folders.append(path)
        elif entry.mode == SUBMODULE:
            submodules[path] = entry.id
        elif is_attributes(path):
            attributes += f"{entry.id} {path}\n"
    return Outline(folders, submodules, attributes)


def is_attributes(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitattributes"


def is_real_folder(top: Path, path: str) -> bool:
    folder = os.path.join(os.path.realpath(top), path)
    return os.path.isdir(folder) and os.path.realpath(folder) == folder


def make_real(checkout: Checkout) -> None:
    if checkout.folder.is_symlink() or not checkout.folder.is_dir():
        remove(checkout.folder)
        checkout.folder.mkdir(parents=True)
    unlock(checkout.folder)
    remove(f"{checkout.index}.lock")  # left by a killed git: the repository's lock is ours now


def _prune(folder: Path, path: str, spared: Collection[str]) -> None:
    if path in spared:
        return
    if not (folder / path).is_symlink() and any(kept.startswith(f"{path}/") for kept in spared):
        for name in names_in(folder / path):
            _prune(folder, f"{path}/{name}", spared)
    else:
        remove(folder / path)
