"""Moving a fleet onto another commit of its source.

Theory of operation

The branch starts again from the new pin. Each merged ticket that the pin lacks is opened at
`merge`, which makes its change on the new tip and judges the result as it would any other.

An update is one decision in every ticket's ledger, and then the move of the branch. Each decision
holds the whole plan, so after a kill any one of them is enough to finish it.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from lab.fleet.branch import Branch, branch_for
from lab.fleet.drift import SourceDrift
from lab.fleet.member import UPDATE, Member
from lab.gates.project import suites_at
from lab.git.checkout import checkout_of
from lab.git.clone import bring
from lab.git.edits import keep_reachable
from lab.git.merge import carry
from lab.git.revision import Revision
from lab.process import signals
from lab.store import lock
from lab.turn.decisions import decide, holding
from lab.turn.setup import release

_PLAN = ("pin", "tip", "back", "suites")
# From any later phase on, verdicts stand on the commit as it is. `merge` moves those tickets.
_MOVABLE = (None, "specify", "freeze", "diagnose", "implement", "verify")


def update(fleet: Mapping[str, Member], drift: SourceDrift) -> None:
    """Hold the fleet's lock."""
    first = next(iter(fleet.values()))
    branch = branch_for(first)
    bring(first.state.lab, drift.source, branch.clone, drift.head)
    waiting = sorted((m for m in fleet.values() if m.place is not None), key=lambda m: m.place or 0)
    back = list(dict.fromkeys((*drift.outside, *(member.id for member in waiting))))
    # A fleet that began without a default suite is not given one halfway.
    head = Revision(branch.git, drift.head)
    suites = {} if first.is_from_first_release else suites_at(head, first.prefix)
    _carry_out(fleet, {"pin": drift.head, "tip": drift.tip, "back": back, "suites": suites})


def finish_update(fleet: Mapping[str, Member]) -> bool:
    """Finish one that was cut short, and say whether there was one. Hold the fleet's lock."""
    if begun := branch_for(next(iter(fleet.values()))).cut_short(fleet):
        _carry_out(fleet, {key: begun.data.get(key) for key in _PLAN})
    return bool(begun)


def _carry_out(seen: Mapping[str, Member], plan: dict[str, Any]) -> None:
    first = next(iter(seen.values()))
    lab, branch = first.state.lab, branch_for(first)
    with ExitStack() as held, signals.deferred():
        fleet = {
            id: Member(held.enter_context(holding(lab, m.state.repo))) for id, m in seen.items()
        }
        held.enter_context(branch.merging())
        if branch.tip() != plan["tip"]:  # a ticket that was turned by hand has just merged
            raise lock.busy(first.fleet)
        for member in (member for member in fleet.values() if member.pin != plan["pin"]):
            own = _own_part(member, fleet, plan["pin"], plan["back"])
            if own:
                release(checkout_of(member.state))
            why = f"from {member.pin[:12]} to {plan['pin'][:12]}."
            decide(member.state, UPDATE, why, **plan, **own)
        branch.advance(plan["tip"], plan["pin"])
    signals.check()


def _own_part(
    member: Member, fleet: Mapping[str, Member], pin: str, back: list[str]
) -> dict[str, Any]:
    state, branch = member.state, branch_for(member)
    position = state.position
    if member.merged:
        return {"cycle": position.cycle, "opens": "merge"} if member.id in back else {}
    if not member.last("begin") or position.awaiting not in _MOVABLE:
        return {}
    base = branch.base_of(member)
    has_nothing = state.commit == base and not branch.frozen_of(member)
    if has_nothing and member.is_sound:  # so the new base is judged first
        return {"cycle": position.cycle, "opens": state.plans.graph.first}
    under = {other.id for other in branch.merged_in(fleet, base)}
    moved = _with_merges(branch, pin, [fleet[id] for id in back if id in under])
    return _carried(member, branch, base, moved) if moved else {}


def _with_merges(branch: Branch, base: str, members: list[Member]) -> str | None:
    """`base` with their work, which a ticket may build on. None if some of it conflicts."""
    for member in members:
        merge = str(member.merges[-1].commit)
        tree, conflicts = carry(branch.git, f"{merge}^", merge, base)
        if conflicts:
            return None
        base = branch.commit(tree, f"{member.state.repo}: carry to a new base", base, f"{merge}^2")
    return base


def _carried(member: Member, branch: Branch, base: str, onto: str) -> dict[str, Any]:
    """Its tests and its work so far, on a new base. Nothing if they conflict with it."""
    repo, frozen = member.state.repo, branch.frozen_of(member)
    moved = [onto]
    for commit in filter(None, (frozen, member.state.commit)):
        tree, conflicts = carry(branch.git, base, commit, onto)
        if conflicts:
            return {}
        moved.append(branch.commit(tree, f"{repo}: carry to a new base", moved[-1]))
    keep_reachable(branch.clone, repo, f"update-{moved[-1]}", moved[-1])
    facts = member.moved_facts(base, onto) | ({"frozen": moved[1]} if frozen else {})
    return {"next_commit": moved[-1], "facts": facts}
