"""What was spent, by phase and by model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lab.agents.kinds import kind_of
from lab.core.cost import Usage, total
from lab.core.record import Attempt


class Spend(NamedTuple):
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


def model_of(attempt: Attempt) -> str:
    if not kind_of(attempt.agent).has_model:
        return f"{attempt.agent} agent"  # it is handed lab.yaml's model, and calls none
    if attempt.model:
        return attempt.model
    if attempt.agent:
        return f"agent {attempt.agent}, no model named"
    return "commands" if attempt.by_command else "not recorded"


def spend_by(key: Callable[[Attempt], str], attempts: Sequence[Attempt]) -> list[Spend]:
    """The dearest first, then the unknown, then the free."""
    groups: dict[str, list[Usage]] = {}
    for attempt in attempts:
        groups.setdefault(key(attempt), []).append(attempt.usage)
    most = max((total(group).cost_usd or 0 for group in groups.values()), default=0)
    rows = []
    for name, group in groups.items():
        spent = total(group)
        unknown = sum(usage.cost_usd is None for usage in group)
        share = None if spent.cost_usd is None else spent.cost_usd / (most or 1)
        rows.append(Spend(name, spent.cost_text, share, len(group), unknown, spent.tokens))
    return sorted(rows, key=lambda row: (-(row.share or 0), row.share == 0))
