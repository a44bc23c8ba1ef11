"""A fleet's `-budget` and `-for`. Each ticket's ledger has them, so that they outlive a kill."""

import math
import time
from collections.abc import Collection, Mapping

from lab.core.cost import dollars, price_of, unenforceable
from lab.core.record import LIMITS
from lab.fleet.intake import Intake
from lab.fleet.member import Member
from lab.formats import LabError
from lab.turn.allowance import FLAG, Allowance
from lab.turn.steering import recorded


def allowance_of(members: Collection[Member], budget: float | None, seconds: float) -> Allowance:
    """From the flags and the ledgers. An infinite `budget` lifts the one that is remembered.

    While work of its night is left, a deadline holds until it passes or gets another length.
    """
    now, live = time.time(), [member for member in members if member.consented]
    if budget is None:  # if a kill left the ledgers at odds, the least holds
        budgets = (_limits_of(member).budget for member in live)
        budget = min((amount for amount in budgets if amount is not None), default=None)
    timed = (_limits_of(member) for member in live if not member.merged)
    kept = (each for each in timed if each.deadline > now and seconds in (0, each.seconds))
    found = min(kept, key=lambda each: each.deadline, default=Allowance(None, seconds, now))
    return found._replace(budget=None if budget == math.inf else budget)


def _limits_of(member: Member) -> Allowance:
    last = member.state.history.decided(LIMITS)
    if last is None:
        return Allowance()
    return Allowance(last.budget_usd, last.for_seconds or 0, last.since or 0)


def record_limits(members: Mapping[str, Member], allowance: Allowance) -> bool:
    """Says whether any ledger lacked them."""
    budget, seconds, since = allowance[:3]

    def lacks(member: Member) -> bool:
        had = _limits_of(member)
        is_timed = seconds and not member.merged
        return had.budget != budget or bool(is_timed and had.deadline != allowance.deadline)

    behind = [m for m in members.values() if m.consented and not m.error and lacks(m)]
    why = "no budget" if budget is None else f"a budget of {dollars(budget)}"
    why += f", and no launch after {allowance.deadline_text}." if seconds else "."
    for member in behind:
        recorded(member.state, LIMITS, why, **allowance.terms, since=since if seconds else None)
    return bool(behind)


def require_prices(intake: Intake) -> None:
    """Before anything is spent, where an agent is known to report no cost."""
    for cast in intake.casts().values():
        for agent, ladder in cast:
            for model in ladder:
                if not (agent.kind.reports_cost or price_of(intake.settings.prices, model)):
                    fact = f"{agent.name} reports tokens and no cost"
                    raise LabError(unenforceable(fact, model, FLAG))
