"""Putting a fleet's branch into the user's repository. One ref is written there, and no file."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lab.fleet.branch import Branch, branch_for
from lab.fleet.line import CommitLine
from lab.fleet.member import ACCEPT, Member, fleet_names, holding_fleet, read_fleet
from lab.fleet.report import fleet_row
from lab.fleet.survey import surveyed
from lab.fleet.umbrella import dismiss
from lab.formats import Exit, LabError, brief, suggest
from lab.git.checkout import checkout_of
from lab.git.command import Git
from lab.git.source import Source, enclosing
from lab.process import signals
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.turn.decisions import decide, holding
from lab.turn.setup import release
from lab.views.fleet import FleetRow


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
    known = fleet_names(lab)
    fleet = typed if typed in known else Path(typed).name.removesuffix(".md")  # its folder or file
    if fleet not in known:
        raise LabError(f'{shown(lab.runs)} has no fleet "{brief(fleet)}". {suggest(fleet, known)}')
    with holding_fleet(lab, fleet):
        accepted = _accept(lab, read_fleet(lab, fleet, settings), into, name)
        dismiss(lab, fleet, settings)
        members = read_fleet(lab, fleet, settings)
        return accepted, surveyed(fleet_row(lab, fleet, members), members, accepted.repository)


def _accept(lab: Lab, fleet: Mapping[str, Member], into: Path | None, name: str | None) -> Accepted:
    first = next(iter(fleet.values()))
    branch = branch_for(first)
    merges = branch.merges(fleet)
    if not (merges or any(member.landed for member in fleet.values())):
        raise LabError(f"no ticket of {first.fleet} is merged, so there is nothing to accept.")
    if late := next((merge.member for merge in merges if not merge.recorded), None):
        raise LabError(
            f"the merge of {late.id} has no record yet. Run the fleet again, then accept it.",
            code=Exit.BUSY if late.state.running else Exit.ERROR,
        )
    repository = _repository(first.repository, into)
    line = CommitLine(branch, repository)
    commits = [branch.pin, *line.commits(merges)]
    without = [id for id, member in fleet.items() if not (member.merged or member.withdrawn)]
    name = name or branch.name
    is_new = not all(merge.member.accepted for merge in merges)
    accepted = Accepted(repository, name, commits[-1], branch.pin, line.notes, without, is_new)
    pairs = zip(merges, pairwise(commits), strict=True)
    owns = {merge.member.id: own for merge, (parent, own) in pairs if own != parent}
    decisions = [decision for m in fleet.values() for decision in m.state.history.decisions]
    ours = {
        *(commit for _, commit, _ in line.earlier),
        *(attempt.commit for member in fleet.values() for attempt in member.merges),
        *(decision.data.get(key) for decision in decisions for key in ("commit", "pin")),
    }
    with ExitStack() as held, signals.deferred():
        merged = (merge.member for merge in merges if not merge.member.error)
        states = [held.enter_context(holding(lab, member.state.repo)) for member in merged]
        _deliver(branch, accepted, ours)
        for member in map(Member, states):
            last = member.state.history.decided(ACCEPT)
            facts = {"commit": accepted.commit, "branch": accepted.branch}
            if not (member.accepted and last and facts.items() <= last.data.items()):
                own = owns.get(member.id)
                why = f"into {accepted.branch}, {f'as {own[:12]}' if own else 'with no change'}."
                decide(member.state, ACCEPT, why, **facts, pin=branch.pin, own=own)
            release(checkout_of(member.state))
    return accepted


def _repository(source: Source, into: Path | None) -> Path:
    if into:
        source = enclosing(Source(str(into.expanduser().resolve())))[0]
    if not source.local:
        raise LabError(
            f"{shown(source.public)} is no git repository on this machine, and accept pushes "
            "nothing. Name a clone of yours with -into DIR."
        )
    return source.local


def _deliver(branch: Branch, accepted: Accepted, ours: set[str | None]) -> None:
    """A branch of that name moves only if it is at one of `ours`, from an earlier accept."""
    repository, name, commit, *_ = accepted
    ref, theirs = f"refs/heads/{name}", Git(repository, user_config=True)

    def refused(fact: str, remedy: str) -> LabError:
        return LabError(
            f"{shown(repository)}: {fact}. {remedy}, or choose another name with -as NAME."
        )

    if branch.git.ask("check-ref-format", "--branch", name) != name:
        raise LabError(f"-as: {name!r} cannot name a branch. Choose another.", code=Exit.USAGE)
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
