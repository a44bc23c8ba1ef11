"""`sense-lab ticket-phase`: what the `run:` plans of the ticket set run."""

import click

from lab.cli.verb import verb
from lab.fleet.phases import TICKET_PHASES, serve_ticket_phase


@verb("run: [sense-lab, ticket-phase, verify]", {0: "done", 75: "blocked"})
@click.argument("name", metavar="PHASE", type=click.Choice(list(TICKET_PHASES)))
def command(name: str) -> int:
    """Do one phase of the ticket set. A plan's `run:` starts this; a person has no need to."""
    return serve_ticket_phase(name)
