"""A commit as a set of files, and new commits made from it. No checkout is touched."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from lab.git.checkout import blank_checkout, is_real_folder
from lab.git.command import Git
from lab.git.git_dir import ATTRIBUTES, copy_habits
from lab.git.habits import habits_of, write_habits
from lab.git.objects import LINK, SUBMODULE, Blob, gitlinks, index_rows, read_blobs, read_tree
from lab.git.worktree import WorkingTree
from lab.process.folders import temporary
from lab.store.files import copy


class Revision:
    """One commit of the repository that `git` is bound to. Each fact is read once.

    A report calls it by `name`, which is another commit if this one is in a scratch repository.
    """

    def __init__(self, git: Git, commit: str, name: str = "") -> None:
        self.git, self.commit, self.name = git, commit, name or commit
        self._contents: dict[str, bytes] = {}

    @cached_property
    def tree(self) -> str:
        return self.git("rev-parse", f"{self.commit}^{{tree}}")

    @cached_property
    def blobs(self) -> dict[str, Blob]:
        return read_tree(self.git, self.commit)

    @cached_property
    def paths(self) -> set[str]:
        """Its files and its folders."""
        folders = {os.path.dirname(name) for name in self.blobs}
        above = (str(up) for folder in folders for up in Path(folder).parents)
        return {".", *self.blobs, *folders, *above}

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """Those of `names` that it has."""
        blobs = {name: self.blobs[name] for name in names if name in self.blobs}
        blobs = {name: blob for name, blob in blobs.items() if blob.mode != SUBMODULE}
        if unread := [blob for blob in blobs.values() if blob.id not in self._contents]:
            self._contents |= read_blobs(self.git, unread)
        return {name: self._contents[blob.id] for name, blob in blobs.items()}

    def content(self, name: str) -> bytes:
        return self.read([name]).get(name, b"")

    def differing(self, other: "Revision") -> list[str]:
        ours, theirs = self.blobs, other.blobs
        return sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name))

    def diff(self, other: "Revision", names: Iterable[str]) -> str:
        if not (names := list(names)):
            return ""
        flags = ("--literal-pathspecs", "diff-tree", "-r", "-p", "--no-renames")
        done = self.git.run(*flags, self.commit, other.commit, "--", *names)
        return done.stdout.decode(errors="backslashreplace").removesuffix("\n")

    def replaced(
        self, entries: Mapping[str, Blob | None], message: str = "replace", *parents: str
    ) -> "Revision":
        """The same but for `entries`, of which None removes a file. It follows this one."""
        entries = {name: blob for name, blob in entries.items() if blob != self.blobs.get(name)}
        if not entries and not parents:
            return self
        gone = Blob("0", "0" * len(self.commit))
        rows = index_rows({name: blob or gone for name, blob in entries.items()})
        with temporary() as folder:
            git = self.git._replace(env={**self.git.env, "GIT_INDEX_FILE": f"{folder}/index"})
            git("read-tree", self.commit)
            git("update-index", "-z", "--index-info", stdin=rows)
            tree = git("write-tree")
        return Revision(self.git, commit_tree(self.git, tree, message, *(parents or [self.commit])))

    def adding(self, files: Mapping[str, Path], message: str = "add") -> "Revision":
        """The same, with each of `files` stored under its name as a checkout's would be."""
        if not files:
            return self
        with blank_checkout(self.git.cwd, self.commit) as checkout:
            for name, path in files.items():
                (checkout.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, checkout.folder / name, follow_symlinks=False)
            checkout.git("update-index", "--add", "--replace", "--", *files)
            tree = checkout.git("write-tree")
        if tree == self.tree:
            return self
        return Revision(self.git, commit_tree(self.git, tree, message, self.commit))

    def taking(self, other: "Revision", names: Iterable[str], message: str = "take") -> "Revision":
        """The same, but with `names` as `other` has them."""
        return self.replaced({name: other.blobs.get(name) for name in names}, message)


def commit_tree(git: Git, tree: str, message: str, *parents: str, signed: bool = False) -> str:
    flags = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)] + ["-S"] * signed
    text = message.replace("\0", "").encode(errors="replace") + b"\n"
    return git("commit-tree", tree, *flags, stdin=text)


def stored(git: Git, data: bytes, mode: str = "100644") -> Blob:
    return Blob(mode, git("hash-object", "-w", "--stdin", stdin=data))


def _stored_file(git: Git, path: Path) -> Blob:
    if path.is_symlink():
        return stored(git, os.fsencode(os.readlink(path)), LINK)
    mode = "100755" if path.stat().st_mode & 0o100 else "100644"
    return Blob(mode, git("hash-object", "-w", "--no-filters", "--", path))


def borrow(lender: Git, git_dir: Path) -> Git:
    """A new repository with the lender's objects and habits. What is written to it stays in it."""
    places = ("--git-path", "objects", "--git-path", "shallow")
    kind, objects, shallow = lender("rev-parse", "--show-object-format", *places).split("\n")
    git_dir.mkdir(parents=True)
    git = Git(git_dir)
    git("init", "-q", "--bare", "--template=", f"--object-format={kind}")
    tags = lender.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags").stdout
    (git_dir / "packed-refs").write_bytes(tags)
    stores = [lender.cwd / objects]
    if lender.user_config:
        stores += _submodule_stores(lender)
        habits = habits_of(lender)
        # `as_revision` stores such files as they are in the working tree.
        habits[ATTRIBUTES] += b"\n* -ident -working-tree-encoding\n"
        write_habits(git_dir, habits)
    else:
        copy_habits(stores[0].parent, git_dir)
    lines = (os.fsencode(store) + b"\n" for store in stores)
    (git_dir / "objects/info/alternates").write_bytes(b"".join(lines))
    if (lender.cwd / shallow).is_file():
        copy(lender.cwd / shallow, git_dir / "shallow")
    return git


def _submodule_stores(git: Git) -> Iterator[Path]:
    """Where the submodules that are filled in a working tree keep their objects."""
    for path in _submodules(git):
        inner = git._replace(cwd=git.cwd / path)
        is_filled = is_real_folder(git.cwd, path) and (inner.cwd / ".git").exists()
        if is_filled and (objects := inner.ask("rev-parse", "--git-path", "objects")):
            yield inner.cwd / objects
            yield from _submodule_stores(inner)


def _submodules(git: Git) -> dict[str, Blob]:
    if not (git.cwd / ".gitmodules").exists():
        return {}
    return gitlinks(git.names("ls-files", "--stage"))


def as_revision(work: WorkingTree, names: Iterable[str], *known: Revision) -> Revision:
    """Those files of a working tree. One that `known` has, line ends aside, counts as the same."""
    entries: dict[str, Blob | None] = dict.fromkeys(known[0].blobs)
    for name in names:
        path, blobs = work.top / name, [each.blobs[name] for each in known if name in each.blobs]
        if path.is_symlink() or path.is_file():
            same = next((blob for blob in blobs if work.holds(name, blob)), None)
            entries[name] = same or _stored_file(known[0].git, path)
    for each in reversed(known):
        entries |= {name: blob for name, blob in each.blobs.items() if blob.mode == SUBMODULE}
    return known[0].replaced(entries | _submodules(work.git))
