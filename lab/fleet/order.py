"""What may run when: the waves, what holds a ticket back, and whose turn is next."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from lab.core.position import Standing
from lab.fleet.member import Member, fleets_of
from lab.fleet.scope import overlap
from lab.store.state import State

# One merges while the next gets ready. More would only use up their walls at the lock.
_MERGES_AT_ONCE = 2


def waves(needs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """Each id in the first wave after all that it needs. Those behind a cycle are in none."""
    sorter = TopologicalSorter({id: needs.keys() & set(after) for id, after in needs.items()})
    with suppress(CycleError):
        sorter.prepare()
    found = []
    while wave := sorted(sorter.get_ready()):
        found.append(wave)
        sorter.done(*wave)
    return found


def held_by(
    member: Member, fleet: Mapping[str, Member], active: Collection[str] = ()
) -> str | None:
    """Why it may not begin or go on. `active` are the repositories that have a turn just now."""
    if not member.consented:
        return "nobody has consented to it"
    if unmerged := _unmerged_needs(member, fleet):
        return f"{', '.join(unmerged)} must be merged first"
    rank = _rank(member)
    for other in (other for other in fleet.values() if other.id != member.id):
        is_active = other.state.repo in active
        is_ahead = other.under_way and _rank(other) < rank and not _unmerged_needs(other, fleet)
        if (is_active or is_ahead) and overlap(member.terms.files, other.terms.files):
            return f"its files overlap those of {other.id}, which goes first"
        if is_ahead and other.place is not None and _awaits(member, "begin", "merge"):
            return f"{other.id} goes back on the branch first"
        # Or the tip would move under a ticket that is redoing its work, again and again.
        has_the_tip = (is_ahead and other.is_redoing) or (is_active and _awaits(other, "merge"))
        if has_the_tip and _awaits(member, "merge") and _may_conflict(member, other):
            return f"{other.id} changes some of the same files, and merges first"
    return None


def _rank(member: Member) -> tuple[bool, float, bool, str]:
    """One order for every reason to wait, so that no two tickets wait for each other."""
    place = math.inf if member.place is None else member.place
    return not member.under_way, place, not member.is_redoing, member.id


def _unmerged_needs(member: Member, fleet: Mapping[str, Member]) -> list[str]:
    return [id for id in member.terms.needs if id not in fleet or not _is_settled(fleet[id])]


def _is_settled(need: Member) -> bool:
    """A person who withdraws a ticket that an update sent back has done its work in their way."""
    return need.merged or bool(need.withdrawn and need.merges)


def _may_conflict(one: Member, other: Member) -> bool:
    ours, theirs = one.changed, other.changed
    return ours is None or theirs is None or not ours.isdisjoint(theirs)


def startable(
    free: list[State], states: Collection[State], running: Collection[str]
) -> Iterator[State]:
    """The driver's schedule: those of `free` that may take a turn, the furthest along first.

    The driver adds each that it starts to `running` before it asks for the next.
    """
    fleets = fleets_of(states)
    members = {m.state.repo: m for fleet in fleets.values() for m in fleet.values()}
    # `begin` judges the base, and keeps the result. Until there is one, tickets begin one by one.
    begun = {member.fleet for member in members.values() if member.last("begin")}
    beginning = {m.fleet for repo, m in members.items() if repo in running and _awaits(m, "begin")}
    for state in sorted(free, key=lambda state: -len(state.history.attempts)):
        if not (state.position.standing == Standing.READY or state.inflight):
            continue
        is_by_consent = state.admission.advisory or state.admission.study
        if is_by_consent and not state.history.is_consented:
            continue  # a kill came before its consent, or it was withdrawn
        if member := members.get(state.repo):
            is_first = _awaits(member, "begin") and member.fleet not in begun
            if is_first and member.fleet in beginning:
                continue
            if not _may_turn(member, fleets[member.fleet], running):
                continue
            if is_first:
                beginning.add(member.fleet)
        yield state


def _awaits(member: Member, *phases: str) -> bool:
    return member.state.position.awaiting in phases


def _may_turn(member: Member, fleet: Mapping[str, Member], running: Collection[str]) -> bool:
    if _awaits(member, "merge"):
        merging = sum(_awaits(m, "merge") and m.state.repo in running for m in fleet.values())
        if merging >= _MERGES_AT_ONCE:
            return False
    return not held_by(member, fleet, running)
