"""The checks that are a command: `run`, and those that lab.yaml names."""

import os
import re
from collections.abc import Sequence

from attrs import evolve

from lab.formats import TRY_LATER
from lab.gates.report import Outcome
from lab.gates.site import Ran, Site

_UNTRIED = {
    126: "a program in it is not executable",
    127: "a program in it was not found",
    TRY_LATER: "it asked to be tried later",
}
_NO_RUNNER = re.compile(r"^\S*python\S*: (No module named (pytest|ruff|mypy|tox|nose2))$", re.M)


def shell(site: Site, line: str, shown: str = "", **env: str) -> Ran:
    in_any_locale = os.fsdecode(line.encode(errors="surrogateescape"))
    return site.run(("/bin/sh", "-c", in_any_locale), shown or line, env)


def after_subcommand(program: str, arguments: Sequence[str]) -> Sequence[str]:
    """People write `go test ./...` or `test ./...` where only the arguments are asked for."""
    for start in ([program, "test"], ["test"]):
        if list(arguments[: len(start)]) == start:
            return arguments[len(start) :]
    return arguments


def untried(ran: Ran) -> Outcome | None:
    """The outcome of a command that gave no answer of its own."""
    if cut := ran.cut_short():
        return cut
    absent = None if ran.ending.ok else _NO_RUNNER.search(ran.text[-500:])
    why = absent[1] if absent else _UNTRIED.get(ran.ending.status or 0)
    if not why:
        return None
    outcome = ran.outcome("error", f"{why} (it {ran.ended})")
    return evolve(outcome, postponed=ran.ending.status == TRY_LATER)


def run(site: Site, line: Sequence[str]) -> Outcome:
    return _judged(shell(site, line[0]))


def named(argv: Sequence[str], wall: float, site: Site, arguments: Sequence[str]) -> Outcome:
    return _judged(evolve(site, wall=wall or site.wall).run((*argv, *arguments)))


def _judged(ran: Ran) -> Outcome:
    return untried(ran) or ran.outcome("pass" if ran.ending.ok else "fail", ran.ended)
