"""Admitting a fleet's tickets, and recording the consent to each one's text."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import Any

from lab.core.position import Standing, opening
from lab.core.record import CONSENT, GO_ON, WITHDRAW
from lab.core.resume import reopen
from lab.fleet.branch import branch_for
from lab.fleet.intake import Intake
from lab.fleet.member import PLANS, Member, Terms, branch_of, home_of
from lab.gates.project import suites_at
from lab.git.clone import make_clone
from lab.git.command import Git
from lab.git.habits import adopt_habits
from lab.git.revision import Revision
from lab.process import signals
from lab.store import lock
from lab.store.admission import Admission
from lab.store.files import publish_once
from lab.store.ledger import STAGING
from lab.store.state import State
from lab.store.trespass.tree import keep_spare
from lab.turn.admit import admit
from lab.turn.decisions import chosen, decide, holding
from lab.turn.request import Request

_FIRST_TEXT = "ticket.md"


def settle(intake: Intake, agreed: Collection[str], how: str) -> list[str]:
    """Bring the ledgers into line with the folder. Hold the fleet's lock.

    `agreed` are the tickets that a person has just consented to. One that has left the folder
    unmerged is withdrawn, and runs no more. Returns those.
    """
    lab, members, pending = intake.lab, intake.members, intake.pending
    if first := next(iter(members.values()), None):
        branch = branch_for(first)
        clone, pin, suites, merges = branch.clone, branch.pin, first.suites, branch.merges(members)
    else:
        clone = lab.internal(home_of(intake.name)) / "repo.git"
        pin = _make_clone(intake, clone)
        suites, merges = suites_at(Revision(Git(clone), pin), intake.prefix), []
    adopt_habits(clone, intake.repository.local, pin)
    intake = intake._replace(suites=suites)
    intake.require_gates()
    # The branch has moved for these, so it is too late to edit or withdraw them.
    merging = [merge.member.id for merge in merges if not merge.recorded]
    for id in (id for id in pending if id in agreed and id not in merging):
        repo = f"{intake.name}.{id}"
        with lock.hold(lab, repo), signals.deferred():
            if id not in members:
                _admit(intake, id, pin)
            with holding(lab, repo) as state:
                if state.history.stop and intake.is_edited(id):
                    decide(state, GO_ON, "Its ticket was edited.")
                    state = state.again()
                decide(state, CONSENT, f"{how} ({pending[id]}).", **_terms(intake, id, state))
        signals.check()
    live = (id for id, member in members.items() if not (member.is_done or member.withdrawn))
    gone = [id for id in live if not (id in intake.tickets or id in merging or members[id].error)]
    for id in gone:
        withdraw(members[id])
    return gone


def withdraw(member: Member) -> None:
    with holding(member.state.lab, member.state.repo) as state:
        decide(state, WITHDRAW, "Its file has left the folder.")


def _make_clone(intake: Intake, clone: Path) -> str:
    pin = make_clone(intake.lab, intake.repository, clone)
    git = Git(clone)
    git("update-ref", "--no-deref", "HEAD", pin)
    # The source's own branch may be called `lab`, which would be in the way.
    for ref in git("for-each-ref", "--format=%(refname)", "refs/heads").splitlines():
        git("update-ref", "-d", ref)
    git("update-ref", f"refs/heads/{branch_of(intake.name)}", pin)
    return pin


def _admit(intake: Intake, id: str, pin: str) -> None:
    lab, repo = intake.lab, f"{intake.name}.{id}"
    admission = Admission(
        intake.source.stored(lab),
        pin,
        PLANS,
        intake.choice(id, "agent"),
        intake.choice(id, "model"),
        home_of(intake.name),
        _FIRST_TEXT,
        {"fleet": intake.name, "suites": intake.suites},
        intake.prefix,
    )
    admit(lab, Request(repo, None, admission), {_FIRST_TEXT: intake.tickets[id].text.encode()})


def _terms(intake: Intake, id: str, state: State) -> dict[str, Any]:
    ticket = intake.tickets[id]
    text = ticket.text.encode()
    folders = intake.lab.stored(intake.path), intake.lab.stored(_follow_ups(intake))
    issue = ticket.issue or ""
    terms = Terms(ticket.title, ticket.after, ticket.files, ticket.tests, *folders, issue)
    is_afresh = intake.is_edited(id) and state.history.attempts
    return {
        **(_afresh(state) if is_afresh else _repaired(state, intake.ceiling)),
        **({"ceiling": intake.ceiling} if intake.ceiling else {}),
        **({"publish": intake.publish} if intake.publish else {}),
        **chosen(intake.agent, intake.model),
        "brief": keep_text(state, text),
        "brief_sha256": sha256(text).hexdigest(),
        **terms._asdict(),
    }


def _afresh(state: State) -> dict[str, Any]:
    """New words need new tests, and get a whole ceiling of attempts."""
    graph, position = state.plans.graph, state.position
    opened = reopen(state.plans, state.history, position, None, None)
    cycle = opened["cycle"] if position.standing == Standing.PARKED else position.cycle
    return {
        "cycle": cycle,
        "opens": graph.first,
        "cycles": max(0, cycle - 1 - state.history.added_cycles),
    }


def _repaired(state: State, ceiling: int | None) -> dict[str, Any]:
    """More repairs open the next cycle of a ticket that had used them all."""
    position = state.position
    if (
        ceiling
        and position.cause == "ceiling"
        and position.cycle < ceiling + state.history.added_cycles
    ):
        cycle = position.cycle + 1
        return {"cycle": cycle, "opens": opening(state.plans.graph, state.history, cycle)}
    return {}


def keep_text(state: State, text: bytes) -> str:
    """The name of the run tree's copy. An earlier text is never written over."""
    name = publish_once(state.tree / _FIRST_TEXT, ".", text, state.tree / STAGING).name
    keep_spare(state.lab, state.repo, name)
    return name


def _follow_ups(intake: Intake) -> Path:
    """Beside the tickets, unless that would touch the user's working tree."""
    top = intake.repository.path
    theirs = top and intake.path.resolve().is_relative_to(top)
    if theirs or not intake.path.is_dir():
        return intake.lab.root / "follow-ups" / intake.name
    return intake.path / "follow-ups"
