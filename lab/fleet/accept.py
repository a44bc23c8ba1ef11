"""Putting a fleet's branch into the user's repository. One ref is written there, and no file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.fleet.handover import Handover, hand_over, held, record, recorded_merges
from lab.fleet.line import has_identity
from lab.fleet.member import ACCEPT, Member, fleet_named, holding_fleet, read_fleet
from lab.fleet.report import fleet_row
from lab.fleet.survey import surveyed
from lab.fleet.umbrella import dismiss
from lab.formats import LabError
from lab.git.command import Git, require_branch_name
from lab.git.source import Source, enclosing
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.views.fleet import FleetRow

_NO_IDENTITY = (
    "git has no identity of yours there, so the commits are by sense-lab@localhost. "
    "For your own, set user.name and user.email, delete the branch, and accept again."
)


class Accepted(NamedTuple):
    """`is_new` if some ticket had not been accepted before."""

    repository: Path
    branch: str
    commit: str
    pin: str
    notes: Sequence[str]
    without: list[str]
    is_new: bool


def accept(
    lab: Lab, settings: Settings, typed: str, into: Path | None, name: str | None
) -> tuple[Accepted, FleetRow]:
    fleet = fleet_named(lab, typed)
    with holding_fleet(lab, fleet):
        accepted = _accept(read_fleet(lab, fleet, settings), into, name)
        dismiss(lab, fleet, settings)
        members = read_fleet(lab, fleet, settings)
        return accepted, surveyed(fleet_row(lab, fleet, members), members, accepted.repository)


def _accept(fleet: Mapping[str, Member], into: Path | None, name: str | None) -> Accepted:
    first, merges = next(iter(fleet.values())), recorded_merges(fleet)
    if not (merges or any(member.landed for member in fleet.values())):
        raise LabError(f"no ticket of {first.fleet} is merged, so there is nothing to accept.")
    repository = _repository(first.repository, into)
    handover = hand_over(fleet, merges, repository)
    name, notes = name or handover.branch.name, list(handover.notes)
    if handover.owns and not has_identity(repository):
        notes.insert(0, _NO_IDENTITY)
    with held(handover) as members:
        deliver(handover, fleet, repository, name)
        record(handover, members, ACCEPT, f"into {name}", branch=name)
    without = [id for id, member in fleet.items() if not (member.merged or member.withdrawn)]
    is_new = not all(merge.member.accepted for merge in merges)
    return Accepted(repository, name, handover.commit, handover.branch.pin, notes, without, is_new)


def _repository(source: Source, into: Path | None) -> Path:
    if into:
        source = enclosing(Source(str(into.expanduser().resolve())))[0]
    if not source.local:
        raise LabError(
            f"{shown(source.public)} is no git repository on this machine, and accept pushes "
            "nothing. Name a clone of yours with -into DIR."
        )
    return source.local


def deliver(handover: Handover, fleet: Mapping[str, Member], repository: Path, name: str) -> None:
    """A branch of that name moves only if an earlier handover made it."""
    branch, commit = handover.branch, handover.commit
    decisions = [decision for m in fleet.values() for decision in m.state.history.decisions]
    ours = {
        *handover.made,
        *(attempt.commit for member in fleet.values() for attempt in member.merges),
        *(decision.data.get(key) for decision in decisions for key in ("commit", "pin")),
    }
    ref, theirs = f"refs/heads/{name}", Git(repository, user_config=True)

    def refused(fact: str, remedy: str) -> LabError:
        return LabError(
            f"{shown(repository)}: {fact}. {remedy}, or choose another name with -as NAME."
        )

    require_branch_name("-as", name)
    heads = theirs("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").splitlines()
    tips = dict(line.split(" ") for line in heads)
    if tips.get(ref) == commit:
        return
    if f"branch {ref}" in theirs("worktree", "list", "--porcelain").splitlines():
        raise refused(f"{name} is checked out, and accept leaves that alone", "Switch from it")
    for other, tip in tips.items():
        in_the_way = other.startswith(f"{ref}/") or ref.startswith(f"{other}/")
        if in_the_way or (other == ref and tip not in ours):
            short = other.removeprefix("refs/heads/")
            raise refused(f"the branch {short} already exists, and is not the lab's", "Rename it")
    flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    theirs("fetch", *flags, "--no-prune", "--", str(branch.clone), f"+{commit}:{ref}")
    if theirs.commit_of(ref) != commit:
        raise LabError(f"{shown(repository)}: git did not take {name}. Fetch more history there.")
