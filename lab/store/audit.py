"""Whether a run tree's records and artifacts are as they were written."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lab.core.history import History, broken_links
from lab.core.record import Attempt, Record, encode, read_object
from lab.formats import LabError
from lab.store import ledger
from lab.store.admission import FILE as ADMISSION
from lab.store.admission import read_admission
from lab.store.files import digest, fault, shown
from lab.store.inflight import read_inflight
from lab.store.lab import Lab

_CHANGED = "changed since it was written"


class Findings(NamedTuple):
    """`problems` are in the ledger's order. `unhashed` counts records that were kept by hand."""

    records: int
    problems: list[str]
    artifacts: int = 0
    unhashed: int = 0


def audit_tree(tree: Path, artifacts: bool = True, spare: Path | None = None) -> Findings:
    """Check that each record reads and writes back unchanged, and that the chain holds."""
    try:
        read_admission(tree)
        history = ledger.read_history(tree, ledger.record_files(tree))
    except LabError as error:
        return Findings(len(ledger.record_files(tree)), list(error.problems))
    broken = broken_links(history)
    found, digests = [], 0
    if spare and _differs_from_spare(tree, spare, ADMISSION):
        found.append(f"{ADMISSION}: {_CHANGED}.")
    for record in history.events:
        if after := broken.get(record.file):
            found.append(f"{record.file}: {_CHANGED}: its hash in {after} differs.")
        else:
            found += _faults(tree, spare, record)
        if artifacts and isinstance(record, Attempt) and record.artifact_sha256:
            digests += 1
            found += _artifact_faults(tree, record)
    found += _unvouched(history)
    problems = [f"{shown(tree)}/{problem}" for problem in found]
    unhashed = sum(not record.chained for record in history.events)
    return Findings(len(history.events), problems, digests, unhashed)


def audit(lab: Lab, repo: str) -> Findings:
    """With the lab's spares, which vouch for the last record as the chain does for the others."""
    findings = audit_tree(lab.tree(repo), spare=ledger.spares(lab, repo))
    try:
        if not read_inflight(lab, repo):
            ledger.checked_files(lab, repo)
    except LabError as error:
        return findings._replace(problems=list(error.problems))
    return findings


def _faults(tree: Path, spare: Path | None, record: Record) -> list[str]:
    written = encode(record.data)
    if not record.chained:
        same = read_object(written, record.file) == record.data
        return [] if same else [f"{record.file}: it does not write back as it was read."]
    changed = spare is not None and _differs_from_spare(tree, spare, record.file)
    if changed or written != record.raw or not record.seal_holds:
        return [f"{record.file}: {_CHANGED}."]
    return []


def _differs_from_spare(tree: Path, spare: Path, file: str) -> bool:
    return digest(spare / file) not in (None, digest(tree / file))


def _artifact_faults(tree: Path, attempt: Attempt) -> Iterator[str]:
    path = attempt.artifact
    if not path:
        yield f"{attempt.file}: it has an artifact's digest, and no path for it."
    elif wrong := fault(tree / path):
        yield f"{path}: it is {wrong}, though {attempt.file} recorded it."
    elif digest(tree / path) != attempt.artifact_sha256:
        yield f"{path}: changed since it was recorded: its digest in {attempt.file} differs."


def _unvouched(history: History) -> list[str]:
    """Records kept by hand come before the lab's. One that comes after them may be forged."""
    chained = [at for at, record in enumerate(history.events) if record.chained]
    later = history.events[chained[-1] + 1 :] if chained else ()
    return [f"{record.file}: it follows the lab's records, and has no hash." for record in later]
