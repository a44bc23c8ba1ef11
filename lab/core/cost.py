"""Tokens, prices and money. A cost that is not known is None, never 0."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

BUDGET_KEY = "lab.yaml: budget_usd"
_DEFAULT = "default"
# What Anthropic charges for a write to its usual cache, as a multiple of plain input.
_CACHE_WRITE = 1.25


class Price(NamedTuple):
    """Dollars per million tokens."""

    input: float
    output: float
    cached_input: float
    cache_write: float | None = None


Prices = Mapping[str, Price]


class Usage(NamedTuple):
    """What was spent. A `partial` cost is a minimum.

    `input_tokens` includes those that were read from the cache, and those that were written to it.
    """

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    partial: bool = False
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    @property
    def unpriced(self) -> bool:
        return self.cost_usd is None and self.tokens > 0

    @property
    def cost_text(self) -> str:
        return dollars(self.cost_usd) + ("+" if self.partial and self.cost_usd is not None else "")

    def priced(self, price: Price | None) -> "Usage":
        """With a cost worked out from the tokens, if none was reported."""
        if price is None or not self.unpriced:
            return self
        cached = min(self.cached_tokens or 0, self.input_tokens or 0)
        fresh = (self.input_tokens or 0) - cached
        written = min(self.cache_write_tokens, fresh)
        writing = price.input * _CACHE_WRITE if price.cache_write is None else price.cache_write
        millionths = (
            (fresh - written) * price.input
            + written * writing
            + cached * price.cached_input
            + (self.output_tokens or 0) * price.output
        )
        return self._replace(cost_usd=round(millionths / 1e6, 9))

    def as_data(self) -> dict[str, Any]:
        """The keys of a record, and of a line in LAB_USAGE."""
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cached_tokens": self.cached_tokens,
            "cost_usd": self.cost_usd,
            "cost_partial": self.partial,
        } | ({"cache_write_tokens": self.cache_write_tokens} if self.cache_write_tokens else {})


FREE = Usage(0.0)


def price_of(prices: Prices, model: str | None, reported: str | None = None) -> Price | None:
    """By the model that was asked for or that the agent `reported`, with or without its provider.

    Where none was asked for, the agent's own choice is priced as `default`.
    """
    names = [name for name in (model, reported) if name]
    names += [name.partition("/")[2] for name in names]
    return next((prices[name] for name in (*names, model or _DEFAULT) if name in prices), None)


def unenforceable(why: str, model: str | None, budget: str = BUDGET_KEY) -> str:
    """The problem with a budget, where `why` says that there are tokens and no cost."""
    return (
        f"{budget} cannot be enforced: {why}, and there is no price for "
        f"{model or 'its default model'}. Add `prices: {{{model or _DEFAULT}: {{input: 3, output: "
        "15}}` with your provider's dollars per million tokens, or remove the budget."
    )


def quantity(value: object) -> float | None:
    """`value` if it can be spend. A negative or infinite one would undo a budget."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    return value if (type(value) is float or type(value) is int) and 0 <= value < 1e15 else None


def usage_of(data: Mapping[str, Any]) -> Usage:
    get = data.get
    tokens = _whole(get("input_tokens")), _whole(get("output_tokens")), _whole(get("cached_tokens"))
    written = _whole(get("cache_write_tokens")) or 0
    return Usage(quantity(get("cost_usd")), *tokens, get("cost_partial") is True, written)


def _whole(value: object) -> int | None:
    number = None if value is None else quantity(value)
    return None if number is None else int(number)


def total(usages: Iterable[Usage]) -> Usage:
    """A sum with an unknown part is partial, and unknown if nothing else in it cost anything."""
    columns = list(zip(*usages, strict=True))
    if not columns:
        return FREE
    costs, read, output, cached, partials, written = columns
    cost, partial = round(sum(filter(None, costs), 0.0), 9), None in costs or any(partials)
    known = Usage(cost, _sum(read), _sum(output), _sum(cached), partial, sum(written))
    # Tokens that are a minimum stay one, for the day that they get a price.
    return known._replace(cost_usd=None, partial=any(partials)) if partial and not cost else known


def _sum(counts: tuple[int | None, ...]) -> int | None:
    return None if counts.count(None) == len(counts) else sum(filter(None, counts))


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}"
