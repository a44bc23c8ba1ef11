"""Making the records of a tree kept by hand ordinary, as they are read.

Such a record may lack its step, folder, artifact and wall. The plan set implies them, so nothing
above the ledger's reader has to allow for their absence.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from itertools import groupby

from lab.core.planset import PlanSet
from lab.core.record import Attempt
from lab.formats.duration import parse_duration


def ordinary(attempts: Iterable[Attempt], plans: PlanSet | None) -> list[Attempt]:
    """`attempts` by cycle and step, with what `plans` implies filled in."""
    ordered = sorted(attempts, key=lambda attempt: (attempt.during, attempt.step or 0))
    if plans:
        ordered = [a if a.by_lab else _filled_in(a, plans) for a in ordered]
    steps = {(a.during, a.step) for a in ordered if a.step is not None}
    if len(steps) == len(ordered):
        return ordered
    interleaved = []
    for _, cycle in groupby(ordered, lambda attempt: attempt.during):
        interleaved += _in_order(list(cycle), plans.rank if plans else {})
    return interleaved


def _filled_in(written: Attempt, plans: PlanSet) -> Attempt:
    attempt = copy(written)
    attempt.folder = attempt.folder or plans.folder(attempt.cycle, attempt.phase, attempt.number)
    with suppress(ValueError):
        attempt.wall = attempt.wall or parse_duration(str(attempt.data.get("wall"))[:40])
    plan = plans.plans.get(attempt.phase)
    attempt.by_command = attempt.by_command or bool(plan and plan.run)
    implied = f"{attempt.folder}/{plan.writes}" if plan else ""
    attempt.artifact = (attempt.artifact or implied) if attempt.verdict else ""
    return attempt


def _in_order(cycle: list[Attempt], rank: Mapping[str, int]) -> list[Attempt]:
    """Records without a step take the places that the others leave free, in the graph's order."""

    def by_graph(attempt: Attempt) -> tuple[int, int, str]:
        return rank.get(attempt.phase, -1), attempt.number, attempt.file

    loose = sorted((a for a in cycle if a.step is None), key=by_graph, reverse=True)
    stepped = sorted((a for a in cycle if a.step is not None), key=lambda a: (a.step, by_graph(a)))
    ordered: list[Attempt] = []
    for attempt in stepped:
        counted_them = attempt.prev is not None
        while (
            loose
            and len(ordered) + 1 < (attempt.step or 0)
            and (counted_them or by_graph(loose[-1]) < by_graph(attempt))
        ):
            ordered.append(loose.pop())
        ordered.append(attempt)
    return ordered + loose[::-1]
