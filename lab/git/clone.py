"""The lab's own bare clone of a source. The source is only ever read.

The clone holds the commits that were brought into it, with their history, tags, submodules and
LFS files. Objects are copied by name from a scratch repository, so nothing later comes along.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.formats import LabError, brief
from lab.git.command import Git, distrust
from lab.git.large import copy_large_files
from lab.git.objects import object_format, read_tree
from lab.git.origin import NoSuchCommit, Origin, new_repository, no_commit, open_repository
from lab.git.plain import open_folder
from lab.git.revision import Revision
from lab.git.source import Source
from lab.git.submodules import open_submodule, submodules_of
from lab.git.transfer import copy_history, keep
from lab.process.folders import temporary
from lab.store.files import names_in, read_json, remove, replace, shown, staging_folder
from lab.store.lab import Lab

_LACKING = "lacking"


def inspect(source: Source) -> None:
    """Refuse a local source that has nothing to pin. Writes nothing."""
    if source.path is None:
        return
    if refusal := distrust(source.path):
        raise LabError(refusal)
    if source.is_plain_folder:
        if not names_in(source.path):
            raise no_commit(source)
        return
    head = Git(source.path, user_config=True).run("rev-parse", "-q", "--verify", "HEAD")
    if head.returncode == 1:  # git's other complaints are better heard from the clone
        raise no_commit(source)


@contextmanager
def visit(lab: Lab, source: Source, clone: Path, wanted: str | None = None) -> Iterator[Revision]:
    """The commit `wanted`, or else the source's HEAD, without writing to the lab.

    It is in a scratch repository that also reads `clone`, if there is one.
    """
    with temporary() as scratch:
        origin = _open(lab, source, scratch, clone, wanted)
        yield Revision(origin.git, origin.commit)


def make_clone(lab: Lab, source: Source, clone: Path, wanted: str | None = None) -> str:
    """Create `clone`, whole or not at all, and return the commit to pin.

    `wanted` is the commit that a clone which was lost had got to.
    """
    with staging_folder(clone.with_name("cloning")) as staging:
        new = staging / "git"
        try:
            origin = _open(lab, source, staging, new, wanted)
        except NoSuchCommit:
            raise LabError(
                f"{shown(clone)} is gone, and {shown(source.public)} does not hold commit "
                f"{wanted!s:.12}. Restore that folder, or admit the source again under another -id."
            ) from None
        git = new_repository(new, object_format(origin.commit))
        _take(origin, new)
        git("update-ref", "HEAD", origin.commit)
        remove(clone)
        new.rename(clone)
        return origin.commit


def bring(lab: Lab, source: Source, clone: Path, commit: str) -> None:
    """Add `commit` to the clone, whose tags become that commit's. One caller at a time.

    After a kill, or to try again for what was `lacking`, call it again.
    """
    with staging_folder(clone.with_name("cloning")) as staging:
        _take(_open(lab, source, staging, clone, commit), clone)


def lacking(clone: Path, commit: str) -> list[str]:
    """Each part of `commit` that could not be had when it was last brought, with the remedy."""
    return list(read_json(clone / _LACKING / commit).get("sentences", []))


def _open(lab: Lab, source: Source, scratch: Path, clone: Path, wanted: str | None) -> Origin:
    folder = scratch / "source"
    if source.path and not source.path.is_dir():
        raise LabError(f"{shown(source.path)} is gone. Put that folder back.")
    if source.path and source.is_plain_folder:
        return open_folder(lab, source.path, folder, clone, wanted)
    return open_repository(source, folder, clone, wanted)


def _take(origin: Origin, clone: Path) -> None:
    copy_history(origin, clone, tags := origin.tags)
    keep(clone, f"refs/pins/{origin.commit}", origin.commit, tags)
    record = clone / _LACKING / origin.commit
    if sentences := list(_take_parts(origin, clone, origin.theirs)):
        replace(record, json.dumps({"sentences": sentences}).encode())
    else:
        remove(record)


def _take_parts(origin: Origin, clone: Path, own: Git | None, prefix: str = "") -> Iterator[str]:
    """Take what the commit only points to, and say what could not be had.

    `own` is the user's repository, if the source is local, and `prefix` is the way from its top.
    """
    tree = read_tree(origin.git, origin.commit, "-l")
    if left_as_pointers := copy_large_files(origin, tree, clone, prefix):
        yield left_as_pointers
    for submodule in submodules_of(origin, tree):
        path = prefix + submodule.path
        with staging_folder(origin.git.cwd / "submodule") as staging:
            try:
                inner = open_submodule(submodule, staging / "git", clone)
            except LabError as error:
                fill = "`git submodule update --init --recursive`"
                remedy = f" Or run {fill} in {shown(own.cwd)}." if own and submodule.url else ""
                yield f"The submodule {brief(path, 200)} is left empty: {error}{remedy}"
                continue
            if inner:
                copy_history(inner, clone)
                keep(clone, f"refs/submodules/{inner.commit}", inner.commit)
                yield from _take_parts(inner, clone, own, f"{path}/")
