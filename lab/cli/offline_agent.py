"""`sense-lab offline-agent`: the program of the default agent."""

from lab.bench.offline.agent import serve_offline
from lab.cli.verb import verb


@verb("agent: offline", {0: "done", 75: "it has no rules for this phase"})
def command() -> int:
    """Do a phase or an arm with no model. The crank starts this; a person has no need to."""
    return serve_offline()
