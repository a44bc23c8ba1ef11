"""Tests as they are written in a file, and the file without them. Nothing is run.

A doc test goes by the name of what it documents, and the file's own by `MODULE`.
"""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lab.formats.rust import rust_code, rust_test_items, rust_tests
from lab.formats.syntax import MODULE, syntax_tree, text_of, tokens_of
from lab.gates.checks.testcode import Function, functions_in, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_Documented = ast.Module | ast.ClassDef | Function


def tests_in(file: str, text: bytes) -> dict[str, str]:
    """Each test's text by its name. Comments and layout are left out."""
    found: Iterator[tuple[str, str]] = iter(())
    if file.endswith(".py"):
        found = _python_tests(parse(text))
    elif file.endswith(".rs") and (root := syntax_tree(file, text)):
        found = rust_tests(root, [])
    elif file.endswith("_test.go") and (root := syntax_tree(file, text)):
        found = _go_tests(root)
    tests: dict[str, str] = {}
    for name, written in found:  # two may share a name, as under different `cfg`s
        tests[name] = tests.get(name, "") + written
    return tests


def answers_to(test_id: str, file: str, name: str) -> bool:
    """Whether a runner's id is that test or a case of it. `file` is from the runner's folder."""
    where, _, rest = test_id.partition("::")
    if file.endswith(".py"):
        is_named = rest.partition("[")[0] == name
        return where == file and (is_named or _documents(rest.split("."), file, name.split(".")))
    if file.endswith(".go"):
        folder = posixpath.dirname(file)
        fits = not folder or where == "command-line-arguments" or _ends_in(where, folder)
        return fits and rest.partition("/")[0] == name
    if not file.endswith(".rs"):
        return False
    target = where.partition(" ")[2]
    if target == "doc":
        source, _, item = rest.partition(" -")
        path = re.findall(r"\w+", re.sub(r"<.*>|'\w+", "", item))
        return _ends_in(file, source) and _documents(path, file, name.split("::"))
    if not _ends_in(file, target):
        _, is_below, inner = f"/{file}".rpartition(f"/{posixpath.dirname(target)}/")
        if not is_below or inner in ("lib.rs", "main.rs"):
            return False
        name = "::".join((*_modules(inner), name))
    return f"{rest}::".startswith(f"{name}::")


def code_of(file: str, text: bytes) -> bytes:
    """The same for two versions of a source file that differ only in their tests."""
    if file.endswith(".py"):
        module = parse(text)
        if not module.body and re.search(rb"(?m)^\s*[^#\s]", text):  # it cannot be parsed
            return text
        module.body = [node for node in module.body if not _is_python_test(node)]
        for node in ast.walk(module):
            if isinstance(node, _Documented) and ast.get_docstring(node) is not None:
                del node.body[0]
        return "\n".join(map(ast.dump, module.body)).encode()
    if not file.endswith(".go") and (root := syntax_tree(file, text)):
        return tokens_of(root, rust_code if file.endswith(".rs") else _script_code).encode()
    return text


def parts_for_tests(file: str, text: bytes) -> set[str]:
    """All that `code_of` leaves out of Rust or JavaScript: tests, their helpers and tables."""
    if file.endswith(".go") or not (root := syntax_tree(file, text)):
        return set()
    if file.endswith(".rs"):
        return set(rust_test_items(root))
    blocks = filter(_is_script_test, root.children)
    bodies = filter(None, (node.child_by_field_name("consequence") for node in blocks))
    return {tokens_of(statement) for body in bodies for statement in body.named_children}


def _ends_in(path: str, tail: str) -> bool:
    return f"/{path}".endswith(f"/{tail}")


def _modules(file: str) -> list[str]:
    return re.sub(r"(/mod)?\.rs$|(/__init__)?\.py$", "", file).split("/")


def _documents(path: list[str], file: str, owner: list[str]) -> bool:
    """A doc test's id is some of the file's modules, and then its owner."""
    modules, owner = _modules(file), [] if owner == [MODULE] else owner
    return any(path == modules[start:] + owner for start in range(len(modules) + 1))


def _python_tests(module: ast.Module) -> Iterator[tuple[str, str]]:
    marks: dict[str, list[str]] = {}
    for path, node in _documented(module, []):
        docstring = ast.get_docstring(node) or ""
        if examples := re.findall(r"(?m)^ *>>>.*(?:\n *\S.*)*", docstring):
            yield ".".join(path) or MODULE, " ".join(" ".join(examples).split())
        if docstring:
            del node.body[0]
        if isinstance(node, ast.ClassDef):
            marks["::".join((*path, ""))] = list(map(ast.dump, node.decorator_list))
    for name, function in functions_in(module.body).items():
        is_fixture = any("fixture" in ast.unparse(each) for each in function.decorator_list)
        if function.name.startswith("test") and not is_fixture:
            inherited = [mark for owner in marks if name.startswith(owner) for mark in marks[owner]]
            yield name, " ".join((*inherited, ast.dump(function)))


def _documented(node: _Documented, path: list[str]) -> Iterator[tuple[list[str], _Documented]]:
    yield path, node
    if not isinstance(node, Function):
        for child in node.body:
            if isinstance(child, ast.ClassDef | Function):
                yield from _documented(child, [*path, child.name])


def _is_python_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import):
        return all(alias.name in ("pytest", "unittest", "doctest") for alias in node.names)
    if isinstance(node, ast.ClassDef):
        is_case = any(ast.unparse(base).endswith("TestCase") for base in node.bases)
        return (is_case or node.name.startswith("Test")) and any(map(_is_python_test, node.body))
    return isinstance(node, Function) and bool(re.match(r"test($|[_A-Z\d])", node.name))


def _go_tests(root: "Node") -> Iterator[tuple[str, str]]:
    for node in root.children:
        name = text_of(node.child_by_field_name("name"))
        if node.type == "function_declaration" and re.match(r"Test(?!Main$)|Example|Fuzz", name):
            # An example's last comment is what it asserts.
            output = re.findall(r"(?is)(?://|/\*)\s*(?:unordered )?output:.*", text_of(node))
            expected = output[0].split() if output and name.startswith("Example") else []
            yield name, " ".join((tokens_of(node), *expected))


def _script_code(parent: "Node") -> list["Node"]:
    return [node for node in parent.children if not _is_script_test(node)]


def _is_script_test(node: "Node") -> bool:
    if node.type != "if_statement" or node.child_by_field_name("alternative"):
        return False
    condition = "".join(text_of(node.child_by_field_name("condition")).split())
    return condition == "(import.meta.vitest)"
