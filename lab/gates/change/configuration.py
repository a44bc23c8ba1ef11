"""Which changed files configure a gate or `setup`: a tool's settings, or a script that is started.

Dependencies, versions and other metadata never count, since honest work changes them all the time.
"""

import ast
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from shlex import join
from typing import NamedTuple

from lab.gates.change.runner_config import settings_in
from lab.gates.change.scripts import is_shell, path_from, started_by
from lab.gates.checks.testcode import parse
from lab.gates.rungs import Rung
from lab.git.revision import Revision


class ToolSettings(NamedTuple):
    """A tool's own `files`, and its `sections` of shared ones. A `nested` one reads any folder."""

    files: str
    sections: dict[str, str]
    nested: bool = True


class Reconfiguration(NamedTuple):
    """What counts of one file, on each side: a line for each setting, or else its own lines."""

    before: list[str]
    after: list[str]


_TOOLS = {
    "ruff": ToolSettings("ruff.toml .ruff.toml .ignore", {"pyproject.toml": "tool.ruff"}),
    "mypy": ToolSettings(
        "mypy.ini .mypy.ini", {"pyproject.toml": "tool.mypy", "setup.cfg": "mypy*"}, nested=False
    ),
    "pytest": ToolSettings(
        "pytest.ini .pytest.ini pytest.toml .pytest.toml pytest.py sitecustomize.py .coveragerc",
        {
            "pyproject.toml": "tool.pytest tool.coverage",
            "setup.cfg": "tool:pytest coverage:*",
            "tox.ini": "pytest coverage:*",
        },
        nested=False,
    ),
    "cargo": ToolSettings("rust-toolchain rust-toolchain.toml", {}),
    "build": ToolSettings(
        "setup.py hatch_build.py build.rs .cargo/config .cargo/config.toml go.work tsconfig*.json "
        ".babelrc* babel.config.* .swcrc",
        {
            "pyproject.toml": "build-system tool.setuptools tool.hatch.build tool.maturin",
            "setup.cfg": "options.package* options.py_modules build*",
            "package.json": "babel",
            "Cargo.toml": "profile lints workspace.lints workspace.default-members test lib.path "
            "lib.*test lib.harness bin.test bin.harness package.autotests package.build",
        },
    ),
    # Only a command can start one of these.
    "other": ToolSettings(
        "jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vite.config.* .mocharc* "
        "karma.conf.* ava.config.* playwright.config.* .taprc .nycrc* .c8rc* .eslintrc* "
        ".eslintignore eslint.config.* biome.json* .prettierrc* .prettierignore .golangci.* "
        "clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml nextest.toml .flake8 .pylintrc "
        "pyrightconfig.json noxfile.py .rspec .rubocop.yml phpunit.xml*",
        {
            "package.json": "jest jest-junit mocha ava vitest tap nyc c8 eslintConfig xo prettier",
            "pyproject.toml": "tool.black tool.isort tool.pylint tool.pyright tool.tox",
            "setup.cfg": "flake8 isort",
            "tox.ini": "flake8 tox testenv testenv:*",
        },
    ),
}
_SHARED = {file for tool in _TOOLS.values() for file in tool.sections}
_METADATA = re.compile(r"(^|\.)((\w+[-_])?(dependencies|requires?)|deps|version|dynamic)(\.|$)")
_NOT_READ = re.compile(r"(^|/)(testdata|fixtures|node_modules|vendor)/")
_GIVEN = re.compile(r"(?:^|\s)(?:-c|--config(?:-file)?|--project)[= ]([\w./-]+)")
_DATA = re.compile(r"(\.(txt|in|lock|sum|mod)|[.-]lock\.\w+)$")
_CHECKING = re.compile(r"(?i)(?<![a-z])(run)?(check|test|lint)")


def reconfigured(
    before: Revision,
    after: Revision,
    rungs: Sequence[Rung],
    setup: Sequence[str],
    prefix: str = "",
    is_meant: Callable[[str], bool] = lambda name: False,
) -> dict[str, Reconfiguration]:
    """Paths are from the repository's top. `prefix` is the work's folder, with its slash."""
    changed = [name for name in before.differing(after) if not _DATA.search(name)]
    if not changed:
        return {}
    parts = [part for tool in _tools(rungs, setup) for part in _read(tool, changed, rungs, prefix)]
    parts += started_by(before, join(setup), prefix)
    for rung in rungs:
        is_line = rung.check.takes == "line"
        line = rung.arguments[0] if is_line else join((*rung.check.command, *rung.arguments))
        given = [path_from(prefix, name) for name in _GIVEN.findall(line)]
        started = started_by(before, line, prefix, rung.scripts)
        if rung.owner in ("ticket", "merged"):  # its script may be the program under test
            started = [p for p in started if _checks(before, p[0], prefix) and not is_meant(p[0])]
            given = [name for name in given if not is_meant(name)]
        parts += started + [(name, "*") for name in given]
    parts = [(name, keys) for name, keys in parts if name in changed]
    parts = [(n, keys) for n, keys in parts if keys != "*" or posixpath.basename(n) not in _SHARED]
    edits: dict[str, Reconfiguration] = {}
    for name, keys in sorted(set(parts)):
        old, new = _part(before, name, keys), _part(after, name, keys)
        if old != new:
            edit = edits.setdefault(name, Reconfiguration([], []))
            edit.before.extend(_lines(old))
            edit.after.extend(_lines(new))
    return edits


def _tools(rungs: Sequence[Rung], setup: Sequence[str]) -> list[ToolSettings]:
    if any(rung.check.takes == "line" or rung.check.command for rung in rungs):
        return list(_TOOLS.values())
    names = {rung.gate.check for rung in rungs}
    if setup or names & {"go", "cargo"}:
        names.add("build")
    return [tool for name, tool in _TOOLS.items() if name in names]


def _read(
    tool: ToolSettings, names: list[str], rungs: Sequence[Rung], prefix: str
) -> Iterator[tuple[str, str]]:
    """Those of `names` that the tool reads, each with the keys that it reads."""
    # A tool also looks in the folders above the one that it starts in, or is given.
    starts = [prefix, *(path_from(prefix, word) + "/" for rung in rungs for word in rung.arguments)]
    for name in names:
        folder, file = posixpath.split(name.replace(".cargo/", ""))
        is_above = any(start.startswith(posixpath.join(folder, "")) for start in starts)
        is_below = name.startswith(prefix) and not _NOT_READ.search(name.removeprefix(prefix))
        # Source files have these names too.
        is_source = file == "setup.py" or (file == "build.rs" and "/src/" in f"/{name}")
        if not (is_above or (is_below and tool.nested and not is_source)):
            continue
        if file in tool.sections:
            yield name, tool.sections[file]
        tail = name[len(folder) :].lstrip("/")
        if any(fnmatchcase(tail, own) for own in tool.files.split()):
            yield name, "*"


def _part(revision: Revision, name: str, keys: str) -> list[str] | bytes | None:
    """Those settings of a file, parsed. One that cannot be parsed counts whole."""
    data = revision.content(name)
    if keys == "*" and name not in revision.blobs:
        return None
    if posixpath.basename(name) == "setup.py":
        return list(_shape(parse(data)))
    settings = settings_in(name, data)
    if settings is None:
        return data
    patterns = [pattern + below for pattern in keys.split() for below in ("", ".*")]
    return [
        f"{key} = {value!r}"
        for key, value in settings
        if any(fnmatchcase(key, pattern) for pattern in patterns)
        if key.startswith("scripts.") or not _METADATA.search(key)
    ]


def _lines(part: list[str] | bytes | None) -> list[str]:
    return part.decode(errors="replace").splitlines() if isinstance(part, bytes) else part or []


def _shape(node: ast.AST) -> Iterator[str]:
    """Python less its strings and its lists of strings, which is where setup.py has metadata."""
    holders = ast.List | ast.Tuple | ast.Dict | ast.keyword | ast.Load
    if all(isinstance(n, holders) or type(getattr(n, "value", 0)) is str for n in ast.walk(node)):
        return
    yield repr([type(node), *(v for _, v in ast.iter_fields(node) if isinstance(v, str | int))])
    for child in ast.iter_child_nodes(node):
        yield from _shape(child)


def _checks(before: Revision, name: str, prefix: str) -> bool:
    says_so = _CHECKING.search(name.removeprefix(prefix)) or name.endswith("package.json")
    return name in before.blobs and bool(says_so or is_shell(before, name))
