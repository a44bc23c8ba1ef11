"""Admitting a repository: clone it, pin it and create its run tree, or leave nothing behind."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lab.git.checkout import clone_of
from lab.git.clone import make_clone
from lab.store import lock
from lab.store.admission import Admission, read_admission, write_admission
from lab.store.files import names_in, remove
from lab.store.lab import INTERNAL, Lab
from lab.turn.request import Request


@contextmanager
def admitting(lab: Lab, asked: Request) -> Iterator[Admission]:
    """Hold the repository's lock, having admitted it."""
    repo = asked.repo
    absent = [path for path in (lab.runs, lab.root, *lab.root.parents) if not path.exists()]
    with lock.hold(lab, repo):
        admission = read_admission(lab.tree(repo))
        if asked.source and not admission.source:  # else another crank was first
            try:
                admission = admit(lab, asked)
            except BaseException:
                if not read_admission(lab.tree(repo)).source:
                    _leave_nothing(lab, repo, absent)
                raise
        elif admission.source != asked.admission.source:
            raise lock.busy(repo)
        yield admission


def admit(lab: Lab, asked: Request, files: Mapping[str, bytes] | None = None) -> Admission:
    """Hold the lock. Without a source to clone, the admission names a clone and its pin."""
    repo, source, admission = asked
    for name in names_in(lab.internal(repo)):  # of a tree that a person has since removed
        if name not in lock.FILES:
            remove(lab.internal(repo) / name)
    if source:
        pin = make_clone(lab, source, clone_of(lab, repo, admission))
        admission = admission._replace(commit=pin)
    write_admission(lab, repo, admission, files)
    return admission


def _leave_nothing(lab: Lab, repo: str, absent: list[Path]) -> None:
    remove(lab.internal(repo))
    if names_in(lab.root / INTERNAL) == [".gitignore"]:
        remove(lab.root / INTERNAL / ".gitignore")
    for folder in (lab.root / INTERNAL, *absent):
        with suppress(OSError):
            os.rmdir(folder)
