"""What only git can tell of a fleet: each ticket's files and diff, and whether the source moved."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lab.core.redact import redact
from lab.fleet.branch import branch_for
from lab.fleet.drift import drift_of
from lab.fleet.member import Member, fleet_command, fleets_of
from lab.formats import LabError
from lab.git.command import Git
from lab.git.objects import SUBMODULE, Blob, read_blobs
from lab.git.source import Source
from lab.store.state import State
from lab.turn.leaks import secrets_of
from lab.views.fleet import LARGE_BYTES, FileRow, FleetRow

_CHANGES = {"A": "added", "D": "removed"}
_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\n.*\nsize (\d+)\n")
_POINTER_BYTES = 200


def surveyed(row: FleetRow, fleet: Mapping[str, Member], into: Path | None = None) -> FleetRow:
    """`row` with its files, and a note if the source has left the merged tickets behind.

    `into` is a repository on this machine, which stands in for a source that is a URL.
    """
    if first := next((member for member in fleet.values() if member.merged), None):
        source = Source(str(into)) if into and not first.source.path else first.repository
        with suppress(LabError):  # the branch is as good without its source
            if (drift := drift_of(fleet, source)) and drift.outside:
                warning = drift.warning(fleet_command(first.state.lab, first.fleet, fleet))
                row = row._replace(notes=[*row.notes, warning])
    return with_files(row, fleet)


def with_files(row: FleetRow, fleet: Mapping[str, Member]) -> FleetRow:
    tickets = []
    for ticket in row.tickets:
        member = fleet.get(ticket.id)
        if member and member.merged and not member.landed:
            with suppress(LabError):  # only runs/ was copied
                files = _files(branch_for(member).git, *_ends(member))
                ticket = ticket._replace(changes=list(files))
        tickets.append(ticket)
    return row._replace(tickets=tickets)


def diffs(states: Iterable[State]) -> dict[str, str]:
    """By repository: each ticket's change as it was merged, or as it now is."""
    found = {}
    for member in (member for fleet in fleets_of(states).values() for member in fleet.values()):
        with suppress(LabError):  # only runs/ was copied
            flags = ("-c", f"core.bigFileThreshold={LARGE_BYTES}", "diff-tree", "-r", "-p", "-M")
            done = branch_for(member).git.run(*flags, *_ends(member))
            used = {(a.agent, a.model) for a in member.state.history.attempts if a.agent}
            secrets = [secret for each in used for secret in secrets_of(member.state, *each)]
            found[member.state.repo] = redact(done.stdout.decode(errors="replace"), secrets)
    return found


def _ends(member: Member) -> tuple[str, str]:
    if member.merged and member.merges:
        return f"{member.merges[-1].commit}^", f"{member.merges[-1].commit}"
    return branch_for(member).base_of(member), member.state.commit or ""


def _files(git: Git, old: str, new: str) -> Iterator[FileRow]:
    entries = git.names("diff-tree", "-r", "--no-renames", "--raw", "--numstat", old, new)
    count = len(entries) // 3
    rows = [entry[1:].split() for entry in entries[: 2 * count : 2]]
    pairs = [(Blob(row[0], row[2]), Blob(row[1], row[3])) for row in rows]
    sizes, in_lfs = _sizes(git, [blob for pair in pairs for blob in pair])
    for row, (before, after), numbers in zip(rows, pairs, entries[2 * count :], strict=True):
        lines, _, path = numbers.split("\t", 2)
        size = sizes.get(after.id, 0)
        is_binary = row[4] != "D" and (lines == "-" or after.id in in_lfs)
        is_large = size - sizes.get(before.id, 0) >= LARGE_BYTES
        yield FileRow(path, _CHANGES.get(row[4], "changed"), size, is_binary, is_large)


def _sizes(git: Git, blobs: list[Blob]) -> tuple[dict[str, int], set[str]]:
    """The size of each one's content, and those that are only pointers to it."""
    real = {blob.id: blob for blob in blobs if blob.id.strip("0") and blob.mode != SUBMODULE}
    asked = "".join(f"{id}\n" for id in real).encode()
    answers = git("cat-file", "--batch-check=%(objectsize)", stdin=asked).split()
    sizes = dict(zip(real, map(int, answers), strict=True))
    small = read_blobs(git, (real[id] for id in real if sizes[id] < _POINTER_BYTES))
    pointed = {id: int(m[1]) for id, data in small.items() if (m := _POINTER.fullmatch(data))}
    return sizes | pointed, set(pointed)
