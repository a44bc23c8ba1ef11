"""Sending a draft: the branch, the pull request, and then the comments.

Each step first looks at what is there, and does only what is missing. So a second run, or a run
after a kill, doubles nothing, whatever the ledger had time to record.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lab.fleet.accept import deliver
from lab.fleet.branch import branch_for
from lab.fleet.handover import Handover, hand_over, held, record
from lab.fleet.member import PUBLISH, Member, last_published
from lab.fleet.umbrella import dismiss
from lab.forge.address import parse_address
from lab.forge.api import Forge
from lab.forge.publishing.branch import move_branch
from lab.forge.publishing.comments import put_comments
from lab.forge.publishing.destination import Destination
from lab.forge.publishing.draft import Draft
from lab.forge.publishing.pull import edit_pull, find_pull
from lab.forge.web import Unavailable
from lab.formats import LabError
from lab.git.push import Remote
from lab.process.environment import scratch
from lab.store.files import shown
from lab.turn.invocation import invoke
from lab.turn.progress import Tell


class Sent(NamedTuple):
    """`commit` is the branch's tip on origin, if the pull request is open."""

    because: str
    notes: list[str]
    pull_request: str | None = None
    commit: str | None = None


def connect(to: Destination, tell: Tell) -> Forge:
    """Fails now if there is no token, or it cannot even read the repository."""
    forge = to.forge(to.address, tell)
    if not forge.token.value:
        raise Unavailable(f"there is no token for {to.address.root}. {forge.token.remedy}")
    if not forge.default_branch:
        raise LabError(f"{to.address.home} has no default branch. Check the address.")
    return forge


def send(draft: Draft, fleet: Mapping[str, Member], forge: Forge) -> Sent:
    """Hold the fleet's lock."""
    if draft.merges:
        with scratch() as folder:
            sent = _send_work(draft, fleet, forge, folder / "git")
    elif earlier := last_published(fleet).get("pull_request"):
        sent = Sent(f"The branch has no ticket now, so {earlier} is left as it was.", [], earlier)
    else:
        sent = Sent("The branch has no ticket, so there is no pull request.", [])
    try:
        notes = put_comments(forge, draft.comments)
    except LabError as error:
        raise LabError(f"{sent.because} But {error}", code=error.code) from None
    return sent._replace(notes=[*draft.notes, *sent.notes, *notes])


def _send_work(draft: Draft, fleet: Mapping[str, Member], forge: Forge, folder: Path) -> Sent:
    to, last, first = draft.to, last_published(fleet), next(iter(fleet.values()))
    lab, pull = first.state.lab, find_pull(forge, to, last)
    notes = []
    if pull and pull.state != "open":
        said = f"{forge.link(pull)} is {pull.state}"
        if all(merge.member.state.history.decided(PUBLISH) for merge in draft.merges):
            return Sent(f"{said}, and the fleet has no new ticket.", [], forge.link(pull))
        notes.append(f"{said}, so this is a new pull request, with every ticket on the branch.")
        pull = None
    base = to.base or (pull and pull.base) or draft.base or forge.default_branch
    remote = _remote(to, forge, branch_for(first).clone, folder)
    tips = _tips(remote, to, base, forge.default_branch)
    pushed = [tips[to.branch]] if to.branch in tips else []
    handover = hand_over(fleet, draft.merges, to.repository or folder, pushed)
    if not handover.owns or (base in tips and remote.git.is_ancestor(handover.commit, tips[base])):
        return Sent(f"{base} has all the fleet's work, so there is no pull request.", [])
    anew = invoke(lab, "publish", first.fleet, "-as", "...")
    tip = move_branch(remote, handover, to.branch, tips, to.was_used(last), anew)
    if tip != handover.commit:
        notes.append(f"{to.branch} on origin has further commits, which the lab has not judged.")
    notes += _deliver_too(handover, fleet, to)
    if pull:
        _record(handover, to, forge.link(pull), last.get("title"))
        edit_pull(forge, pull, draft, last.get("title"))
        said = "is up to date"
    else:
        _record(handover, to, None, draft.title)
        pull = forge.add_pull(to.owner, to.branch, base=base, title=draft.title, body=draft.body)
        said = "is opened"
    _record(handover, to, link := forge.link(pull), draft.title)
    dismiss(lab, first.fleet, first.state.settings)
    return Sent(f"{link} {said}.", notes, link, tip)


def _remote(to: Destination, forge: Forge, clone: Path, folder: Path) -> Remote:
    remote = Remote(to.origin, to.repository, clone, folder)
    origin = parse_address(to.origin.location)
    if origin and origin.shares_forge(to.address):
        remote.log_in(origin.root, forge.token.value)
    return remote


def _tips(remote: Remote, to: Destination, base: str, default: str) -> dict[str, str]:
    if to.branch in (base, default):
        raise LabError(f"{to.branch} is a branch to merge into. Name another with -as NAME.")
    tips = remote.fetch(to.branch, base, default)
    if base not in tips and not to.is_fork:
        raise LabError(
            f"{shown(to.origin.public)} has no branch {base} to merge into. "
            "Push it first, or name another with -base BRANCH."
        )
    return tips


def _record(handover: Handover, to: Destination, link: str | None, title: str | None) -> None:
    """Also before the pull request is written, so that the push is on record whatever comes."""
    facts = {"to": to.address.home, "base": to.base, "pull_request": link, "title": title}
    with held(handover) as members:
        record(handover, members, PUBLISH, f"in {link or to.branch}", branch=to.branch, **facts)


def _deliver_too(handover: Handover, fleet: Mapping[str, Member], to: Destination) -> list[str]:
    """As `accept` would. A branch that is checked out there must not hold the night up."""
    try:
        if to.repository:
            deliver(handover, fleet, to.repository, to.branch)
    except LabError:
        return [
            f"Your own {to.branch} is checked out or has commits of yours, so it has not moved."
        ]
    return []
