"""Tokens and money. A cost that is not known is None, never 0."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from attrs import evolve, frozen


class Price(NamedTuple):
    """Dollars per million tokens."""

    input: float
    output: float
    cached_input: float


@frozen
class Usage:
    """`input_tokens` includes `cached_tokens`. `partial` means that the cost is a lower bound."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    partial: bool = False

    @property
    def has_tokens(self) -> bool:
        return bool(self.input_tokens or self.output_tokens)

    def priced(self, price: Price | None) -> "Usage":
        """With a cost worked out from the tokens, if none was reported."""
        if self.cost_usd is not None or price is None or not self.has_tokens:
            return self
        cached = min(self.cached_tokens or 0, self.input_tokens or 0)
        millionths = (
            ((self.input_tokens or 0) - cached) * price.input
            + cached * price.cached_input
            + (self.output_tokens or 0) * price.output
        )
        return evolve(self, cost_usd=round(millionths / 1e6, 9))

    def as_data(self) -> dict[str, Any]:
        """The keys of a record, and of a line in LAB_USAGE."""
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cached_tokens": self.cached_tokens,
            "cost_usd": self.cost_usd,
            "cost_partial": self.partial,
        }


def quantity(value: object) -> float | None:
    """`value` if it can be spend. A negative or infinite one would undo a budget."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    return value if (type(value) is float or type(value) is int) and 0 <= value < 1e15 else None


def usage_of(data: Mapping[str, Any]) -> Usage:
    counts = (quantity(data.get(key)) for key in ("input_tokens", "output_tokens", "cached_tokens"))
    read, written, cached = (None if count is None else int(count) for count in counts)
    partial = data.get("cost_partial") is True
    return Usage(quantity(data.get("cost_usd")), read, written, cached, partial)


def total(usages: Iterable[Usage]) -> Usage:
    parts = list(usages)

    def tokens(counts: Iterable[int | None]) -> int | None:
        known = [count for count in counts if count is not None]
        return sum(known) if known else None

    costs = [part.cost_usd for part in parts if part.cost_usd is not None]
    partial = len(costs) < len(parts) or any(part.partial for part in parts)
    cost = round(sum(costs), 9) if costs and (any(costs) or not partial) else None
    return Usage(
        cost,
        tokens(part.input_tokens for part in parts),
        tokens(part.output_tokens for part in parts),
        tokens(part.cached_tokens for part in parts),
        partial and cost is not None,
    )


def reported(rows: Iterable[Mapping[str, Any]], price: Price | None) -> list[Usage]:
    """The spend in the lines of LAB_USAGE."""
    keys = {"cost_usd", "input_tokens", "output_tokens"}
    return [usage_of(row).priced(price) for row in rows if not keys.isdisjoint(row)]


def format_cost(cost: float | None, partial: bool = False) -> str:
    if cost is None:
        return "unknown"
    return (f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}") + ("+" if partial else "")
