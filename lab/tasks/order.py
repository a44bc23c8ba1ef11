"""The `after` of each ticket that is written. It names only tickets, and closes no cycle.

A link depends on which items have a ticket, and not on which are done, so closing an item changes
no text. The links that a source states are made first. Those that it only implies, by its sequence
and its groups, give way to them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lab.forge.address import parse_address
from lab.formats import brief, listed
from lab.tasks.folder import TicketFile
from lab.tasks.item import Item, in_counting_order, slot_of, ticket_name


class Ordering:
    """`items`, `there` (the folder's tickets) and `writing` go by slots.

    The fleet's `merged` tickets need no file to be named, so deleting one changes no other.
    """

    def __init__(
        self,
        items: Mapping[str, Item],
        there: Mapping[str, TicketFile],
        writing: Sequence[str],
        origin: str,
        merged: Sequence[str] = (),
    ) -> None:
        self.items, self.there = items, there
        self.names = {id.lower(): id for id in merged}
        self.names |= {slot: ticket_name(items[slot].key) for slot in writing}
        self.names |= {slot: file.name for slot, file in there.items()}
        self.taken = {slot for slot in items if slot in there and there[slot].is_foreign(origin)}
        self.links = {slot: {need.lower() for need in file.after} for slot, file in there.items()}
        self.links |= {slot: set() for slot in writing}
        self.awaited = set[str]().union(*self.links.values())
        self.parts: dict[str, list[str]] = defaultdict(list)
        for slot, item in items.items():
            if item.parent:
                self.parts[slot_of(item.parent)].append(slot)
        self.unmet: dict[str, list[str]] = defaultdict(list)
        self.cycles: list[str] = []
        for slot in writing:
            for need in (*self._outlived(slot), *self._resolved(items[slot], slot)):
                if cycle := self._link(slot, need):
                    self._name_cycle(cycle)
        for slot in writing:
            for need in (*self._preceding(slot), *self._inherited(slot)):
                self._link(slot, need)

    def after(self, slot: str) -> list[str]:
        return sorted((self.names[need] for need in self.links[slot]), key=in_counting_order)

    @property
    def notes(self) -> Iterator[str]:
        for fact, slots in self.unmet.items():
            names = listed((self.names[slot] for slot in dict.fromkeys(slots)), 5)
            yield f"{fact}, so {names} will not wait for it."
        yield from dict.fromkeys(self.cycles)

    def _has_ticket(self, slot: str) -> bool:
        return slot in self.names and slot not in self.taken

    def _outlived(self, slot: str) -> Iterator[str]:
        """The links of its file to items that have closed, of which a source may say no more."""
        for need in map(str.lower, self.there[slot].after if slot in self.there else ()):
            if self._has_ticket(need) and not (need in self.items and self.items[need].is_open):
                yield need

    def _resolved(self, item: Item, waiting: str) -> Iterator[str]:
        """The tickets for what `item` needs. `waiting` is told of the rest."""
        address = parse_address(item.issue or "")
        for key in map(address.shortened, item.needs) if address else item.needs:
            need = key.lower() if key.lower() in self.names else slot_of(key)
            if self._has_ticket(need):
                yield need
            elif why := self._why_no_ticket(need, key):
                self.unmet[f"{brief(key, 80)} is {why}"].append(waiting)

    def _why_no_ticket(self, slot: str, key: str) -> str:
        """Empty if it is done."""
        if slot not in self.items:
            return "in another repository" if "#" in key[1:] else "not in the source"
        item = self.items[slot]
        if item.is_done:
            return ""
        return item.left_out or ("not imported" if slot in self.taken else "left out by -label")

    def _preceding(self, slot: str) -> Iterator[str]:
        """Its parts, and what it follows. One that has no ticket stands for its own."""
        pending, seen = [slot], {slot}
        while pending:
            current = pending.pop()
            earlier = (*map(slot_of, self.items[current].follows), *self.parts.get(current, ()))
            for need in earlier:
                if need in seen or need not in self.items:
                    continue
                seen.add(need)
                if self._has_ticket(need):
                    yield need
                    continue
                pending.append(need)
                if current == slot and (item := self.items[need]).is_open:
                    why = self._why_no_ticket(need, item.key)
                    self.unmet[f"{brief(item.key, 80)} is {why}"].append(slot)

    def _inherited(self, slot: str) -> Iterator[str]:
        """What its groups need, other than their own parts."""
        for group in self._groups(slot):
            for need in self._resolved(self.items[group], slot):
                if group not in self._groups(need):
                    yield need

    def _groups(self, slot: str) -> list[str]:
        groups: list[str] = []
        while slot in self.items and (parent := self.items[slot].parent):
            slot = slot_of(parent)
            if slot in groups or slot not in self.items:
                break
            groups.append(slot)
        return groups

    def _link(self, slot: str, need: str) -> list[str]:
        """Puts `slot` after `need`, or else gives the cycle that this would close."""
        # What nothing waits for is in no cycle, which spares a long list a search at every link.
        reached_from, pending = {need: slot}, [need] if slot in self.awaited else []
        while pending and slot not in reached_from:
            current = pending.pop()
            for earlier in sorted(self.links.get(current, set()) - reached_from.keys()):
                reached_from[earlier] = current
                pending.append(earlier)
        if slot not in reached_from:
            self.links[slot].add(need)
            self.awaited.add(need)
            return []
        cycle = [slot, reached_from[slot]]
        while cycle[-1] != slot:
            cycle.append(reached_from[cycle[-1]])
        return cycle[::-1]

    def _name_cycle(self, cycle: list[str]) -> None:
        names = [self.names[slot] for slot in cycle]
        self.cycles.append(
            f"A dependency cycle: {listed(names, 20, ' after ')}. So {names[0]} will not wait for "
            f"{names[1]}. To choose otherwise, remove one link in the source and import again."
        )
