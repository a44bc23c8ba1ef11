"""Admitting a repository: clone it, pin it and create its run tree, or leave nothing behind."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lab.formats.errors import LabError
from lab.git.source import Source, find_source, stored_source
from lab.store import lock
from lab.store.admission import Admission, read_admission, write_admission
from lab.store.files import names_in, remove, shown
from lab.store.inflight import read_inflight
from lab.store.lab import INTERNAL, Lab, id_fault
from lab.store.ledger import read_history, record_files, spares
from lab.store.plansets import DEFAULT, load_plans, set_folder, stored_form
from lab.store.settings import Settings
from lab.store.state import State, position_of


class Request(NamedTuple):
    """`source` and `admission` are set if the repository is still to be admitted."""

    repo: str
    source: Source | None = None
    admission: Admission = Admission()

    def state(self, lab: Lab, settings: Settings) -> State:
        """Where it would stand once admitted."""
        plans = load_plans(set_folder(lab, self.admission.plans))
        tree = lab.tree(self.repo)
        history = read_history(tree, record_files(tree), plans, settings.prices)
        position = position_of(tree, plans, settings, history)
        return State(lab, self.repo, self.admission, plans, settings, history, position)


def request(
    lab: Lab,
    name: str,
    repo: str | None = None,
    plans: str | None = None,
    agent: str | None = None,
    model: str | None = None,
) -> Request:
    """What NAME means in this lab. Writes nothing."""
    plans = stored_form(lab, plans) if plans is not None else None
    if repo in (None, name) and lab.has(name):
        return _admitted(lab, name, plans)
    known = _admission(lab, name).source if lab.has(name) else None
    source = stored_source(lab, known) if known else find_source(lab, name)
    repo = source.default_id if repo is None else repo
    if wrong := id_fault(repo):
        raise LabError(f"{repo!r} cannot be an id: {wrong}. Choose another with -id.")
    if lab.has(repo) and (taken := _admission(lab, repo).source):
        if stored_source(lab, taken).identity != source.identity:
            raise LabError(
                f'the id "{repo}" is taken by {shown(taken)}. '
                f"Give {shown(source.public)} another with -id."
            )
        return _admitted(lab, repo, plans)
    from lab.git.clone import inspect

    inspect(source)
    return Request(
        repo, source, Admission(source.stored(lab), None, plans or DEFAULT, agent, model)
    )


@contextmanager
def admitting(lab: Lab, asked: Request) -> Iterator[Admission]:
    """Hold the repository's lock, having admitted it."""
    from lab.git.checkout import clone_of
    from lab.git.clone import make_clone

    repo, work = asked.repo, lab.internal(asked.repo)
    absent = [path for path in (lab.runs, lab.root, *lab.root.parents) if not path.exists()]
    with lock.hold(lab, repo):
        admission = read_admission(lab.tree(repo))
        if asked.source and not admission.source:  # else another crank was first
            try:
                for name in names_in(work):  # of a tree that a person has since removed
                    if not name.endswith(".lock") or name == "index.lock":
                        remove(work / name)
                commit = make_clone(lab, asked.source, clone_of(lab, repo, asked.admission))
                admission = asked.admission._replace(commit=commit)
                write_admission(lab, repo, admission)
            except BaseException:
                if not read_admission(lab.tree(repo)).source:
                    _leave_nothing(lab, repo, absent)
                raise
        elif admission.source != asked.admission.source:
            raise lock.busy(repo)
        yield admission


def _admission(lab: Lab, repo: str) -> Admission:
    return read_admission(spares(lab, repo) if read_inflight(lab, repo) else lab.tree(repo))


def _admitted(lab: Lab, repo: str, plans: str | None) -> Request:
    used = _admission(lab, repo).plans if plans else ""
    if plans and set_folder(lab, used).resolve() != set_folder(lab, plans).resolve():
        raise LabError(
            f"{repo} was admitted with the plan set {used}, and its records follow that graph. "
            f"To use {plans}, admit it again under another -id."
        )
    return Request(repo)


def _leave_nothing(lab: Lab, repo: str, absent: list[Path]) -> None:
    remove(lab.internal(repo))
    if names_in(lab.root / INTERNAL) == [".gitignore"]:
        remove(lab.root / INTERNAL / ".gitignore")
    for folder in (lab.root / INTERNAL, *absent):
        with suppress(OSError):
            os.rmdir(folder)
