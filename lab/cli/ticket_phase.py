"""`sense-lab ticket-phase`: what the `run:` plans of the ticket set run."""

import importlib

import click

from lab.cli.verb import verb
from lab.fleet.phases.phase import TicketPhase
from lab.formats.errors import LabError
from lab.turn.phase import Blocked, Phase, Verdict, serve

_PHASES = ("begin", "freeze", "verify", "decide", "merge", "escalate")


@verb("run: [sense-lab, ticket-phase, verify]", {0: "done", 75: "blocked"})
@click.argument("name", metavar="PHASE", type=click.Choice(_PHASES))
def command(name: str) -> int:
    """Do one phase of the ticket set. A plan's `run:` starts this; a person has no need to."""
    module = importlib.import_module(f"lab.fleet.phases.{name}")

    def run(phase: Phase) -> Verdict | Blocked:
        try:
            outcome: Verdict | Blocked = module.run(TicketPhase(phase))
        except LabError as error:
            return Blocked(str(error))
        return outcome

    return serve(run)
