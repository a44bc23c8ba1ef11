"""The table of built-in checks. A new one is a function in this folder, and one row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lab.gates.checks import commands, static
from lab.gates.checks.junit import run_junit
from lab.gates.checks.ledger import ledger_roundtrip
from lab.gates.checks.pytests import pytest_outcome
from lab.gates.report import Outcome
from lab.gates.site import Site


class Check(NamedTuple):
    """What a gate's marker names. `run` gets the gate's arguments, or its one shell line."""

    run: Callable[[Site, Sequence[str]], Outcome]
    takes_line: bool = False


CHECKS = {
    "py_compile": Check(static.py_compile),
    "ledger_roundtrip": Check(ledger_roundtrip),
    "ruff": Check(static.ruff),
    "mypy": Check(static.mypy),
    "pytest": Check(pytest_outcome),
    "junit": Check(lambda site, line: run_junit(site, *line).outcome(), takes_line=True),
    "run": Check(lambda site, line: commands.run(site, *line), takes_line=True),
}
