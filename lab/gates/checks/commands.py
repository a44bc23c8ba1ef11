"""The checks that are a command: `run`, and those that lab.yaml names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from lab.formats import TRY_LATER
from lab.gates.report import Outcome
from lab.gates.settings import NamedCheck
from lab.gates.site import Ran, Site
from lab.process.environment import resolve_argv

_UNTRIED = {
    126: "a program in it is not executable",
    127: "a program in it was not found",
    TRY_LATER: "it asked to be tried later",
}
_NO_RUNNER = re.compile(r"^\S*python\S*: (No module named (pytest|ruff|mypy|tox|nose2))$", re.M)


def shell(site: Site, line: str, shown: str = "", **env: str) -> Ran:
    in_any_locale = os.fsdecode(line.encode(errors="surrogateescape"))
    return site.run(("/bin/sh", "-c", in_any_locale), shown or line, env)


def untried(ran: Ran) -> Outcome | None:
    """The outcome of a command that gave no answer of its own."""
    if cut := ran.cut_short():
        return cut
    absent = None if ran.ending.ok else _NO_RUNNER.search(ran.text[-500:])
    why = absent[1] if absent else _UNTRIED.get(ran.ending.status or 0)
    return ran.outcome("error", f"{why} (it {ran.ended})") if why else None


def run(site: Site, line: str) -> Outcome:
    return _judged(shell(site, line))


def named(site: Site, check: NamedCheck, arguments: Sequence[str], lab: Path) -> Outcome:
    argv = (*resolve_argv(check.command, lab), *arguments)
    return _judged(evolve(site, wall=check.wall or site.wall).run(argv))


def _judged(ran: Ran) -> Outcome:
    return untried(ran) or ran.outcome("pass" if ran.ending.ok else "fail", ran.ended)
