"""What can be read from Python tests without running them."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from lab.gates.report import Toothless

Function = ast.FunctionDef | ast.AsyncFunctionDef
_CONSTRUCTORS = ("::__init__", "::__new__")
_ASSERTING = re.compile(r"(?i)assert|^_*(check|verify|expect|fail|raises|warns|deprecated_call)")


def parse(text: bytes) -> ast.Module:
    """An empty module where there is none that this Python can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def test_names(text: bytes) -> list[str]:
    """Only those that pytest is sure to collect, so never one under an `if`."""
    module = parse(text)
    names = {_name(node) for node in ast.walk(module)}
    if "__test__" in names or any(isinstance(node, ast.Delete) for node in module.body):
        return []
    functions = functions_in(module.body)
    # pytest passes over a class that has a constructor.
    made = tuple(n.rpartition("::")[0] + "::" for n in functions if n.endswith(_CONSTRUCTORS))
    return [
        name
        for name, function in functions.items()
        if re.fullmatch(r"(Test\w*::)*test\w*", name) and not name.startswith(made)
        if all(".mark." in f".{ast.unparse(decorator)}" for decorator in function.decorator_list)
    ]


def functions_in(body: list[ast.stmt], owner: str = "") -> dict[str, Function]:
    found: dict[str, Function] = {}
    for node in body:
        if isinstance(node, Function):
            found[owner + node.name] = node
        elif isinstance(node, ast.ClassDef):
            found |= functions_in(node.body, f"{owner}{node.name}::")
    return found


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return _name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def toothless(read: Callable[[str], bytes], ids: Iterable[str]) -> tuple[Toothless, ...]:
    defined = cache(lambda file: functions_in(parse(read(file)).body))
    found = []
    for test in dict.fromkeys(test.partition("[")[0] for test in ids):
        file, _, name = test.partition("::")
        functions = defined(file) if file.endswith(".py") else {}
        if name in functions and not _asserts(functions[name], functions, set()):
            found.append(Toothless(test, file, functions[name].lineno))
    return tuple(found)


def _asserts(function: Function, functions: dict[str, Function], seen: set[str]) -> bool:
    for node in _reached(function):
        if isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and not _true(node.test)):
            return True
        if isinstance(node, ast.Call) and (called := _name(node)) not in seen:
            seen.add(called)
            local = [f for f in functions.values() if f.name == called]
            if any(_asserts(f, functions, seen) for f in local):
                return True
            if not local and _ASSERTING.search(called):
                return True
    return False


def assertions_of(function: Function) -> list[ast.AST]:
    """Those that can be reached, in order, and without the message of an `assert`."""
    found: dict[tuple[int, int], ast.AST] = {}
    within: set[ast.AST] = set()
    for node in (node for node in _reached(function) if node not in within):
        if isinstance(node, ast.Assert):
            found[node.lineno, node.col_offset] = ast.Assert(node.test, None)
        elif isinstance(node, ast.Call) and _ASSERTING.search(_name(node)):
            found[node.lineno, node.col_offset] = node
        else:
            continue
        within.update(ast.walk(node))
    return [found[place] for place in sorted(found)]


def _true(test: ast.expr) -> bool:
    if isinstance(test, ast.Constant):
        return bool(test.value)
    return isinstance(test, ast.Tuple) and bool(test.elts)


def _reached(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, less what follows a `return` and what is under `if False`."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        test = node.test if isinstance(node, ast.If | ast.While) else None
        for field, value in ast.iter_fields(node):
            if field == "body" and isinstance(test, ast.Constant) and not test.value:
                continue
            for child in value if isinstance(value, list) else [value]:
                stack += [child] if isinstance(child, ast.AST) else []
                if isinstance(child, ast.Return):
                    break


def step_expressions(text: bytes) -> list[tuple[str, str, int]]:
    """The kind, expression and line of each step that is written as a plain string."""
    return [
        (_name(node), first.value, node.lineno)
        for node in ast.walk(parse(text))
        if isinstance(node, ast.Call) and _name(node) in ("sensor", "stimulus") and node.args
        if isinstance(first := node.args[0], ast.Constant) and isinstance(first.value, str)
    ]
