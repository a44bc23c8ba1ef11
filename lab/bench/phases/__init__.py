"""The commands of the `repo` and `study` sets. Each takes a `Phase`, and gives a verdict."""

from importlib import import_module

from lab.bench.phases.briefing import briefed
from lab.core.cost import FREE
from lab.core.plan import AUTO
from lab.store.protocol import UsageLog
from lab.turn.needs import Needs
from lab.turn.phase import Phase

DRAFT, SCENARIO, INDEX, CELLS = "scenario.draft.yaml", "scenario.yaml", "index.json", "cells.json"
SCORED, VOID = "SCORED", "VOID"
BENCH_PHASES = {
    "index": Needs((AUTO,)),
    "minibench": Needs(("PROCEED", "REQUESTION", "NO-ANCHOR"), reads=(DRAFT, INDEX)),
    "preflight": Needs((AUTO,)),
    "validate": Needs(("PAY", "DO-NOT-PAY"), reads=(SCENARIO, DRAFT, INDEX)),
    "bench": Needs((AUTO,), reads=(SCENARIO, INDEX)),
    "report": Needs(("WIN", "DIAGNOSIS"), reads=(CELLS, SCENARIO)),
    "harvest": Needs(("WIN CONFIRMED", "DoD FAIL"), reads=(CELLS, SCENARIO)),
    "board": Needs((AUTO,), reads=(CELLS, SCENARIO)),
    "handoff": Needs((AUTO,)),
    "arm": Needs((SCORED, VOID)),
}
WITH_ARMS = ("minibench", "validate", "bench", "arm")
# Each is the function of its name, in the module of its name unless it is here.
_MODULES = dict.fromkeys(("minibench", "preflight", "validate", "bench"), "trials")
_MODULES |= dict.fromkeys(("report", "harvest", "board"), "findings")


def serve_bench_phase(name: str, *arm_wall: float) -> int:
    function = getattr(import_module(f"{__name__}.{_MODULES.get(name, name)}"), name)
    phase = Phase()
    try:
        return phase.serve(lambda: briefed(phase, function(phase, *arm_wall), DRAFT))
    finally:
        # With no spend at all, the cost of a phase that holds credentials would be unknown.
        if not UsageLog(phase.assignment.usage, None).spent:
            phase.assignment.report(**FREE.as_data())
