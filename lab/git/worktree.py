"""The work as git sees it, read without the index's word, a hook or a filter."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, frozen

from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.formats.text import brief
from lab.git.command import git, try_git
from lab.store.files import digest, shown

LINK, SUBMODULE = "120000", "160000"
CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")
_BRANCHES = ("main", "master", "trunk", "develop")


class Blob(NamedTuple):
    mode: str
    id: str


@frozen
class WorkingTree:
    """Paths are relative to `top`. `folder` is the one under test, and may be below it."""

    folder: Path
    top: Path
    git_dir: Path | None
    env: dict[str, str] = Factory(dict)

    @property
    def prefix(self) -> str:
        return "" if self.folder == self.top else f"{self.folder.relative_to(self.top)}/"

    def git(self, *args: str) -> str:
        return git(*args, cwd=self.top, env=self.env, user_config=True)

    def ask(self, *args: str) -> str | None:
        done = try_git(*args, cwd=self.top, env=self.env, user_config=True)
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    def commit(self, rev: str, flag: str) -> str:
        if found := self.ask(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{rev}^{{commit}}"
        ):
            return found
        if not self.git_dir:
            raise LabError(f"{flag} needs git, and {shown(self.folder)} is in no repository.")
        raise LabError(
            f'{flag}: there is no commit "{brief(rev)}" in {self.top}. '
            "Name a branch, tag or commit; in a shallow clone, fetch it first."
        )

    def default_base(self) -> str | None:
        """The merge base with the default branch, if there is such a thing."""
        names = (*filter(None, [self.ask("config", "init.defaultBranch")]), *_BRANCHES)
        refs = [f"refs/{kind}/{name}" for name in names for kind in ("heads", "remotes/origin")]
        refs.insert(0, "refs/remotes/origin/HEAD")
        present = self.git("for-each-ref", "--format=%(refname)", *refs).split("\n")
        bases = (self.ask("merge-base", "HEAD", ref) for ref in refs if ref in present)
        return next(filter(None, bases), None)

    def listing(self) -> tuple[list[str], list[str]]:
        """The tracked and new paths that are on disk, and the ignored ones, a folder as one."""
        skip = [f"--exclude={name}/" for name in (*CACHES, ".venv", "node_modules")]
        others = ("--others", "--exclude-standard", *skip)
        new = self._names(*others)
        venvs = tuple(n.removesuffix("pyvenv.cfg") for n in new if n.endswith("/pyvenv.cfg"))
        names = {n.rstrip("/") for n in (*self._names(), *new) if not n.startswith(venvs)}
        ignored = {*self._names(*others, "--ignored", "--directory"), *venvs}
        return (
            sorted(name for name in names if os.path.lexists(self.top / name)),
            sorted(name.rstrip("/") for name in ignored),
        )

    def _names(self, *flags: str) -> list[str]:
        return self.git("ls-files", "-z", *flags).split("\0")[:-1]

    def tracked(self) -> set[str]:
        return set(self._names())

    def tree(self, commit: str) -> dict[str, Blob]:
        rows = self.git("--no-replace-objects", "ls-tree", "-rz", commit).split("\0")[:-1]
        entries = (row.split("\t", 1) for row in rows)
        return {name: Blob(*facts.split()[::2]) for facts, name in entries}

    def read(self, blobs: Iterable[Blob]) -> dict[str, bytes]:
        ids = sorted({blob.id for blob in blobs if blob.mode != SUBMODULE})
        asked = "".join(f"{id}\n" for id in ids).encode()
        args = ("--no-replace-objects", "cat-file", "--batch")
        data = try_git(*args, cwd=self.top, stdin=asked, user_config=True).stdout
        found, at = {}, 0
        for id in ids:
            if not (head := re.compile(rb"\w+ blob (\d+)\n").match(data, at)):
                raise LabError(f"{self.top} lacks the object {id}. Fetch it, then try again.")
            at = head.end() + int(head[1]) + 1
            found[id] = data[head.end() : at - 1]
        return found

    def content(self, name: str) -> bytes | None:
        """What git would store for `name`: a link's target, or a file's bytes."""
        path = self.top / name
        if path.is_symlink():
            return os.fsencode(os.readlink(path))
        return path.read_bytes() if path.is_file() else None

    def holds(self, name: str, blob: Blob | None) -> bool:
        """Whether the file is `blob`, as a checkout may have written it: with CRLF, or by LFS."""
        data = self.content(name)
        if data is None or blob is None or (self.top / name).is_symlink() != (blob.mode == LINK):
            return False
        algorithm = "sha1" if len(blob.id) == 40 else "sha256"

        def stored(form: bytes) -> bool:
            return hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest() == blob.id

        if stored(data) or (b"\0" not in data and stored(data.replace(b"\r\n", b"\n"))):
            return True
        version = "version https://git-lfs.github.com/spec/v1"
        pointer = f"{version}\noid sha256:{digest(self.top / name)}\nsize {len(data)}\n"
        return stored(pointer.encode())


def open_working_tree(folder: Path, scratch: Path) -> WorkingTree:
    """A folder that git does not follow is treated as a repository with no commits."""
    if not folder.is_dir():
        raise LabError(f"{shown(folder)} is not a folder. Give -in a folder.", code=Exit.USAGE)
    folder = folder.resolve()
    done = try_git("rev-parse", "--show-toplevel", cwd=folder, user_config=True)
    if done.returncode == 0:
        top = Path(os.fsdecode(done.stdout).removesuffix("\n"))
        if top == folder or try_git("check-ignore", ".", cwd=folder, user_config=True).returncode:
            git_dir = git("rev-parse", "--absolute-git-dir", cwd=top, user_config=True)
            return WorkingTree(folder, top, Path(git_dir))
    elif b"not a git repository" not in done.stderr:
        raise LabError(f"{folder}: {brief(done.stderr.decode(errors='replace'), 400)}")
    git("init", "-q", "--bare", "--template=", "empty.git", cwd=scratch)
    env = {"GIT_DIR": str(scratch / "empty.git"), "GIT_WORK_TREE": str(folder)}
    return WorkingTree(folder, folder, None, env)
