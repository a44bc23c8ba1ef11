"""The lab's checkouts of its own clone.

An agent may do anything to its `.git`, so the lab never runs git through it. The lab uses the
clone and an index of its own, and writes the agent a new `.git` before every launch.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from attrs import frozen

from lab.formats import LabError
from lab.git.command import Git
from lab.git.objects import SUBMODULE, Blob, read_tree
from lab.store.admission import Admission
from lab.store.files import copy, names_in, remove, unlock
from lab.store.lab import Lab
from lab.store.state import State

# Files are checked out and committed byte for byte, whatever .gitattributes asks for.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"


@frozen
class Checkout:
    """A folder that is checked out from the lab's `clone`, through an `index` of its own."""

    clone: Path
    folder: Path
    index: Path

    @property
    def git(self) -> Git:
        places = {"GIT_DIR": self.clone, "GIT_WORK_TREE": self.folder, "GIT_INDEX_FILE": self.index}
        return Git(self.folder, {name: str(path) for name, path in places.items()})

    def untracked(self, *flags: str) -> list[str]:
        return self.git.names("ls-files", "--others", *flags)


def clone_of(lab: Lab, repo: str, admission: Admission) -> Path:
    return lab.internal(admission.clone or repo) / "repo.git"


def checkout_of(state: State) -> Checkout:
    lab, repo = state.lab, state.repo
    clone = clone_of(lab, repo, state.admission)
    return Checkout(clone, lab.checkout(repo), lab.internal(repo) / "index")


def make_inert(git_dir: Path) -> None:
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "attributes").write_text(_ATTRIBUTES)


def object_format(commit: str) -> str:
    return "sha256" if len(commit) == 64 else "sha1"


def reset(checkout: Checkout, commit: str, spared: Collection[str] = ()) -> None:
    """Leave exactly `commit` in the folder, and if they can be saved, the paths in `spared`."""
    try:
        _tidy(checkout, commit, spared)
    except (LabError, OSError):  # such as a folder that the agent made read-only
        remove(checkout.folder)
        remove(checkout.index)
        _tidy(checkout, commit, ())
    _write_git_dir(checkout, commit)


def sweep(checkout: Checkout, commit: str) -> list[str]:
    """Undo all that `setup` did but in ignored paths, and name those."""
    left = ignored_work(checkout, ())
    reset(checkout, commit, left)
    return left


def ignored_work(checkout: Checkout, left: Collection[str]) -> list[str]:
    """What is in the folder that no commit takes, apart from what `setup` has `left`."""
    ignored = checkout.untracked("--ignored", "--exclude-standard", "--directory")
    return [path.rstrip("/") for path in ignored if path.rstrip("/") not in left]


def _tidy(checkout: Checkout, commit: str, spared: Collection[str]) -> None:
    _make_real(checkout)
    remove(checkout.folder / ".git")
    checkout.git("read-tree", "--reset", "-u", commit)
    # git lists nothing that is in a `.git`, a submodule or a folder that it cannot read.
    for path, entry in _folders(checkout, commit).items():
        folder = f"{checkout.folder}/{path}"
        unlock(folder)
        for name in names_in(folder) if entry.mode == SUBMODULE else (".git",):
            remove(f"{folder}/{name}")
    for path in checkout.untracked("--directory"):
        _prune(checkout.folder, path.rstrip("/"), spared)


@lru_cache(maxsize=2)
def _folders(checkout: Checkout, commit: str) -> dict[str, Blob]:
    return read_tree(checkout.git, commit, "-d")


def snapshot(checkout: Checkout, *left_out: str) -> str:
    """The tree of all that is in the folder and not ignored."""
    _make_real(checkout)
    scope = ("--", ".", *(f":(exclude,literal){path}" for path in left_out))
    # git takes a folder with a `.git` for a submodule, unless the index has a path under it.
    entered: set[str] = set()
    while (
        nested := {p for p in checkout.untracked("--exclude-standard", *scope) if p[-1] == "/"}
        - entered
    ):
        blob = checkout.git("hash-object", "-w", "--stdin")
        rows = "".join(f"100644 {blob}\t{path}.sense-lab-marker\0" for path in nested)
        checkout.git("update-index", "-z", "--index-info", stdin=os.fsencode(rows))
        entered |= nested
    checkout.git("add", "--all", *scope)
    return checkout.git("write-tree")


def commit_changes(checkout: Checkout, parent: str, message: str) -> str:
    """A commit of the folder as it is, or `parent` if nothing changed."""
    tree = snapshot(checkout)
    if tree == checkout.git("rev-parse", f"{parent}^{{tree}}"):
        return parent
    return checkout.git("commit-tree", tree, "-p", parent, "-m", message)


def keep_reachable(clone: Path, repo: str, name: str, commit: str) -> None:
    escaped = "/".join(
        quote(part, safe="").replace(".", "%2E").replace("~", "%7E") for part in (repo, name)
    )
    Git(clone)("update-ref", f"refs/attempts/{escaped}", commit)


def export(clone: Path, commit: str, folder: Path) -> None:
    """A repository of that one commit, with nothing in it that leads back to the lab."""
    folder.mkdir(parents=True, exist_ok=True)
    git = Git(folder)
    git("init", "--template=", "-b", "main", f"--object-format={object_format(commit)}")
    make_inert(folder / ".git")
    git("fetch", "--depth=1", "--no-tags", "--no-write-fetch-head", clone, commit)
    git("reset", "--hard", commit)


def _make_real(checkout: Checkout) -> None:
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


def _write_git_dir(checkout: Checkout, commit: str) -> None:
    git_dir = checkout.folder / ".git"
    for folder in ("", "objects", "objects/info", "refs", "refs/heads"):
        os.mkdir(f"{git_dir}/{folder}")
    sha256 = object_format(commit) == "sha256"
    files = {
        "HEAD": "ref: refs/heads/work\n",
        "refs/heads/work": f"{commit}\n",
        "objects/info/alternates": os.path.relpath(checkout.clone / "objects", git_dir / "objects"),
        "config": f"[core]\n\trepositoryformatversion = {int(sha256)}\n\tbare = false\n"
        "[user]\n\tname = sense-lab\n\temail = sense-lab@localhost\n"
        + ("[extensions]\n\tobjectformat = sha256\n" if sha256 else ""),
    }
    for name, text in files.items():
        with open(f"{git_dir}/{name}", "wb") as file:
            file.write(os.fsencode(text))
    make_inert(git_dir)
    # Many projects take their version from the last tag.
    with suppress(FileNotFoundError), open(checkout.clone / "packed-refs", "rb") as refs:
        (git_dir / "packed-refs").write_bytes(b"".join(r for r in refs if b" refs/tags/" in r))
    # With its time, by which git tells whether a file may have changed since it was indexed.
    copy(checkout.index, git_dir / "index")
    written = checkout.index.stat()
    os.utime(git_dir / "index", ns=(written.st_atime_ns, written.st_mtime_ns))
    for name in ("shallow", "info/exclude"):
        if (checkout.clone / name).exists():
            copy(checkout.clone / name, git_dir / name)
