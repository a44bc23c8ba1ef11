"""Before any work: can the project's gates say anything about this base?"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from lab.gates.project import ProjectGate
from lab.gates.report import PASSED, RUN, Outcome
from lab.gates.room import SetupError
from lab.gates.rungs import SETUP, setup_rung
from lab.gates.runs import Runs
from lab.gates.ticket.gate import Gate
from lab.git.revision import Revision


class Footing(NamedTuple):
    """`dropped` gives the outcome of each suite of the lab's own choosing that is let go.

    `unfit` is a gate that stands in the way, and `excused` the tests that do not pass. `commands`
    are those that the gates ran.
    """

    dropped: dict[str, Outcome]
    unfit: Outcome | None
    excused: list[str]
    commands: dict[str, str]

    @property
    def notes(self) -> list[str]:
        return [
            f"The project's {name} suite is not a gate. It cannot pass on the base: {o.summary}."
            for name, o in self.dropped.items()
        ]


def footing(
    runs: Runs,
    base: Revision,
    gates: Sequence[ProjectGate],
    tickets_gates: Callable[[], Iterable[Gate]],
    is_mending: bool,
) -> Footing:
    """Raises SetupError if the base cannot be set up."""
    runs.of(setup_rung(), base)
    chosen = {each.gate.id for each in gates if each.is_default}
    if runs.change.ticket.rests_on_the_project:
        chosen = set()
    dropped: dict[str, Outcome] = {}
    excused: list[str] = []
    commands = {}
    for rung in (rung for rung in runs.change.rungs if rung.owner == "project"):
        outcome = runs.of(rung, base)
        if _is_unfit(outcome):  # one flake must not cost the night
            with runs.place.alone():
                runs.place.forget(base)
                outcome = runs.of(rung, base)
        commands[rung.id] = outcome.command
        if not _is_unfit(outcome):
            if results := outcome.results:
                excused += [
                    *(t for t, s in results.tests.items() if s != PASSED),
                    *results.unloaded,
                ]
        elif rung.id in chosen and not _is_used(rung.gate, tickets_gates()):
            dropped[rung.id] = outcome
        elif not is_mending or outcome.result == "error":
            return Footing(dropped, outcome, excused, commands)
    ticket = runs.change.ticket
    is_unheld = commands.keys() == dropped.keys() and not (ticket.ladder or ticket.oath)
    unfit = next(iter(dropped.values()), None) if is_unheld else None
    return Footing(dropped, unfit, excused, commands)


def blocking(unfit: Outcome) -> Outcome:
    return evolve(unfit, result="error", summary=f"it cannot pass on the base: {unfit.summary}")


def unprepared(error: SetupError) -> Outcome:
    return Outcome("error", f"on the base, {error}", id=SETUP)


def _is_unfit(outcome: Outcome) -> bool:
    results = outcome.results
    if outcome.result == "error" or results is None or RUN in results.files:
        return outcome.stops
    return bool(results.tests or results.unloaded) and not results.ids(PASSED)


def _is_used(suite: Gate, gates: Iterable[Gate]) -> bool:
    """Two `run` gates have nothing in common unless they start the same suite."""
    alike = (gate for gate in gates if gate.check == suite.check)
    return any(g.check != "run" or re.search(r"npm (run )?test", g.given[0]) for g in alike)
