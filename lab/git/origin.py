"""Opening a source: a scratch repository in which one of its commits can be read.

A local repository lends its objects, a URL is fetched, and a plain folder is snapshotted. The
scratch repository also reads the lab's clone, so nothing that the lab has is fetched again.
"""

import os
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError
from lab.git.command import Config, Git
from lab.git.git_dir import make_inert
from lab.git.objects import object_format
from lab.git.partial import complete
from lab.git.remote import FETCH, Unreachable, reach
from lab.git.revision import borrow
from lab.git.source import Source
from lab.store.files import shown

_FETCHED = "refs/fetched"


class NoSuchCommit(LabError):
    """The source was reached, and does not hold the commit."""


class Origin(NamedTuple):
    """`commit` of `source`, readable through `git`. `theirs` is the source, if it is local."""

    source: Source
    git: Git
    commit: str
    theirs: Git | None = None

    @property
    def config(self) -> Config:
        return self.theirs.config("--local", "--includes") if self.theirs else ()

    @property
    def tags(self) -> dict[str, str]:
        """The id of each tag in the commit's history, by its ref."""
        flags = ("--format=%(refname) %(objectname)", f"--merged={self.commit}")
        rows = self.git("for-each-ref", *flags, "refs/tags").split("\n")
        return dict(row.split(" ") for row in rows if row)

    @property
    def upstream(self) -> Source:
        """The source itself, or where the user cloned it from."""
        if not self.theirs:
            return self.source
        values = dict(self.config)
        branch = self.theirs.ask("symbolic-ref", "--short", "HEAD")
        names = (values.get(f"branch.{branch}.remote"), "origin")
        urls = filter(None, (values.get(f"remote.{name}.url") for name in names))
        return Source(next(urls, self.source.location)).seen_from(self.theirs.cwd)

    def inside(self, name: str) -> list[Path]:
        """Where a local source keeps `name`: a linked worktree has two git folders."""
        if not self.theirs:
            return []
        flags = ("--git-dir", "--git-common-dir")
        folders = dict.fromkeys(self.theirs("rev-parse", flag) for flag in flags)
        return [self.theirs.cwd / folder / name for folder in folders]


def open_repository(source: Source, folder: Path, clone: Path, wanted: str | None) -> Origin:
    """Its commit `wanted`, or else its HEAD. `folder` becomes the scratch repository."""
    if source.on_disk is None:
        return _open_url(source, folder, clone, wanted)
    if Source(str(source.on_disk)).is_plain_folder:  # git would take the repository around it
        raise Unreachable(
            f"{shown(source.public)} could not be cloned: no repository is there. "
            "Restore it, or name another."
        )
    theirs = Git(source.on_disk, user_config=True)
    git = borrow(theirs, folder)
    read_also(git, clone)
    # Asked of the user's partial clone, a question about an absent commit would fetch it.
    commit = git.commit_of(wanted) if wanted else theirs.commit_of("HEAD")
    if commit is None:
        raise no_commit(source, wanted)
    complete(theirs, git, commit)
    return Origin(source, git, commit, theirs)


def fetch_commit(source: Source, git: Git, commit: str) -> None:
    try:
        _fetch(source, git, f"{commit}:{_FETCHED}")
    except Unreachable:  # not every server hands out a commit by its id
        _fetch(source, git, f"refs/heads/*:{_FETCHED}/*")
    if not git.commit_of(commit):
        raise no_commit(source, commit)


def new_repository(folder: Path, kind: str) -> Git:
    folder.mkdir(parents=True)
    git = Git(folder)
    git("init", "-q", "--bare", "--template=", "-b", "main", f"--object-format={kind}")
    make_inert(folder)
    return git


def shallow_of(git_dir: Path) -> set[str]:
    """The commits at which its history is cut off."""
    file = git_dir / "shallow"
    return set(file.read_text().split()) if file.exists() else set()


def no_commit(source: Source, wanted: str | None = None) -> LabError:
    name = shown(source.public)
    if wanted:
        return NoSuchCommit(f"{name} does not hold commit {wanted[:12]}. Restore it, or try again.")
    return LabError(f"{name} is empty: it has no commit or file to pin. Commit something first.")


def _open_url(source: Source, folder: Path, clone: Path, wanted: str | None) -> Origin:
    known = wanted or _remote_head(source, folder.parent)
    git = new_repository(folder, object_format(known))
    read_also(git, clone)
    if wanted:
        fetch_commit(source, git, wanted)
    elif not git.commit_of(known):
        _fetch(source, git, f"HEAD:{_FETCHED}")
        known = git.commit_of(_FETCHED) or known  # HEAD may have moved on meanwhile
    return Origin(source, git, known)


def _fetch(source: Source, git: Git, refspec: str) -> None:
    """git adds the tags that point into what it has."""
    reach(git, source, *FETCH, "--update-shallow", "--", source.location, refspec)


def _remote_head(source: Source, folder: Path) -> str:
    # Outside any repository, so that the one that the lab may be in has no say.
    nowhere = Git(folder, {"GIT_DIR": os.devnull})
    for row in reach(nowhere, source, "ls-remote", "--", source.location, "HEAD").splitlines():
        commit, _, name = row.partition("\t")
        if name == "HEAD":
            return commit
    raise no_commit(source)


def read_also(git: Git, clone: Path) -> None:
    if not clone.is_dir():
        return
    with open(git.cwd / "objects/info/alternates", "ab") as alternates:
        alternates.write(os.fsencode(clone.absolute() / "objects") + b"\n")
    if cut := shallow_of(git.cwd) | shallow_of(clone):
        (git.cwd / "shallow").write_text("".join(f"{commit}\n" for commit in sorted(cut)))
