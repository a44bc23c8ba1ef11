"""Climbing the ladder: each gate in turn, then its frozen form, until one is red."""

from collections.abc import Callable, Iterator
from pathlib import Path
from shlex import join
from typing import NamedTuple

from attrs import evolve

from lab.gates.checks import commands
from lab.gates.checks.table import CHECKS
from lab.gates.log import Log
from lab.gates.oath.runner import run_oath
from lab.gates.replay import Replay
from lab.gates.report import Outcome
from lab.gates.settings import NamedCheck
from lab.gates.site import Site
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket

OATH, FROZEN = "oath", "frozen"


class Ladder(NamedTuple):
    """One ticket's gates at one site. `checks` are those of the lab.yaml in `settings_folder`."""

    ticket: Ticket
    settings_folder: Path
    checks: dict[str, NamedCheck]
    site: Site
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
        if gate.check in CHECKS:
            return CHECKS[gate.check].run(site, gate.arguments)
        return commands.named(site, self.checks[gate.check], gate.arguments, self.settings_folder)


def is_only_drift(outcome: Outcome) -> bool:
    return outcome.result == "fail" and bool(outcome.drift) and not outcome.failure


def _as(gate: Gate, outcome: Outcome) -> Outcome:
    return evolve(
        outcome, id=gate.id, tier=gate.tier, check=gate.check, line=gate.line, column=gate.column
    )
