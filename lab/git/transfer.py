"""Copying a commit into the lab's clone. Objects go first and refs last, so a kill is harmless."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.git.command import Git
from lab.git.origin import Origin, shallow_of
from lab.git.partial import missing, promisors
from lab.store.files import replace


def copy_history(origin: Origin, clone: Path, tags: Mapping[str, str] = {}) -> None:
    """The commit with all its files, `tags`, and as much of its history as the source has."""
    git, ours = origin.git, Git(clone)
    held = [f"^{id}" for ref, id in _packed(clone).items() if not ref.startswith("refs/tags/")]
    revisions = _lines([origin.commit, *tags.values(), *held])
    cut = shallow_of(clone)
    if further := shallow_of(git.cwd) - cut:
        further &= set(git("rev-list", "--stdin", stdin=revisions).split())
    if further:
        replace(clone / "shallow", _lines(sorted(cut | further)))
    if promisors(origin.config):
        flags = ("--objects", "--no-object-names", "--missing=allow-any", "--stdin")
        _pack(git, clone, _lines(git("rev-list", *flags, stdin=revisions).split()))
    else:
        _pack(git, clone, revisions, "--revs")
    if absent := missing(ours, origin.commit):  # what came from a partial clone has gaps
        _pack(git, clone, _lines(absent), "--revs")


def keep(clone: Path, ref: str, commit: str, tags: Mapping[str, str] | None = None) -> None:
    """Write `ref`, and put `tags` in the place of the clone's, in one step that leaves no lock."""
    refs = _packed(clone)
    if tags is not None:
        refs = {name: id for name, id in refs.items() if not name.startswith("refs/tags/")}
        refs |= tags
    refs[ref] = commit
    replace(clone / "packed-refs", _lines(f"{refs[name]} {name}" for name in sorted(refs)))


def _packed(clone: Path) -> dict[str, str]:
    file = clone / "packed-refs"
    rows = os.fsdecode(file.read_bytes()).split("\n") if file.exists() else []
    pairs = (row.split(" ") for row in rows if row and row[0] not in "#^")
    return {ref: id for id, ref in pairs}


def _pack(git: Git, clone: Path, asked: bytes, *flags: str) -> None:
    target = clone.absolute() / "objects/pack/pack"
    git("pack-objects", "-q", "--non-empty", "--delta-base-offset", *flags, target, stdin=asked)


def _lines(rows: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{row}\n" for row in rows))
