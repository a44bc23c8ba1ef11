"""The table of checks. A new one is a function in this folder, and one row."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from lab.gates.checks import commands, static
from lab.gates.checks.cargo import cargo
from lab.gates.checks.go import go
from lab.gates.checks.junit import junit
from lab.gates.checks.ledger import ledger_roundtrip
from lab.gates.checks.pytests import pytest
from lab.gates.report import Outcome
from lab.gates.settings import NamedCheck
from lab.gates.site import Site
from lab.process.environment import resolve_argv


class Checker(Protocol):
    def __call__(self, site: Site, arguments: Sequence[str], /) -> Outcome: ...


class Check(NamedTuple):
    """What a gate's marker names. `tier` is its usual one.

    A `static` check only reads the source, one of `tests` has a result for each, and a `command`
    may do anything. It `takes` one shell line, or words, of which the plain ones may be paths.
    `suffix` is that of the files whose tests it runs. `command` is what lab.yaml gave it.
    """

    run: Checker
    tier: str
    kind: Literal["static", "tests", "command"]
    takes: Literal["line", "words", "paths"] = "words"
    suffix: str = ""
    command: tuple[str, ...] = ()


CHECKS = {
    "py_compile": Check(static.py_compile, "T0", "static"),
    "ledger_roundtrip": Check(ledger_roundtrip, "T0", "static"),
    "ruff": Check(static.ruff, "T0", "static", "paths"),
    "mypy": Check(static.mypy, "T0", "static", "paths"),
    "pytest": Check(pytest, "T1", "tests", "paths", ".py"),
    "go": Check(go, "T1", "tests", suffix=".go"),
    "cargo": Check(cargo, "T1", "tests", suffix=".rs"),
    "junit": Check(junit, "T1", "tests", "line"),
    "run": Check(commands.run, "T2", "command", "line"),
}
# A lab.yaml of format 1 may give these names to checks of its own, and those then count.
YIELDING = ("go", "cargo")


def checks_with(named: Mapping[str, NamedCheck], lab: Path) -> dict[str, Check]:
    """The built-in checks, and those of the lab.yaml in `lab`."""
    checks = dict(CHECKS)
    for name, own in named.items():
        run = partial(commands.named, resolve_argv(own.command, lab), own.wall)
        checks[name] = Check(run, own.tier or "T2", "command", command=own.command)
    return checks
