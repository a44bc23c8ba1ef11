"""The work as git sees it, read without the index's word, a hook or a filter."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from lab.formats import Exit, LabError, brief
from lab.git.command import Git
from lab.git.lfs import pointer
from lab.git.objects import LINK, Blob, object_format
from lab.store.files import shown

CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")
# What installing and testing leave behind is no change, also where a project does not ignore it.
_LEFT = (*CACHES, ".venv", ".tox", "node_modules", "*.egg-info")
LITTER = "".join(f"{name}/\n" for name in _LEFT) + "*.pyc\n.coverage\n.coverage.*\n"
_BRANCHES = ("main", "master", "trunk", "develop")


class WorkingTree(NamedTuple):
    """A folder under test, in its repository. Paths are relative to `top`, at or above it."""

    folder: Path
    top: Path
    git_dir: Path | None
    git: Git

    @property
    def prefix(self) -> str:
        return "" if self.folder == self.top else f"{self.folder.relative_to(self.top)}/"

    def commit(self, rev: str, flag: str) -> str:
        if found := self.git.commit_of(rev):
            return found
        if not self.git_dir:
            raise LabError(f"{flag} needs git, and {shown(self.folder)} is in no repository.")
        raise LabError(
            f'{flag}: there is no commit "{brief(rev)}" in {self.top}. '
            "Name a branch, tag or commit; in a shallow clone, fetch it first."
        )

    def default_base(self) -> str | None:
        """The merge base with the default branch, if there is such a thing."""
        names = (*filter(None, [self.git.ask("config", "init.defaultBranch")]), *_BRANCHES)
        refs = [f"refs/{kind}/{name}" for name in names for kind in ("heads", "remotes/origin")]
        refs.insert(0, "refs/remotes/origin/HEAD")
        present = self.git("for-each-ref", "--format=%(refname)", *refs).split("\n")
        bases = (self.git.ask("merge-base", "HEAD", ref) for ref in refs if ref in present)
        return next(filter(None, bases), None)

    def listing(self) -> tuple[list[str], list[str]]:
        """The tracked and new paths that are on disk, and the ignored ones, a folder as one."""
        skip = [f"--exclude={name}/" for name in (*CACHES, ".venv", "node_modules")]
        others = ("--others", "--exclude-standard", *skip)
        new = self.git.names("ls-files", *others)
        venvs = tuple(n.removesuffix("pyvenv.cfg") for n in new if n.endswith("/pyvenv.cfg"))
        names = {n.rstrip("/") for n in (*self.tracked(), *new) if not n.startswith(venvs)}
        ignored = {*self.git.names("ls-files", *others, "--ignored", "--directory"), *venvs}
        return (
            sorted(name for name in names if os.path.lexists(self.top / name)),
            sorted(name.rstrip("/") for name in ignored),
        )

    def tracked(self) -> set[str]:
        return set(self.git.names("ls-files"))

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

        def stored(form: bytes) -> bool:
            header = b"blob %d\0" % len(form)
            return hashlib.new(object_format(blob.id), header + form).hexdigest() == blob.id

        if stored(data) or (b"\0" not in data and stored(data.replace(b"\r\n", b"\n"))):
            return True
        return stored(pointer(hashlib.sha256(data).hexdigest(), len(data)))


def open_working_tree(folder: Path, scratch: Path) -> WorkingTree:
    """A folder that git does not follow is treated as a repository with no commits."""
    if not folder.is_dir():
        raise LabError(f"{shown(folder)} is not a folder. Give -in a folder.", code=Exit.USAGE)
    folder = folder.resolve()
    here = Git(folder, user_config=True)
    done = here.run("rev-parse", "--show-toplevel")
    if done.returncode == 0:
        top = Path(os.fsdecode(done.stdout).removesuffix("\n"))
        if top == folder or here.ask("check-ignore", ".") is None:
            git = here._replace(cwd=top)
            return WorkingTree(folder, top, Path(git("rev-parse", "--absolute-git-dir")), git)
    elif b"not a git repository" not in done.stderr:  # git has no status of its own for that
        raise LabError(f"{folder}: {brief(done.stderr.decode(errors='replace'), 400)}")
    Git(scratch)("init", "-q", "--bare", "--template=", "empty.git")
    env = {"GIT_DIR": str(scratch / "empty.git"), "GIT_WORK_TREE": str(folder)}
    return WorkingTree(folder, folder, None, here._replace(env=env))
