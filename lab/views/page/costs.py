"""What was spent, by phase and by model."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import frozen

from lab.core.cost import Price, Usage, format_cost, total
from lab.core.history import History
from lab.core.record import Attempt
from lab.store.settings import OFFLINE


@frozen
class Spend:
    """`share` is of the dearest row. `unknown` counts the attempts that reported no cost."""

    name: str
    cost: str
    share: float | None
    attempts: int
    unknown: int
    tokens: int

    @property
    def free(self) -> bool:
        return self.share == 0 and not self.tokens


def spent_on(attempts: Iterable[Attempt], prices: Mapping[str, Price]) -> Usage:
    return History(attempts=tuple(attempts)).spent(prices)


def cost_text(usage: Usage) -> str:
    return format_cost(usage.cost_usd, usage.partial)


def model_of(attempt: Attempt) -> str:
    if attempt.text("agent") == OFFLINE:
        return "offline agent"  # it is handed lab.yaml's model, and calls none
    if model := attempt.text("model"):
        return model
    if agent := attempt.text("agent"):
        return f"agent {agent}, no model named"
    return "commands" if attempt.data.get("run") else "not recorded"


def spend_by(
    key: Callable[[Attempt], str], attempts: Sequence[Attempt], prices: Mapping[str, Price]
) -> list[Spend]:
    """The dearest first, then the unknown, then the free."""
    groups: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        groups.setdefault(key(attempt), []).append(attempt)
    spent = {name: spent_on(group, prices) for name, group in groups.items()}
    most = max((usage.cost_usd or 0 for usage in spent.values()), default=0)
    rows = []
    for name in sorted(spent, key=lambda n: (-(spent[n].cost_usd or 0), spent[n].cost_usd == 0)):
        group, cost = groups[name], spent[name].cost_usd
        used = total(attempt.usage for attempt in group)
        unknown = sum(spent_on([attempt], prices).cost_usd is None for attempt in group)
        share = None if cost is None else cost / (most or 1)
        tokens = (used.input_tokens or 0) + (used.output_tokens or 0)
        rows.append(Spend(name, cost_text(spent[name]), share, len(group), unknown, tokens))
    return rows
