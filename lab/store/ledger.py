"""Reading and appending a repository's records.

The lab keeps a spare of each record and artifact in `.sense-lab/<id>/kept`. A spare is put back
when an agent damages the tree, and shows that a last record is gone, which no hash could.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab.core.cost import Prices
from lab.core.history import History, arrange
from lab.core.planset import PlanSet
from lab.core.record import Attempt, Decision, attempt_file, encode
from lab.formats import LabError, limits, listed
from lab.store.files import digest, names_in, publish, read_bytes, remove, replace, shown
from lab.store.lab import INTERNAL, Lab

FOLDERS = ATTEMPTS, DECISIONS = "attempts", "decisions"
STAGING = ".writing"


def spares(lab: Lab, repo: str) -> Path:
    return lab.internal(repo) / "kept"


def record_files(base: str | Path, *folders: str) -> list[str]:
    """The paths of the records under `base`, which is a run tree or its spare."""
    return [
        f"{folder}/{name}"
        for folder in folders or FOLDERS
        for name in names_in(f"{base}/{folder}")
        if name.endswith(".json") and name[0] != "."
    ]


@contextmanager
def within(base: str | Path) -> Iterator[None]:
    """The core names a record by its path in the tree; a person needs the whole path."""
    try:
        yield
    except LabError as error:
        raise LabError(*(f"{shown(base)}/{problem}" for problem in error.problems)) from None


def read_history(
    base: str | Path, files: list[str], plans: PlanSet | None = None, prices: Prices | None = None
) -> History:
    attempts, decisions = [], []
    for file in files:
        try:
            raw = read_bytes(f"{base}/{file}", limits.RECORD_BYTES)
        except LabError as error:
            raise damaged(base, file, str(error)) from None
        try:
            if file.startswith(ATTEMPTS):
                attempts.append(Attempt(file, raw, prices))
            else:
                decisions.append(Decision(file, raw))
        except LabError as error:
            raise damaged(base, file, f"{shown(base)}/{error}") from None
    with within(base):
        return arrange(attempts, decisions, plans)


def damaged(tree: str | Path, file: str, problem: str) -> LabError:
    """The `problem` with a file of `tree`, and the command that puts back a spare that differs."""
    here = Path(tree)
    spare = spares(Lab(here.parent.parent), here.name) / file
    if digest(spare) in (None, digest(here / file)):
        return LabError(problem)
    restore = shlex.join(("cp", "-f", shown(spare), shown(here / file)))
    return LabError(f"{problem} The lab kept a spare: {restore}")


def checked_files(lab: Lab, repo: str) -> list[str]:
    """The records in the tree. Raises if the lab wrote one that is not among them."""
    tree, spare = f"{lab.root}/runs/{repo}", f"{lab.root}/{INTERNAL}/{repo}/kept"
    written = record_files(spare)  # first, since a crank may be appending just now
    files = record_files(tree)
    if lost := sorted(set(written).difference(files)):
        folders = sorted({shown(f"{spare}/{file.partition('/')[0]}") for file in lost})
        raise LabError(
            f"{shown(tree)}/{listed(lost, 1)}: this record is gone. To start afresh, remove "
            f"{shown(tree)}. Or else put back {shown(spare)}/{lost[0]}, with the spare of any "
            f"other that is lost: {shlex.join(('cp', '-Rn', *folders, shown(tree)))}"
        )
    return files


def keep(lab: Lab, repo: str, history: History) -> None:
    """Make a spare of each record that has none."""
    spare = spares(lab, repo)
    have = set(record_files(spare))
    for record in history.events:
        if record.file not in have:
            replace(spare / record.file, record.raw)


def append_attempt(
    lab: Lab, repo: str, history: History, fields: Mapping[str, Any], prices: Prices
) -> Attempt:
    """The spare goes first: after a crash it tells the lab's own record from a forged one."""
    file = attempt_file(fields["cycle"], fields["phase"], fields["try"])
    attempt = Attempt(file, encode(history.chained(fields)), prices)
    replace(spares(lab, repo) / file, attempt.raw)
    _put(lab, repo, attempt)
    return attempt


def append_decision(lab: Lab, repo: str, history: History, fields: Mapping[str, Any]) -> Decision:
    """Hold the lock, with no launch left open."""
    number = max((decision.number for decision in history.decisions), default=0) + 1
    after = history.last.file if history.last else None
    data = history.chained({"number": number, **fields, "after": after})
    decision = Decision(f"{DECISIONS}/{number}.json", encode(data))
    _put(lab, repo, decision)
    keep(lab, repo, history.then(decision))
    return decision


def _put(lab: Lab, repo: str, record: Attempt | Decision) -> None:
    tree = lab.tree(repo)
    publish(tree / record.file, record.raw, tree / STAGING)


def ensure(lab: Lab, repo: str, attempt: Attempt) -> None:
    """Finish an append that was cut short. Without links, that may have left half a record."""
    tree = lab.tree(repo)
    remove(tree / STAGING)
    if digest(tree / attempt.file) != attempt.sha256:
        remove(tree / attempt.file)
        _put(lab, repo, attempt)
