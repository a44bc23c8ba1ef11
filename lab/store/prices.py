"""`prices` in lab.yaml."""

from lab.core.cost import Price, Prices
from lab.formats.document import Node


def read_prices(node: Node) -> Prices:
    return {model: _price(price) for model, price in node.mapping().items()}


def _price(node: Node) -> Price:
    keys = node.fields(("input", "output", "cached_input", "cache_write"), ("input", "output"))
    read, cached = keys["input"].amount() or 0, keys["cached_input"].amount()
    output, written = keys["output"].amount() or 0, keys["cache_write"].amount()
    return Price(read, output, read if cached is None else cached, written)
