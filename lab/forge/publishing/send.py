"""Sending a draft: the branch, the pull request, the record, and then the comments.

Each step first looks at what is there, and does only what is missing. So a second run, or a run
after a kill, doubles nothing, whatever the ledger had time to record.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.fleet.accept import deliver
from lab.fleet.branch import branch_for
from lab.fleet.handover import Handover, hand_over, recorded
from lab.fleet.member import PUBLISH, Member, last_published
from lab.fleet.umbrella import dismiss
from lab.forge.address import parse_address
from lab.forge.api import Forge, Pull
from lab.forge.publishing.comments import put_comment
from lab.forge.publishing.description import spliced
from lab.forge.publishing.destination import Destination
from lab.forge.publishing.draft import Draft
from lab.forge.publishing.markdown import is_same
from lab.forge.web import Absent, Unavailable
from lab.formats import LabError
from lab.git.push import Remote
from lab.process.environment import scratch
from lab.store.files import shown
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
    forge.default_branch  # noqa: B018
    return forge


def send(draft: Draft, fleet: Mapping[str, Member], forge: Forge) -> Sent:
    """Hold the fleet's lock."""
    sent = Sent("no ticket is on the fleet's branch, so there is no pull request.", [])
    if draft.merges:
        with scratch() as folder:
            sent = _send_work(draft, fleet, forge, folder / "git")
    gone = [note for comment in draft.comments if (note := put_comment(forge, comment))]
    return sent._replace(notes=[*draft.notes, *sent.notes, *gone])


def _send_work(draft: Draft, fleet: Mapping[str, Member], forge: Forge, folder: Path) -> Sent:
    to, first, base = draft.to, next(iter(fleet.values())), draft.base or forge.default_branch
    if to.branch in (base, forge.default_branch):
        raise LabError(f"{to.branch} is the branch to merge into. Name another with -as NAME.")
    remote = Remote(to.origin, to.repository, branch_for(first).clone, folder)
    origin = parse_address(to.origin.location)
    if origin and origin.shares_forge(to.address):
        remote.log_in(origin.root, forge.token.value)
    tips = remote.fetch(to.branch, base, forge.default_branch)
    if base not in tips and to.owner == to.address.owner:
        raise LabError(
            f"{shown(to.origin.public)} has no branch {base} to merge into. "
            "Push it first, or name another with -base BRANCH."
        )
    tip = tips.get(to.branch)
    handover = hand_over(fleet, draft.merges, to.repository or folder, *filter(None, [tip]))
    last, notes = last_published(fleet), list(handover.notes)
    pull = forge.open_pull_from(to.owner, to.branch)
    if not pull and (ended := _ended(forge, to, last)):
        said = f"{forge.link(ended)} is {ended.state}"
        if last.get("commit") == handover.commit:
            return Sent(f"{said}, and the fleet has nothing new.", notes, forge.link(ended))
        notes.append(f"{said}, so this is a new pull request, with every ticket on the branch.")
    if not handover.owns or (base in tips and remote.git.is_ancestor(handover.commit, tips[base])):
        return Sent(f"{base} has all the fleet's work, so there is no pull request.", notes)
    tip = _push(remote, handover, to.branch, tip, notes)
    pull, deed = _put_pull(forge, draft, pull, base, last.get("title"))
    link = forge.link(pull)
    facts = {"to": to.address.home, "base": to.base, "pull_request": link, "title": draft.title}
    with recorded(handover, PUBLISH, f"in {link}", branch=to.branch, **facts):
        notes += _deliver_too(handover, to)
    dismiss(first.state.lab, first.fleet, first.state.settings)
    return Sent(f"{link} {deed}.", notes, link, tip)


def _ended(forge: Forge, to: Destination, last: Mapping[str, object]) -> Pull | None:
    """The fleet's last pull request from this branch, if it is no longer open."""
    earlier = parse_address(str(last.get("pull_request")))
    if earlier and earlier.is_in(to.address) and last.get("branch") == to.branch:
        with suppress(Absent):
            if (pull := forge.pull(earlier.number)).state != "open":
                return pull
    return None


def _push(remote: Remote, handover: Handover, name: str, tip: str | None, notes: list[str]) -> str:
    """Returns the branch's tip afterwards."""
    commit = handover.commit
    if tip and tip not in handover.ours and not remote.git.is_ancestor(tip, commit):
        if remote.git.is_ancestor(commit, tip):
            notes.append(
                f"{name} on origin also has commits that the lab has not judged. They stay."
            )
            return tip
        raise LabError(
            f"{name} on {shown(remote.source.public)} has commits that are not the lab's, up to "
            f"{tip[:12]}, so nothing was pushed. Publish under another name with -as NAME. Or "
            "merge or delete that branch, pull, and run the fleet with -update."
        )
    if tip != commit:
        remote.push(commit, name, tip)
    return commit


def _put_pull(
    forge: Forge, draft: Draft, pull: Pull | None, base: str, last_title: object
) -> tuple[Pull, str]:
    """A title, or words outside the lab's marks, that a person wrote are kept."""
    to = draft.to
    if not pull:
        opened = forge.add_pull(to.owner, to.branch, base=base, title=draft.title, body=draft.body)
        return opened, "is opened"
    changes = {}
    if not is_same(pull.body, body := spliced(pull.body, draft.body)):
        changes["body"] = body
    if pull.title == last_title != draft.title:
        changes["title"] = draft.title
    if to.base and to.base != pull.base:
        changes["base"] = to.base
    if changes:
        forge.edit_pull(pull, **changes)
    return pull, "is up to date"


def _deliver_too(handover: Handover, to: Destination) -> list[str]:
    """As `accept` would. A branch that is checked out there must not hold the night up."""
    try:
        if to.repository:
            deliver(handover, to.repository, to.branch)
    except LabError as error:
        return [f"Your own copy of the branch was not moved. {error}"]
    return []
