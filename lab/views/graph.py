"""A plan set drawn from its graph: as text, Mermaid, DOT or data."""

import re
from typing import Any, NamedTuple

from lab.core.graph import GRAPH_KEYS
from lab.core.plan import AGAIN, ENDS, PARK, REDO, Plan
from lab.core.planset import PlanSet
from lab.core.record import REFUSALS
from lab.formats import counted, format_duration, plain

AGENT, COMMAND, END = "agent", "command", "end"


class Box(NamedTuple):
    """A phase, or a place where routes end. `note` is the small print under its name."""

    name: str
    kind: str
    note: str = ""
    by_hand: bool = False


class Arrow(NamedTuple):
    """`results` are the verdicts or caught outcomes that go this way; none, out of an end."""

    source: str
    target: str
    label: str
    results: tuple[str, ...] = ()

    @property
    def caught(self) -> bool:
        return any(result in REFUSALS for result in self.results)


def boxes(plans: PlanSet) -> list[Box]:
    """The phases in the graph's order, then the ends that something leads to."""
    reached = {arrow.target for arrow in arrows(plans)}
    phases = [_box(plans, phase) for phase in plans.rank]
    return phases + [Box(end, END) for end in ENDS if end in reached]


def _box(plans: PlanSet, phase: str) -> Box:
    plan, graph = plans.plans[phase], plans.graph
    kind = COMMAND if plan.run else AGENT
    marks = {"once": phase in graph.once, "by hand": phase in graph.by_hand}
    notes = (kind, format_duration(plan.wall), *(mark for mark, holds in marks.items() if holds))
    return Box(phase, kind, ", ".join(notes), marks["by hand"])


def arrows(plans: PlanSet) -> list[Arrow]:
    graph = plans.graph
    ways: dict[tuple[str, str, bool], list[str]] = {}
    for phase in plans.rank:
        for result, target in graph.routes[phase].items():
            ways.setdefault((phase, target, result in REFUSALS), []).append(result)
    found = [
        Arrow(phase, target, ", ".join(map(_one_line, results)), tuple(results))
        for (phase, target, _), results in ways.items()
    ]
    targets = {arrow.target for arrow in found}
    if AGAIN in targets:
        if graph.ceiling > 1:
            found.append(Arrow(AGAIN, graph.start, "next cycle"))
        for phase, count in graph.after_failures.items():
            found.append(Arrow(AGAIN, phase, f"once, after {counted(count, 'failure')}"))
        last = f"at the ceiling of {graph.ceiling}"
        found.append(Arrow(AGAIN, graph.at_ceiling or PARK, last))
    if REDO in targets:
        if graph.redos:
            found.append(Arrow(REDO, graph.start, "same cycle, uncharged"))
        found.append(Arrow(REDO, PARK, f"after {counted(graph.redos, 'redo')}"))
    return found


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


def as_text(plans: PlanSet) -> str:
    graph, ways = plans.graph, arrows(plans)
    lines = [
        f"A cycle starts at {graph.start}. At most {counted(graph.ceiling, 'cycle')}, "
        f"and {counted(graph.tries, 'try', 'tries')} of a phase in each.",
        "",
    ]
    for box in boxes(plans):
        if leaving := [arrow for arrow in ways if arrow.source == box.name]:
            lines.append(f"{box.name} ({box.note})" if box.note else box.name)
            lines += [
                f"    {arrow.label}{' (caught)' if arrow.caught else ''} -> {arrow.target}"
                for arrow in leaving
            ]
    return "\n".join(lines)


def as_mermaid(plans: PlanSet) -> str:
    drawn = boxes(plans)
    # The prefix keeps a phase called `end` or `graph` from being read as a keyword.
    ids = {
        box.name: f"p_{box.name}" if re.fullmatch(r"\w+", box.name, re.ASCII) else f"p{at}"
        for at, box in enumerate(drawn)
    }
    shapes = {AGENT: '("{}")', COMMAND: '["{}"]', END: '(["{}"])'}
    lines = []
    for box in drawn:
        label = "<br>".join(_mermaid(line) for line in (box.name, box.note) if line)
        lines.append(ids[box.name] + shapes[box.kind].format(label))
    for arrow in arrows(plans):
        line = "-.->" if arrow.caught or not arrow.results else "-->"
        lines.append(f'{ids[arrow.source]} {line}|"{_mermaid(arrow.label)}"| {ids[arrow.target]}')
    for style, look, members in (
        ("agent", "stroke-width:3px", [box for box in drawn if box.kind == AGENT]),
        ("by_hand", "stroke-dasharray:6 3", [box for box in drawn if box.by_hand]),
    ):
        if members:
            lines.append(f"classDef {style} {look}")
            lines.append(f"class {','.join(ids[box.name] for box in members)} {style}")
    return "\n    ".join(["flowchart TD", *lines])


def _mermaid(text: str) -> str:
    # A label is read as Markdown and HTML, and `direction TB` counts even between quotes.
    return re.sub(r"[^\w ,-]|_|^-|(?<=direction) ", lambda m: f"#{ord(m[0])};", text) or " "


def as_dot(plans: PlanSet) -> str:
    lines = ['node [fontname="Helvetica"]', 'edge [fontname="Helvetica", fontsize=10]']
    for box in boxes(plans):
        label = "\\n".join(_dot(line) for line in (box.name, box.note) if line)
        look = ["shape=oval" if box.kind == END else "shape=box"]
        if styles := ["rounded", "bold"] * (box.kind == AGENT) + ["dashed"] * box.by_hand:
            look.append(f'style="{",".join(styles)}"')
        lines.append(f'"{box.name}" [label="{label}", {", ".join(look)}]')
    for arrow in arrows(plans):
        style = ", style=dashed" if arrow.caught or not arrow.results else ""
        lines.append(f'"{arrow.source}" -> "{arrow.target}" [label="{_dot(arrow.label)}"{style}]')
    return "\n    ".join(["digraph plans {", *(f"{line};" for line in lines)]) + "\n}"


def _dot(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def graph_row(plans: PlanSet) -> dict[str, Any]:
    def phase_row(plan: Plan) -> dict[str, Any]:
        keys = {
            "phase": plan.phase,
            "by": COMMAND if plan.run else AGENT,
            "wall_seconds": plan.wall,
        }
        return keys | {"reads": plan.reads, "writes": plan.writes, "emits": plan.emits}

    row = {key: getattr(plans.graph, key) for key in GRAPH_KEYS}
    return row | {"phases": [phase_row(plans.plans[phase]) for phase in plans.rank]}
