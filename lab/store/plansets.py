"""Finding and reading a plan set's folder."""

import os
from functools import lru_cache
from pathlib import Path

from lab.core.graph import parse_graph
from lab.core.plan import parse_plan
from lab.core.planset import PlanSet, assemble
from lab.formats import LabError, limits, suggest
from lab.store.files import names_in, read_bytes, shown
from lab.store.lab import Lab

GRAPH = "graph.yaml"
DEFAULT = "repo"
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the plans inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "plans" if (_PACKAGE / "plans").is_dir() else _PACKAGE.parent / "plans"


def set_names(*folders: Path) -> list[str]:
    found = {name for f in folders for name in names_in(f) if (f / name / GRAPH).exists()}
    return sorted(found)


def set_folder(lab: Lab, stored: str) -> Path:
    """The folder of a set as repo.json has it: a name, or a path from the lab."""
    if "/" in stored:
        return lab.root / stored
    for parent in (lab.root / "plans", SHIPPED):
        if stored not in ("", ".", "..") and set_files(parent / stored):
            return parent / stored
    known = set_names(lab.root / "plans", SHIPPED)
    raise LabError(f'there is no plan set "{stored}". {suggest(stored, known)}')


def stored_form(lab: Lab, typed: str) -> str:
    """What a person typed for a set, in the form that still works after the lab has moved."""
    folder = Path(typed).expanduser().resolve()
    is_name = "/" not in typed and typed not in (".", "..")
    if is_name and (typed in set_names(lab.root / "plans", SHIPPED) or not folder.is_dir()):
        return typed
    if folder.parent == lab.root / "plans":
        return folder.name
    return f"./{folder.relative_to(lab.root)}" if folder.is_relative_to(lab.root) else str(folder)


def set_files(folder: Path) -> list[str]:
    """The names of the files that make up the set."""
    return sorted(
        name
        for name in names_in(folder)
        if name == GRAPH
        or (name.endswith(".md") and name[0] != "." and name.lower() != "readme.md")
    )


def load_plans(folder: Path) -> PlanSet:
    """Raises every problem in the set at once."""
    if not os.path.lexists(folder / GRAPH):
        raise LabError(
            f"{shown(folder)} has no {GRAPH}. Name a folder that holds one and a plan for each "
            "phase; `sense-lab init -plans repo` makes a copy to start from."
        )
    files = tuple(
        (name, read_bytes(f"{folder}/{name}", limits.PLAN_BYTES)) for name in set_files(folder)
    )
    return parse_plans(shown(folder), files)


@lru_cache(maxsize=8)  # keyed on the content, so it cannot go stale
def parse_plans(folder: str, files: tuple[tuple[str, bytes], ...]) -> PlanSet:
    graph, plans, problems = None, [], list[str]()
    for name, data in files:
        try:
            if name == GRAPH:
                graph, found = parse_graph(data, f"{folder}/{name}")
            else:
                plan, found = parse_plan(data, f"{folder}/{name}")
                plans += [plan] if plan.phase and plan.emits and plan.writes else []
        except LabError as error:
            found = list(error.problems)
        problems += found
    if graph is None:
        raise LabError(*dict.fromkeys(problems))
    return assemble(graph, plans, problems, complete=len(plans) == len(files) - 1)


def phase_names(lab: Lab) -> set[str]:
    """The phases of the lab's own sets and the shipped ones, going by their files' names."""
    folders = (
        parent / name for parent in (lab.root / "plans", SHIPPED) for name in set_names(parent)
    )
    return {name.removesuffix(".md") for folder in folders for name in set_files(folder)}
