"""A study's file, as a person wrote it."""

import glob
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from lab.bench.settings import NONE
from lab.bench.study.terms import METRICS, Analysis
from lab.formats import LabError, brief, decode, limits, suggest
from lab.formats.document import Node
from lab.formats.yaml import read_yaml
from lab.store.files import read_bytes, shown
from lab.store.settings import models_in

_KEYS = ("repo", "commit", "scenarios", "mine", "subjects", "models", "repeats", "metric", "margin")
_YAML = (".yaml", ".yml")


class StudyFile(NamedTuple):
    """`repo` and `commit` are as written. `keys` has the line of each, for later messages."""

    path: Path
    repo: str
    commit: str
    scenarios: list[Path]
    mine: int
    repeats: int
    analysis: Analysis
    keys: dict[str, Node]


def read_study_file(path: Path, known: Collection[str], usual: Analysis) -> StudyFile:
    """`known` are the lab's subjects, and `usual` is what holds where the file is silent."""
    name = shown(path)
    if not path.is_file():
        raise LabError(
            f"{name} is {'a folder' if path.is_dir() else 'not there'}. Name a YAML file with "
            "lines such as `repo: ../flask`, `mine: 20` and `subjects: [none, my-tool]`."
        )
    root = read_yaml(decode(read_bytes(path, 4 * limits.YAML_CHARS), name), name)
    root.name = "the study"
    if isinstance(root.value, dict) and {"steps", "gold"} <= root.value.keys():
        raise LabError(f"{name} is a scenario. List it under `scenarios` in a study's own file.")
    keys = root.fields(_KEYS)
    models = [model for item in keys["models"].items() for model in models_in(item)]
    analysis = Analysis(
        _subjects(keys["subjects"], known) or usual.subjects,
        _each_once(keys["models"], models) or usual.models,
        keys["metric"].choice(METRICS, usual.metric),
        _margin(keys["margin"], usual.margin),
    )
    study = StudyFile(
        path,
        keys["repo"].text(),
        keys["commit"].text(),
        _scenario_files(keys["scenarios"], path),
        keys["mine"].integer(0, least=0),
        keys["repeats"].integer(1),
        analysis,
        keys,
    )
    if not (study.scenarios or study.mine or root.problems):
        root.complain(
            "the study has no scenario. Add `scenarios: [scenarios/*.yaml]` or `mine: 20`."
        )
    for key in ("mine", "commit"):
        if getattr(study, key) and not study.repo and not root.problems:
            keys[key].complain(f"`{key}` needs a repository. Add `repo: PATH`.")
    root.done()
    return study


def _subjects(node: Node, known: Collection[str]) -> tuple[str, ...]:
    if isinstance(node.value, dict) or any(isinstance(i.value, dict) for i in node.items()):
        node.complain(
            "a study only names its subjects, like [none, my-tool]. Define them in lab.yaml."
        )
        return ()
    # No subject's name holds a comma or a space, so a list may go without its brackets.
    words = [word for text in node.texts() for word in re.findall(r"[^,\s]+", text)]
    names = [NONE if word.lower() == NONE else word for word in words]
    for name in names:
        if name != NONE and name not in known:
            node.complain(
                f'lab.yaml has no subject "{brief(name, 60)}". {suggest(name, [NONE, *known])} '
                "A new one goes under `subjects` there."
            )
    if node.given and len(names) < 2:
        node.complain("a study compares two subjects or more. Write them like [none, my-tool].")
    return _each_once(node, names)


def _each_once(node: Node, names: list[str]) -> tuple[str, ...]:
    for name in names:
        if names.count(name) > 1:
            node.complain(f"{node.name} has {name} twice. To run it more often, raise `repeats`.")
    return tuple(names)


def _margin(node: Node, default: float) -> float:
    margin = node.amount() if re.fullmatch(r"[0-9.eE+-]*", node.text()) else 1
    if margin is not None and margin >= 1:
        node.complain(
            f'margin cannot be "{brief(node.text(), 60)}". Write a number below 1, like 0.05.'
        )
    return default if margin is None else margin


def _scenario_files(node: Node, study: Path) -> list[Path]:
    node.texts()  # for its complaints
    files: dict[Path, Path] = {}
    for item in node.items():
        if not (pattern := os.path.expanduser(item.text())):
            continue
        found = [path for path in _matches(pattern, study.parent) if _is_other(path, study)]
        if not found:
            item.complain(
                f'no scenario matches "{brief(pattern)}". Write its path from the folder of '
                "this file, with / between the parts."
            )
        for path in found:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def _matches(pattern: str, folder: Path) -> list[Path]:
    """A folder stands for the YAML files in it, and so does a pattern's `*`."""
    named = Path(os.path.normpath(folder / pattern))
    if os.path.isfile(named):
        return [named]
    if os.path.isdir(named):
        pattern = f"{glob.escape(pattern)}/*"
    names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    if pattern.endswith("*"):
        names = [name for name in names if name.lower().endswith(_YAML)]
    return [Path(os.path.normpath(folder / name)) for name in names]


def _is_other(path: Path, study: Path) -> bool:
    """`*.yaml` may well be meant for the scenarios that lie beside the study and lab.yaml."""
    return not path.is_dir() and path != study and path.name != "lab.yaml"
