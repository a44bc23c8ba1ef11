"""What a person's `resume` opens."""

from typing import Any

from lab.core.history import History
from lab.core.planset import PlanSet
from lab.core.position import Position
from lab.formats import LabError, suggest


def reopen(
    plans: PlanSet, history: History, position: Position, cycles: int | None, back_to: str | None
) -> dict[str, Any]:
    """The keys of the decision. Where nothing has stopped, only `back_to` opens anything."""
    exhausted = position.cause in ("ceiling", "route")
    cycle, phase = position.cycle, position.awaiting if position.stopped else None
    last = history.attempts[-1].phase if history.attempts else None
    if position.cause == "route" and last in plans.graph.once:
        exhausted, phase = False, last  # a new cycle would skip the rest of what comes first
    elif position.cause == "route" and _is_unspent(plans, history, cycle):
        exhausted, phase = False, plans.graph.start
    elif exhausted:
        cycle, phase = cycle + 1, plans.graph.start
    if back_to is not None:
        phase = back_to
        if phase not in (*plans.graph.once, plans.graph.start, position.awaiting):
            cycle = _cycle_to_return_to(plans, history, phase)
        elif phase != position.awaiting:
            _require_reached(plans, history, position, phase)
    if more := cycles or int(exhausted):
        more += max(0, position.cycle - position.ceiling)  # it may have been lowered since
    return {"cycle": cycle, "opens": phase, "cycles": more}


def _is_unspent(plans: PlanSet, history: History, cycle: int) -> bool:
    """Whether a phase of `after_failures` has parked the cycle before its start."""
    ran = {attempt.phase for attempt in history.attempts if attempt.during == cycle}
    return plans.graph.start not in ran and not ran.isdisjoint(plans.graph.after_failures)


def _cycle_to_return_to(plans: PlanSet, history: History, phase: str) -> int:
    # Only to a phase that ran in the last cycle, so that going back can skip no check.
    cycle = history.attempts[-1].during if history.attempts else 1
    ran = [a.phase for a in history.attempts if a.during == cycle and a.phase in plans.plans]
    if phase not in ran:
        raise _not_earlier(plans, phase, ran)
    return cycle


def _require_reached(plans: PlanSet, history: History, position: Position, phase: str) -> None:
    """A tree kept by hand may have gaps, so to have got past a phase is as good as its record."""
    ran = [attempt.phase for attempt in history.attempts if attempt.phase in plans.plans]
    furthest = max(plans.rank[name] for name in (*ran, position.awaiting or plans.graph.first))
    if plans.rank[phase] > furthest:
        raise _not_earlier(plans, phase, ran)


def _not_earlier(plans: PlanSet, phase: str, ran: list[str]) -> LabError:
    if phase not in plans.plans:
        return LabError(f'-from: there is no phase "{phase}". {suggest(phase, plans.rank)}')
    earlier = ", ".join(dict.fromkeys((plans.graph.first, *ran)))
    return LabError(f"-from only goes back, and {phase} has not run yet. Use one of: {earlier}.")
