"""A repository's records in order: by cycle, then step, never by the clock."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lab.core import by_hand
from lab.core.planset import PlanSet
from lab.core.record import (
    CONSENT,
    FORMAT,
    GO_ON,
    RESUME,
    STOP,
    WITHDRAW,
    Attempt,
    Decision,
    Record,
    sealed,
)
from lab.formats import LabError


class History(NamedTuple):
    """A ledger as it was read. `events` are the attempts and the decisions together."""

    events: tuple[Attempt | Decision, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    decisions: tuple[Decision, ...] = ()

    def ran(self, phase: str, cycle: int) -> bool:
        return any((a.cycle, a.phase) == (cycle, phase) for a in self.attempts)

    def then(self, record: Attempt | Decision) -> "History":
        if isinstance(record, Attempt):
            return History((*self.events, record), (*self.attempts, record), self.decisions)
        return History((*self.events, record), self.attempts, (*self.decisions, record))

    def chained(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """`fields` as the next record."""
        last = self.events[-1] if self.events else None
        link = {"prev": last and last.file, "prev_sha256": last and last.sha256}
        return sealed({"format": FORMAT, **fields, **link})

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def has_begun(self) -> bool:
        return any(attempt.verdict for attempt in self.attempts)

    def decided(self, *kinds: str) -> Decision | None:
        """The latest decision of any of those kinds."""
        return next((d for d in reversed(self.decisions) if d.kind in kinds), None)

    @property
    def stop(self) -> Decision | None:
        """The last `stop`, unless it has been lifted."""
        last = self.decided(STOP, RESUME, GO_ON)
        return last if last and last.kind == STOP else None

    @property
    def withdrawal(self) -> Decision | None:
        last = self.decided(WITHDRAW, CONSENT)
        return last if last and last.kind == WITHDRAW else None

    @property
    def is_consented(self) -> bool:
        last = self.decided(WITHDRAW, CONSENT)
        return bool(last and last.kind == CONSENT)

    def ceiling_for(self, graphs: int) -> int:
        """The one that a person has put in the place of the graph's, if any."""
        return next((d.ceiling for d in reversed(self.decisions) if d.ceiling), graphs)

    @property
    def added_cycles(self) -> int:
        return sum(decision.cycles for decision in self.decisions)

    @property
    def anchor(self) -> str | None:
        return next((a.anchor for a in reversed(self.attempts) if a.anchor), None)


def arrange(
    attempts: Iterable[Attempt], decisions: Iterable[Decision], plans: PlanSet | None
) -> History:
    """Raises if a record is there twice, or if one that another names is gone."""
    ordered = tuple(by_hand.ordinary(attempts, plans))
    decided = tuple(sorted(decisions, key=lambda d: (d.number, d.file)))
    _require_whole(ordered, decided)
    if not decided:
        return History(ordered, ordered, decided)
    place = {attempt.file: at for at, attempt in enumerate(ordered)}
    keyed: list[tuple[int, int, Attempt | Decision]] = [(at, 0, a) for at, a in enumerate(ordered)]
    keyed += [(place.get(d.after or "", -1), d.number, d) for d in decided]
    return History(tuple(row[2] for row in sorted(keyed, key=lambda r: r[:2])), ordered, decided)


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
        named = record.prev
        if named in files and isinstance(record, Decision):
            named = record.after
        if named not in files:
            raise LabError(
                f"{named}: this record is gone, though {record.file} follows it. "
                "Restore it from a copy."
            )
        # A hash with no name beside it, in a tree kept by hand.
        expected = None if named or record.prev else record.prev_sha256
        if expected and all(other.sha256 != expected for other in records):
            raise LabError(
                f"{record.file}: its hash names a record that is gone. Restore that one."
            )


def broken_links(history: History) -> dict[str, str]:
    """Each record that is not as the next one's hash says, with that next one."""
    by_file = {record.file: record for record in history.events}
    broken = {}
    for record in history.events:
        before = by_file.get(record.prev or "")
        if before and record.prev_sha256 not in (None, before.sha256):
            broken[before.file] = record.file
    return broken
