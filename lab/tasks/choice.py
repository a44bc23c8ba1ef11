"""Which of a source's items get a ticket."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lab.formats import brief, folded, listed, suggest
from lab.tasks.item import Item, in_counting_order, slot_of


def by_slot(items: Sequence[Item]) -> tuple[dict[str, Item], list[str]]:
    """In counting order, with notes. Of those that share a key, the first open one counts."""
    kept, notes = dict[str, Item](), []
    for item in sorted(items, key=lambda item: not item.is_open):
        first = kept.setdefault(slot_of(item.key), item)
        if item.is_open and item != first:
            notes.append(
                f'Two open items have the id {brief(item.key, 60)}, so "{brief(item.title, 60)}" '
                "is left out. Give it another id."
            )
    return {slot: kept[slot] for slot in sorted(kept, key=in_counting_order)}, notes


def choose(items: Mapping[str, Item], labels: Sequence[str]) -> list[str]:
    """The slots of the open items that have all of `labels`."""
    return [slot for slot, item in items.items() if item.is_open and has_labels(item, labels)]


def has_labels(item: Item, labels: Sequence[str]) -> bool:
    return set(map(folded, labels)) <= set(map(folded, item.labels))


def why_none(items: Mapping[str, Item], labels: Sequence[str]) -> str:
    known = sorted({label for item in items.values() for label in item.labels})
    for label in labels:
        if folded(label) not in map(folded, known):
            return f'No item has the label "{label}". {suggest(label, known)}'
    if labels:
        return "No open item has " + " and ".join(f'the label "{name}"' for name in labels) + "."
    return "There is no open item."


def set_aside(items: Mapping[str, Item]) -> Iterator[str]:
    reasons = defaultdict(list)
    for item in items.values():
        if item.left_out and not item.is_done:
            reasons[item.left_out].append(brief(item.key, 60))
    for reason, keys in reasons.items():
        yield f"Left out as {reason}: {listed(keys, 5)}."
