"""Baseline against tool, from the arms' result.json files, whatever has become of those."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from lab.core.cost import quantity
from lab.core.record import Attempt
from lab.store.settings import OFFLINE

# One attempt's results, under the name of each arm's folder.
Results = Mapping[str, Mapping[str, Any]]


@frozen
class Arm:
    """A void arm has no `recall`, and its `note` says why."""

    name: str
    tool: bool
    recall: float | None
    note: str
    cited: float | None = None
    total: float | None = None
    places: float | None = None
    hits: frozenset[str] = frozenset()


@frozen
class Chart:
    attempt: Attempt
    arms: list[Arm]
    gold: list[str]
    offline: bool


def trial(attempt: Attempt, results: Results) -> Chart:
    names = sorted(results, key=lambda name: (quantity(results[name].get("pair")) or 0, name))
    gold = (row for name in names for row in _texts(results[name].get("gold")))
    agents = [attempt.text("agent"), *(result.get("agent") for result in results.values())]
    arms = [_arm(name, results[name]) for name in names]
    return Chart(attempt, arms, list(dict.fromkeys(gold)), OFFLINE in agents)


def _arm(name: str, result: Mapping[str, Any]) -> Arm:
    tool = result.get("arm") == "tool"
    recall, cited, total, places = (
        quantity(result.get(key)) for key in ("recall", "cited", "total", "places")
    )
    if result.get("void") or recall is None or recall > 1:
        because = result.get("because")
        return Arm(name, tool, None, because if isinstance(because, str) else "it has no figures")
    marks = {
        "out of clock": result.get("out_of_clock"),
        "reused": result.get("reused_from"),
        "never called the tool": tool and result.get("calls") == 0,
        "called the tool": not tool and quantity(result.get("calls")),
    }
    note = ", ".join(mark for mark, holds in marks.items() if holds)
    return Arm(
        name, tool, recall, note, cited, total, places, frozenset(_texts(result.get("hits")))
    )


def _texts(value: object) -> Sequence[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else ()
