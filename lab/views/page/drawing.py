"""The plan graph laid out for SVG, with the path that one repository took.

Phases stand in a column. Each phase's other routes are written on its right, where labels cannot
collide, and drawn on its left, in one lane for each phase that they lead to.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from lab.core.plan import AGAIN, REDO
from lab.core.record import Attempt
from lab.formats import brief
from lab.store.state import State
from lab.views.graph import END, Box, boxes

_BOX_WIDTH, _BOX_HEIGHT, _GAP, _LINE = 150, 38, 24, 14
_LANE, _ALL_LANES, _LABELS = 10, 60, 190

Hop = tuple[str, str]


class Route(NamedTuple):
    source: str
    result: str
    target: str


class PlacedBox(NamedTuple):
    box: Box
    y: int
    visits: int
    current: bool


class Line(NamedTuple):
    path: str
    taken: bool


class Label(NamedTuple):
    x: int
    y: int
    text: str
    whole: str
    times: int


class Drawing(NamedTuple):
    left: int
    width: int
    height: int
    nodes: list[PlacedBox]
    lines: list[Line]
    labels: list[Label]
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def draw(state: State, current: str | None) -> Drawing:
    plans, attempts = state.plans, state.history.attempts
    phases = [box for box in boxes(plans) if box.kind != END]
    hops = set(_hops(state))
    visits = Counter(attempt.phase for attempt in attempts)
    results = Counter((a.phase, a.result) for a in attempts if plans.route(a))

    def label(route: Route, x: int, y: int, suffix: str = "") -> Label:
        times = results[route.source, route.result]
        text = brief(route.result, 28 - len(suffix)) + suffix
        return Label(x, y, text, f"{brief(route.result)} → {route.target}", times)

    nodes, lines, labels, y = [], [], [], 4
    around = set(hops)
    for box, below in zip_longest(phases, phases[1:]):
        leaving = [Route(box.name, *way) for way in plans.graph.routes[box.name].items()]
        down = next((r for r in leaving if below and r.target == below.name), None)
        aside = [route for route in leaving if route is not down]
        nodes.append(PlacedBox(box, y, visits[box.name], box.name == current))
        top = y + max(_LINE - 2, (_BOX_HEIGHT - _LINE * len(aside)) // 2 + _LINE - 3)
        for at, route in enumerate(aside):
            labels.append(
                label(route, _BOX_WIDTH + 8, top + at * _LINE, f" → {brief(route.target, 12)}")
            )
            opens = plans.graph.start if route.target in (AGAIN, REDO) else route.target
            around.add((box.name, opens))
        bottom, y = y + _BOX_HEIGHT, y + max(_BOX_HEIGHT, _LINE * len(aside)) + _GAP
        if down:
            hop = (down.source, down.target)
            lines.append(Line(f"M24 {bottom}V{y - 1}m-4-5l4 5 4-5", hop in hops))
            labels.append(label(down, 34, y - 8))
            around.discard(hop)
    left, lanes = _lanes(nodes, around, hops)
    lines = sorted((*lines, *lanes), key=lambda line: line.taken)
    return Drawing(left, _BOX_WIDTH + _LABELS - left, y - _GAP + 4, nodes, lines, labels)


def _hops(state: State) -> Iterator[Hop]:
    """Each move from phase to phase that a route made. A person's `resume` is not one."""
    graph = state.plans.graph
    events = [e for e in state.history.events if isinstance(e, Attempt) or e.goes_to]
    for event, after in zip_longest(events, events[1:]):
        if not isinstance(event, Attempt) or not (target := state.plans.route(event)):
            continue
        if target in graph.routes:
            yield event.phase, target
        elif target in (AGAIN, REDO):
            reached = getattr(after, "phase", None) if after else state.position.awaiting
            if reached and reached in (graph.start, graph.at_ceiling, *graph.after_failures):
                yield event.phase, reached


def _lanes(nodes: list[PlacedBox], around: set[Hop], taken: set[Hop]) -> tuple[int, list[Line]]:
    """The left edge of the drawing, and the lines. The longest lane lies outermost."""
    top = {node.box.name: node.y for node in nodes}
    hops = sorted(hop for hop in around if hop[1] in top)
    reach: dict[str, int] = {}
    for source, target in hops:
        reach[target] = max(reach.get(target, 0), abs(top[source] - top[target]))
    step = min(_LANE, _ALL_LANES / max(len(reach), 1))
    lane = {t: round(-16 - at * step) for at, t in enumerate(sorted(reach, key=reach.__getitem__))}
    lines = []
    for source, target in hops:
        x, start, end = lane[target], top[source] + _BOX_HEIGHT - 11, top[target] + 11
        bend = 6 if end > start else -6
        path = f"M0 {start}H{x + 6}q-6 0-6 {bend}V{end - bend}q0 {bend} 6 {bend}H-1m-5-4l5 4-5 4"
        lines.append(Line(path, (source, target) in taken))
    return min(lane.values(), default=0) - 4, lines
