"""`prices` in lab.yaml."""

from lab.core.cost import Price, Prices
from lab.formats.document import Node


def read_prices(node: Node) -> Prices:
    return {model: _price(price) for model, price in node.mapping().items()}


def _price(node: Node) -> Price:
    keys = node.fields(("input", "output", "cached_input"), ("input", "output"))
    read, cached = keys["input"].amount() or 0, keys["cached_input"].amount()
    return Price(read, keys["output"].amount() or 0, read if cached is None else cached)
