"""Climbing the ladder: each gate in turn, then its frozen form, until one is red."""

from collections.abc import Callable, Iterator
from pathlib import Path
from shlex import join

from attrs import evolve, frozen

from lab.gates.checks import commands, static
from lab.gates.checks.junit import run_junit
from lab.gates.checks.ledger import ledger_roundtrip
from lab.gates.checks.pytests import pytest_outcome, run_pytest
from lab.gates.log import Log
from lab.gates.oath.runner import run_oath
from lab.gates.replay import Replay
from lab.gates.report import Outcome
from lab.gates.settings import NamedCheck
from lab.gates.site import Site
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket
from lab.git.worktree import WorkingTree

OATH, FROZEN = "oath", "frozen"


@frozen
class Ladder:
    ticket: Ticket
    lab: Path
    settings_folder: Path
    checks: dict[str, NamedCheck]
    site: Site
    work: WorkingTree
    base: str | None
    steps: Path | None
    replay: Replay | None
    log: Log

    def climb(self, starting: Callable[[Gate], None]) -> Iterator[Outcome]:
        stopper = None
        for gate in self._rungs():
            if stopper:
                yield _as(gate, Outcome("skipped", f"{stopper} stopped the ladder"))
                continue
            starting(gate)
            yield (outcome := self._both_forms(gate))
            # Drift blocks, but a red gate further up outranks it and must still be found.
            if outcome.stops and not is_only_drift(outcome):
                stopper = gate.id

    def _rungs(self) -> list[Gate]:
        gates = self.ticket.ladder
        if self.ticket.oath:
            gates.append(Gate(OATH, self.ticket.oath_line, 1, "", "T1", "var"))
        if self.replay and (arguments := self.replay.unclaimed()) is not None:
            gates.append(Gate(FROZEN, 0, 0, "", "T1", "pytest", (join(arguments),)))
        return sorted(gates, key=lambda gate: gate.tier)

    def _both_forms(self, gate: Gate) -> Outcome:
        if self.replay and gate.id == FROZEN:
            return self._logged(
                gate, self.replay.pytest(gate.arguments, own_files=False), self.replay
            )
        outcome = _as(gate, self._run(gate))
        self.log.append(outcome)
        if not self.replay or (outcome.stops and not is_only_drift(outcome)):
            return outcome
        if gate.id == OATH and self.steps:
            again: Outcome | None = self.replay.oath(self.steps)
        else:
            again = self.replay.gate(gate)
        if not again:
            return outcome
        again = self._logged(gate, again, self.replay)
        if again.stops:
            return evolve(again, toothless=outcome.toothless, drift=again.drift or outcome.drift)
        return evolve(outcome, summary=f"{outcome.summary}; {again.summary}")

    def _logged(self, gate: Gate, replayed: Outcome, replay: Replay) -> Outcome:
        outcome, commit = _as(gate, replayed), replay.files.commit
        self.log.append(outcome, commit)
        return evolve(outcome, summary=f"as frozen at {commit[:12]}: {outcome.summary}")

    def _run(self, gate: Gate) -> Outcome:
        site = self.site
        if gate.id == OATH and self.steps:
            return run_oath(self.ticket, self.steps, site)
        match gate.check:
            case "py_compile":
                return static.py_compile(site, self.work, self.base)
            case "ledger_roundtrip":
                return ledger_roundtrip(site, self.lab, site.folder)
            case "ruff":
                return static.ruff(site, gate.arguments)
            case "mypy":
                return static.mypy(site, gate.arguments)
            case "pytest":
                return pytest_outcome(site, run_pytest(site, gate.arguments))
            case "junit":
                return run_junit(site, gate.command).outcome()
            case "run":
                return commands.run(site, gate.command)
        return commands.named(site, self.checks[gate.check], gate.arguments, self.settings_folder)


def is_only_drift(outcome: Outcome) -> bool:
    return outcome.result == "fail" and bool(outcome.drift) and not outcome.failure


def _as(gate: Gate, outcome: Outcome) -> Outcome:
    return evolve(
        outcome, id=gate.id, tier=gate.tier, check=gate.check, line=gate.line, column=gate.column
    )
