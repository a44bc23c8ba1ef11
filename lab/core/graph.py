"""graph.yaml: which verdict leads where."""

from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from lab.core.plan import AGAIN, ENDS, REDO
from lab.formats import decode, suggest
from lab.formats.document import Node
from lab.formats.yaml import read_yaml

GRAPH_KEYS = (
    *("once", "start", "ceiling", "at_ceiling", "after_failures"),
    *("by_hand", "routes", "tries", "redos"),
)


class Graph(NamedTuple):
    """A graph.yaml. `places` has the `file:line` of each phase, and of each (phase, verdict).

    `after_failures` has the phases that open a cycle in place of `start`, each with the number of
    failed cycles that calls for it.
    """

    once: tuple[str, ...]
    start: str
    ceiling: int
    at_ceiling: str | None
    after_failures: dict[str, int]
    by_hand: tuple[str, ...]
    routes: dict[str, dict[str, str]]
    tries: int
    redos: int
    sha256: str
    places: dict[str | tuple[str, str], str]

    @property
    def first(self) -> str:
        return self.once[0] if self.once else self.start

    def following(self, phase: str) -> list[str]:
        """The phases that `phase` leads straight to, within one cycle."""
        return [target for target in self.routes[phase].values() if target in self.routes]

    def reachable(self, *origins: str, avoiding: str | None = None) -> list[str]:
        """`origins` and all that they lead to within one cycle, each before what follows it."""
        finished: list[str] = []
        seen = {avoiding}
        stack = [(origin, False) for origin in origins]
        while stack:
            phase, expanded = stack.pop()
            if expanded:
                finished.append(phase)
            elif phase not in seen:
                seen.add(phase)
                stack += [(phase, True), *((after, False) for after in self.following(phase))]
        return finished[::-1]

    def order(self) -> list[str]:
        """The graph's order, of the phases that can be reached."""
        phases = self.reachable(self.first)
        if {AGAIN, REDO} & self._targets(phases):
            phases += self.reachable(self.start)
        if AGAIN in self._targets(phases):
            phases += self.reachable(*self.after_failures)
        if self.at_ceiling and AGAIN in self._targets(phases):
            closing = self.reachable(self.at_ceiling)
            if self.start not in closing:  # nothing comes after these, however they were reached
                phases = [phase for phase in phases if phase not in closing]
            phases += closing
        return list(dict.fromkeys(phases))

    def _targets(self, phases: list[str]) -> set[str]:
        return {target for phase in phases for target in self.routes[phase].values()}


def parse_graph(data: bytes, file: str) -> tuple[Graph, list[str]]:
    """The graph and its problems. Raises if it cannot be walked."""
    root = read_yaml(decode(data, file), file)
    keys = root.fields(GRAPH_KEYS, ("start", "ceiling", "routes"))
    tables = keys["routes"].mapping()
    routes: dict[str, dict[str, str]] = {}
    places: dict[str | tuple[str, str], str] = {}
    for phase, table in tables.items():
        routes[phase], places[phase] = {}, table.where
        for verdict, target in table.mapping().items():
            routes[phase][verdict] = _known(target, [*tables, *ENDS])
            places[phase, verdict] = target.where
    phases = list(tables) if keys["routes"].given else None
    counts = _failure_counts(keys["after_failures"], phases)
    graph = Graph(
        once=tuple(_known(item, phases) for item in keys["once"].items()),
        start=_known(keys["start"], phases) if keys["start"].given else "",
        ceiling=keys["ceiling"].integer(1),
        at_ceiling=_known(keys["at_ceiling"], phases) if keys["at_ceiling"].given else None,
        after_failures={phase: count.integer(1) for phase, count in counts.items()},
        by_hand=tuple(_known(item, phases) for item in keys["by_hand"].items()),
        routes=routes,
        tries=keys["tries"].integer(3),
        redos=keys["redos"].integer(3, least=0),
        sha256=sha256(data).hexdigest(),
        places=places,
    )
    for key, name in (("start", graph.start), ("at_ceiling", graph.at_ceiling)):
        if name in graph.once:
            keys[key].complain(f"{name} runs in a cycle, so it cannot be in `once`. Remove it.")
    for phase in (name for name in counts if name in (*graph.once, graph.start, graph.at_ceiling)):
        counts[phase].complain(f"{phase} already has its place in the graph. Name another phase.")
    spare = {*filter(None, [graph.at_ceiling]), *counts}
    named = {graph.start, *graph.once, *spare}
    if not named <= routes.keys():
        root.done()
    if any(end not in (*routes, *ENDS) for table in routes.values() for end in table.values()):
        return graph, root.problems  # what a misspelt route leaves unreached is no second mistake
    reached = set(graph.order())
    for phase, table in tables.items():
        # A spare phase is harmless: the graph names it, though nothing routes `again`.
        if phase not in reached and phase not in spare:
            table.complain(f"{phase} is unreachable. Route a verdict to it, or remove it.")
    return graph, root.problems


def _failure_counts(node: Node, phases: list[str] | None) -> dict[str, Node]:
    counts = node.mapping()
    for phase, count in counts.items():
        _known(replace(count, value=phase, name=node.name), phases)
        if not count.given:
            count.complain(f"{phase} needs its number of failures. Write `{phase}: 2`.")
    return counts


def _known(node: Node, names: list[str] | None) -> str:
    name = node.text()
    if names is not None and name not in names and isinstance(node.value, str | None):
        node.complain(
            f'{node.name} names "{name}", which is no phase under routes. {suggest(name, names)}'
        )
    return name
