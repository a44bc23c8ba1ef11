"""`checks` in lab.yaml."""

from typing import NamedTuple

from lab.formats.document import Node
from lab.store.settings import Keys

TIERS = ("T0", "T1", "T2")


class NamedCheck(NamedTuple):
    """A further check that a ticket's gate may name."""

    command: tuple[str, ...]
    tier: str = ""
    wall: float = 0
    where: str = ""


def read_checks(settings: Keys) -> dict[str, NamedCheck]:
    return {name: _check(node) for name, node in settings["checks"].mapping().items()}


def _check(node: Node) -> NamedCheck:
    if not isinstance(node.value, dict) and node.given:
        return NamedCheck(node.argv(), where=node.where)
    keys = node.fields(("command", "tier", "wall"), ("command",))
    tier = keys["tier"].choice([tier.lower() for tier in TIERS], "").upper()
    return NamedCheck(keys["command"].argv(), tier, keys["wall"].duration(), node.where)
