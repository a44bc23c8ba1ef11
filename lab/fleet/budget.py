"""A fleet's `-budget`. It is a record in each ticket's ledger, so that it outlives the command."""

import math
from collections.abc import Iterable, Mapping

from lab.core.cost import dollars, price_of, unenforceable
from lab.core.record import BUDGET
from lab.fleet.intake import Intake
from lab.fleet.member import Member
from lab.formats import LabError
from lab.turn.allowance import FLAG
from lab.turn.steering import catch_up, send


def budget_of(members: Iterable[Member], asked: float | None) -> float | None:
    """`asked` is infinite for none. If a kill left the ledgers at odds, the least holds."""
    if asked is None:
        asked = min((_recorded(m) for m in members if m.consented), default=math.inf)
    return None if asked == math.inf else asked


def _recorded(member: Member) -> float:
    last = member.decided(BUDGET)
    return last.budget_usd if last and last.budget_usd is not None else math.inf


def record_budget(members: Mapping[str, Member], budget: float | None) -> bool:
    """Says whether any ledger lacked it."""
    amount = math.inf if budget is None else budget
    behind = [m for m in members.values() if m.consented and not m.error and _recorded(m) != amount]
    why = "none." if budget is None else f"{dollars(budget)}."
    for member in behind:
        send(member.state.lab, member.state.repo, BUDGET, why, budget_usd=budget)
        catch_up(member.state.lab, member.state.repo)
    return bool(behind)


def require_prices(intake: Intake) -> None:
    """Before anything is spent, where an agent is known to report no cost."""
    for cast in intake.casts().values():
        for agent, ladder in cast:
            for model in ladder:
                if not (agent.kind.reports_cost or price_of(intake.settings.prices, model)):
                    fact = f"{agent.name} reports tokens and no cost"
                    raise LabError(unenforceable(fact, model, FLAG))
