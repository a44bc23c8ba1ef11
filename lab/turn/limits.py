"""The `-budget` and `-for` of a fleet or a study. Each ledger has them, so they outlive a kill."""

import math
import time
from collections.abc import Collection, Iterable

from lab.core.cost import dollars
from lab.core.position import Standing
from lab.core.record import LIMITS
from lab.store.state import State
from lab.turn.allowance import Allowance
from lab.turn.steering import recorded


def allowance_of(states: Collection[State], budget: float | None, seconds: float) -> Allowance:
    """From the flags and the ledgers. An infinite `budget` lifts the one that is remembered.

    While work of its night is left, a deadline holds until it passes or gets another length.
    """
    now, live = time.time(), [state for state in states if state.history.is_consented]
    if budget is None:  # if a kill left the ledgers at odds, the least holds
        budgets = (_limits_of(state).budget for state in live)
        budget = min((amount for amount in budgets if amount is not None), default=None)
    timed = map(_limits_of, filter(_is_unfinished, live))
    kept = (each for each in timed if each.deadline > now and seconds in (0, each.seconds))
    found = min(kept, key=lambda each: each.deadline, default=Allowance(None, seconds, now))
    return found._replace(budget=None if budget == math.inf else budget)


def _limits_of(state: State) -> Allowance:
    last = state.history.decided(LIMITS)
    if last is None:
        return Allowance()
    return Allowance(last.budget_usd, last.for_seconds or 0, last.since or 0)


def _is_unfinished(state: State) -> bool:
    return state.position.standing != Standing.FINISHED


def record_limits(states: Iterable[State], allowance: Allowance) -> bool:
    """Says whether any ledger lacked them."""
    budget, seconds, since = allowance[:3]

    def lacks(state: State) -> bool:
        had = _limits_of(state)
        is_timed = seconds and _is_unfinished(state)
        return had.budget != budget or bool(is_timed and had.deadline != allowance.deadline)

    behind = [state for state in states if state.history.is_consented and lacks(state)]
    why = "no budget" if budget is None else f"a budget of {dollars(budget)}"
    why += f", and no launch after {allowance.deadline_text}." if seconds else "."
    for state in behind:
        recorded(state, LIMITS, why, **allowance.terms, since=since if seconds else None)
    return bool(behind)
