"""All the gates that hold one change: its ticket's, the project's, and the merged tickets'."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from shlex import join
from typing import Literal, NamedTuple

from attrs import evolve

from lab.formats import LabError
from lab.formats.shell import scripts_in, scripts_of
from lab.gates.checks.table import CHECKS, Check
from lab.gates.oath.runner import run_oath
from lab.gates.project import ProjectGate
from lab.gates.report import Outcome
from lab.gates.site import Site
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket

OATH, FROZEN, SETUP = "oath", "frozen", "setup"
DEFAULT_WALL = 600.0


class Rung(NamedTuple):
    """One gate, ready to run. The `lab` owns `setup`, and tests that no other gate would run."""

    gate: Gate
    check: Check
    arguments: tuple[str, ...]
    owner: Literal["ticket", "project", "merged", "lab"]
    wall: float = 0

    @property
    def id(self) -> str:
        return self.gate.id

    @property
    def home(self) -> tuple[str, str]:
        """The same for the gates of one ticket, or of the project."""
        return self.owner, self.id.rpartition(".")[0] if self.owner == "merged" else ""

    def names(self, test: str) -> bool:
        """Whether it picks out that test or its file, as against a whole folder or suite."""
        return self.spells(test) or not {"-k", "-run"}.isdisjoint(self.arguments)

    def spells(self, test: str) -> bool:
        paths = (posixpath.normpath(word.partition("::")[0]) for word in self.arguments)
        return test.partition("::")[0] in paths or test.rpartition("::")[2] in self.arguments

    def labelled(self, outcome: Outcome) -> Outcome:
        id, line, column, _, tier, check, _ = self.gate
        return evolve(outcome, id=id, tier=tier, check=check, line=line, column=column)

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for two gates that do the same."""
        return self.gate.check, join(self.check.command), *self.arguments

    @property
    def is_plain(self) -> bool:
        """Whether it takes paths and nothing else, so that it can share a process with others."""
        is_path = [not word.startswith("-") and word != "format" for word in self.arguments]
        return self.check.takes == "paths" and all(is_path)

    @property
    def scripts(self) -> list[str]:
        """What it starts, from the work's folder."""
        if self.gate.check == "var":
            return [self.arguments[0]]
        if self.check.takes == "line":
            return list(scripts_in(self.arguments[0]))
        argv = (*self.check.command, *self.arguments) if self.check.command else ()
        return list(map(posixpath.normpath, scripts_of(argv)))


def ticket_rungs(
    ticket: Ticket, checks: Mapping[str, Check], steps: str | None, by_agent: bool = False
) -> list[Rung]:
    """`steps` is from the work's folder. Faulty ones are red if they are `by_agent`."""
    rungs = [Rung(g, checks[g.check], g.arguments, "ticket", ticket.wall) for g in ticket.ladder]
    if ticket.oath and steps:
        gate = Gate(OATH, ticket.oath_line, 1, "", "T1", "var")
        check = Check(partial(_oath, ticket, by_agent), "T1", "command")
        sworn = sha256(ticket.text.encode()).hexdigest()
        rungs.append(Rung(gate, check, (steps, sworn), "ticket", ticket.wall))
    return rungs


def _oath(ticket: Ticket, by_agent: bool, site: Site, arguments: Sequence[str]) -> Outcome:
    try:
        return run_oath(ticket, Path(posixpath.normpath(site.folder / arguments[0])), site)
    except LabError as error:
        if not by_agent:
            raise
        return Outcome("fail", f"its steps are not fit to run: {error}")


def project_rungs(
    gates: Iterable[ProjectGate], checks: Mapping[str, Check], ticket: Ticket
) -> list[Rung]:
    """A wall that a ticket sets for its own few tests would be too short for a whole suite."""
    wall = max(ticket.wall, DEFAULT_WALL) if ticket.ladder or ticket.oath else ticket.wall
    return [
        Rung(each.gate, checks[each.gate.check], each.gate.arguments, "project", each.wall or wall)
        for each in gates
    ]


def pytest_rung(paths: Sequence[str]) -> Rung:
    """With no paths, it runs every test."""
    gate = Gate(FROZEN, 0, 0, "", "T1", "pytest", (join(paths),))
    return Rung(gate, CHECKS["pytest"], tuple(paths), "lab")


def setup_rung() -> Rung:
    """It does nothing, but it needs a room."""
    check = Check(lambda *_: Outcome("pass", "it ran"), "T0", "static")
    return Rung(Gate(SETUP, 0, 0, "", "T0", SETUP), check, (), "lab")


def merged_rungs(tickets: Mapping[str, Sequence[Rung]]) -> Iterator[Rung]:
    """The gates of the merged tickets. Those that only name paths become one for each check."""
    joint: dict[tuple[str, bool], list[Rung]] = {}
    for name, rungs in tickets.items():
        for rung in rungs:
            gate = rung.gate._replace(id=f"{name}.{rung.id}", line=0, column=0)
            rung = rung._replace(gate=gate, owner="merged")
            if rung.is_plain and rung.arguments:
                joint.setdefault((gate.check, gate.tier == "T0"), []).append(rung)
            else:
                yield rung
    for (check, _), (first, *others) in joint.items():
        words = (word for rung in (first, *others) for word in rung.arguments)
        paths = tuple(sorted({word.partition("::")[0] for word in words}))
        gate = first.gate._replace(id=f"merged.{check}") if others else first.gate
        wall = max(DEFAULT_WALL, *(rung.wall for rung in (first, *others)))
        yield first._replace(gate=gate, arguments=paths, wall=wall)


def in_order(rungs: Iterable[Rung]) -> list[Rung]:
    """By tier. A merged ticket's gate is left out where another does the same."""
    seen, kept = set(), []
    for rung in rungs:
        if rung.owner != "merged" or rung.identity not in seen:
            kept.append(rung)
        seen.add(rung.identity)
    return sorted(kept, key=lambda rung: rung.gate.tier)
