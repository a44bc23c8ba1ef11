"""`sense-lab bench-phase`: what the `run:` plans of the repo set run."""

import importlib
import os

import click

from lab.cli.verb import flag, verb
from lab.core.cost import FREE
from lab.formats.duration import parse_duration
from lab.store.files import fault
from lab.turn.phase import Blocked, Phase, Verdict, serve

# Each is the function of its name, in this module of lab.bench.phases.
_PHASES = {
    "index": "index",
    **dict.fromkeys(("minibench", "preflight", "validate", "bench"), "trials"),
    **dict.fromkeys(("report", "harvest", "board"), "findings"),
    "handoff": "handoff",
}
_WITH_ARMS = ("minibench", "validate", "bench")


@verb("run: [sense-lab, bench-phase, minibench, -arm-wall, 9m]", {0: "done", 75: "blocked"})
@click.argument("name", metavar="PHASE", type=click.Choice(list(_PHASES)))
@flag("arm-wall", metavar="TIME", help="The longest that one arm may run.")
def command(name: str, arm_wall: str | None) -> int:
    """Do one phase of the repo set. A plan's `run:` starts this; a person has no need to."""
    if (name in _WITH_ARMS) != (arm_wall is not None):
        raise click.UsageError(
            f"{', '.join(_WITH_ARMS)} need -arm-wall, and no other phase takes it."
        )
    try:
        arguments = [] if arm_wall is None else [parse_duration(arm_wall)]
    except ValueError as error:
        raise click.UsageError(f'-arm-wall "{arm_wall}" {error}') from None
    function = getattr(importlib.import_module(f"lab.bench.phases.{_PHASES[name]}"), name)

    def run(phase: Phase) -> Verdict | Blocked:
        try:
            outcome: Verdict | Blocked = function(phase, *arguments)
            return outcome
        finally:
            # With no report at all, the cost of a phase that holds credentials is unknown.
            if fault(os.environ["LAB_USAGE"]):
                phase.spend(FREE)

    return serve(run)
