"""What may run when: the waves, what holds a ticket back, and whose turn is next."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from lab.fleet.member import Member, fleets_of, is_ticket
from lab.fleet.scope import overlap
from lab.formats.codes import Exit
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
    if unmerged := [id for id in member.terms.needs if id not in fleet or not fleet[id].merged]:
        return f"{', '.join(unmerged)} must be merged first"
    for other in fleet.values():
        # Both are under way only after a `resume`. Then the first by name goes on.
        is_ahead = other.under_way and (not member.under_way or other.id < member.id)
        can_go = all(id in fleet and fleet[id].merged for id in other.terms.needs)
        in_the_way = other.state.repo in active or (is_ahead and can_go)
        if other.id != member.id and in_the_way and overlap(member.terms.files, other.terms.files):
            return f"its files overlap those of {other.id}, which goes first"
    return None


def startable(
    states: Iterable[State], running: Collection[str], aside: Collection[str]
) -> Iterator[str]:
    """The repositories that may take a turn, those furthest along first.

    The caller adds each that it starts to `running` before it asks for the next.
    """
    ordered = sorted(states, key=lambda state: -len(state.history.attempts))
    fleets = fleets_of(ordered)
    for state in ordered:
        owed = state.position.standing == Exit.READY or state.inflight
        if not owed or state.repo in running or state.repo in aside:
            continue
        if not is_ticket(state) or _may_turn(Member(state), fleets[Member(state).fleet], running):
            yield state.repo


def _may_turn(member: Member, fleet: Mapping[str, Member], running: Collection[str]) -> bool:
    def merges(ticket: Member) -> bool:
        return ticket.state.position.awaiting == "merge"

    merging = sum(merges(other) and other.state.repo in running for other in fleet.values())
    return not ((merges(member) and merging >= _MERGES_AT_ONCE) or held_by(member, fleet, running))
