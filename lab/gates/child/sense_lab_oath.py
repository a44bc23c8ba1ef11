"""Loads the step definitions, lists them and makes the calls that it is ordered to."""

import importlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from decimal import Decimal
from importlib.machinery import ModuleSpec, SourceFileLoader
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.gates.child.sense_lab_events import ORDERS, tell
else:
    from sense_lab_events import ORDERS, tell

_OURS = os.path.normpath(os.path.join(__file__, "../../../steps.py"))
_LONGEST = 4000


class _StepsFinder:
    """Asked last, so that a project's own package called `lab` stays what it is."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> "ModuleSpec | None":
        if name == "lab":
            return ModuleSpec(name, None, is_package=True)
        return importlib.util.spec_from_file_location(name, _OURS) if name == "lab.steps" else None


def offer_steps() -> None:
    sys.meta_path.append(_StepsFinder())


def _load(name: str, path: str) -> Any:
    loader = SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(loader.source_to_code(loader.get_data(path), path), module.__dict__)
    return module


def _define(path: str) -> Any:
    ours = _load("sense_lab_steps", _OURS)
    offer_steps()
    folder, name = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
    beside = folder
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path[:0] = [os.getcwd(), folder]
    sys.path.append(beside)
    if not hasattr(importlib.import_module("lab"), "__path__"):
        sys.modules["lab.steps"] = ours
    # The project may have a `lab.steps` of its own, which keeps its other names.
    vars(importlib.import_module("lab.steps")).update(sensor=ours.sensor, stimulus=ours.stimulus)
    if "." in name:
        importlib.import_module(name.rpartition(".")[0])
    if getattr(sys.modules.get(name), "__file__", None) != path:
        _load("sense_lab_definitions" if name in sys.modules else name, path)
    return ours.DEFINED


def _portable(value: Any) -> Any:
    try:
        text = json.dumps(value, allow_nan=False)
        if len(text) <= _LONGEST and json.loads(text) == value:
            return value
    except (TypeError, ValueError):
        pass
    return repr(value)[:_LONGEST]


def _blame(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    return f"{type(error).__name__}: {error}".rstrip(": ")[:_LONGEST]


def _call(kind: str, function: Any, state: Any, values: "list[Any]") -> bool:
    expected = values.pop() if kind == "sensor" and values else True
    actual = function(state, *values)
    if inspect.isawaitable(actual):
        actual = _finish(actual)
    if inspect.isgenerator(actual):
        raise TypeError("a step must return, and this one yields")
    if kind == "sensor" and not bool(actual == expected):
        tell("disagreed", actual=_portable(actual))
        return False
    return True


_loops: "list[Any]" = []


def _finish(awaitable: Any) -> Any:
    import asyncio

    if not _loops:
        _loops.append(asyncio.new_event_loop())
    return _loops[0].run_until_complete(awaitable)


def main() -> None:
    try:
        defined = _define(ORDERS["steps"])
        for kind, expression, function in defined:
            code = getattr(inspect.unwrap(function), "__code__", None)
            at = [code.co_filename, code.co_firstlineno] if code else [ORDERS["steps"], 1]
            tell("step", kind=kind, expression=expression, at=at)
        tell("loaded")
        functions = {expression: (kind, function) for kind, expression, function in defined}
        for paragraph in ORDERS["paragraphs"]:
            state: dict[str, Any] = {}
            for expression, values in paragraph:
                tell("calling")
                values = [Decimal(v["decimal"]) if isinstance(v, dict) else v for v in values]
                kind, function = functions[expression]
                if not _call(kind, function, state, values):
                    return
                tell("held")
    except BaseException as error:
        tell("raised", why=_blame(error))
