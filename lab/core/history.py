"""A repository's records in order: by cycle, then step, never by the clock."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from lab.core.cost import Price, Usage
from lab.core.record import FORMAT, Attempt, Decision, Record, sealed
from lab.formats.errors import LabError


class History(NamedTuple):
    events: tuple[Attempt | Decision, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    decisions: tuple[Decision, ...] = ()

    def then(self, record: Attempt | Decision) -> "History":
        if isinstance(record, Attempt):
            return History((*self.events, record), (*self.attempts, record), self.decisions)
        return History((*self.events, record), self.attempts, (*self.decisions, record))

    def chained(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """`fields` as the next record."""
        last = self.events[-1] if self.events else None
        link = {"prev": last and last.file, "prev_sha256": last and last.sha256}
        return sealed({"format": FORMAT, **fields, **link})

    def remembered(self, key: str) -> str | None:
        """The agent or model that a person last chose."""
        return next(filter(None, (d.text(key) for d in reversed(self.decisions))), None)

    def carried(self, key: str) -> str | None:
        """The last anchor or commit that was recorded."""
        return next(filter(None, (a.text(key) for a in reversed(self.attempts))), None)

    def spent(self, prices: Mapping[str, Price]) -> Usage:
        """The cost of all attempts. Tokens that had no price when recorded get today's."""
        cost, partial = 0.0, False
        for attempt in self.attempts:
            part = attempt.cost
            if part is None and prices:
                part = attempt.usage.priced(prices.get(attempt.text("model") or "default")).cost_usd
            cost += part or 0
            partial = partial or part is None or attempt.data.get("cost_partial") is True
        return Usage() if partial and not cost else Usage(round(cost, 9), partial=partial)


def arrange(
    attempts: Iterable[Attempt], decisions: Iterable[Decision], rank: Mapping[str, int]
) -> History:
    """Raises if a record is there twice, or if one that another names is gone."""
    ordered = tuple(sorted(attempts, key=lambda a: (a.during, a.step or 0)))
    if len({(a.during, a.step) for a in ordered if a.step is not None}) < len(ordered):
        by_cycle = groupby(ordered, lambda a: a.during)
        ordered = tuple(a for _, cycle in by_cycle for a in _in_order(list(cycle), rank))
    decided = tuple(sorted(decisions, key=lambda d: (d.number, d.file)))
    _require_whole(ordered, decided)
    if not decided:
        return History(ordered, ordered, decided)
    place = {attempt.file: at for at, attempt in enumerate(ordered)}
    keyed: list[tuple[int, int, Attempt | Decision]] = [(at, 0, a) for at, a in enumerate(ordered)]
    keyed += [(place.get(d.after or "", -1), d.number, d) for d in decided]
    return History(tuple(row[2] for row in sorted(keyed, key=lambda r: r[:2])), ordered, decided)


def _in_order(cycle: list[Attempt], rank: Mapping[str, int]) -> list[Attempt]:
    """Records without a step take the places that the others leave free, in the graph's order."""

    def by_graph(attempt: Attempt) -> tuple[int, int, str]:
        return rank.get(attempt.phase, -1), attempt.number, attempt.file

    loose = sorted((a for a in cycle if a.step is None), key=by_graph, reverse=True)
    stepped = sorted((a for a in cycle if a.step is not None), key=lambda a: (a.step, by_graph(a)))
    ordered: list[Attempt] = []
    for attempt in stepped:
        counted_them = attempt.text("prev") is not None
        while (
            loose
            and len(ordered) + 1 < (attempt.step or 0)
            and (counted_them or by_graph(loose[-1]) < by_graph(attempt))
        ):
            ordered.append(loose.pop())
        ordered.append(attempt)
    return ordered + loose[::-1]


def _require_whole(attempts: tuple[Attempt, ...], decisions: tuple[Decision, ...]) -> None:
    launches: dict[tuple[int, str, int], Attempt] = {}
    for attempt in attempts:
        twin = launches.setdefault((attempt.cycle, attempt.phase, attempt.number), attempt)
        if twin is not attempt:
            raise LabError(
                f"{attempt.file}: it records the same try as {twin.file}. Remove the copy."
            )
    records: tuple[Record, ...] = (*attempts, *decisions)
    files = {None, *(record.file for record in records)}
    for record in records:
        named = record.text("prev")
        if named in files and isinstance(record, Decision):
            named = record.after
        if named not in files:
            raise LabError(
                f"{named}: this record is gone, though {record.file} follows it. "
                "Restore it from a copy."
            )
        # A hash with no name beside it, in a tree kept by hand.
        expected = None if named or record.text("prev") else record.text("prev_sha256")
        if expected and all(other.sha256 != expected for other in records):
            raise LabError(
                f"{record.file}: its hash names a record that is gone. Restore that one."
            )


def broken_links(history: History) -> Iterator[str]:
    """Each record that is not as the next one's hash says."""
    by_file = {record.file: record for record in history.events}
    for record in history.events:
        expected, before = record.text("prev_sha256"), by_file.get(record.text("prev") or "")
        if expected and before and before.sha256 != expected:
            yield f"{before.file}: changed since it was written: its hash in {record.file} differs."
