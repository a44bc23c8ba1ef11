"""Whether an attempt could write lab.yaml or the plans. If none can, an edit is a person's."""

from collections.abc import Iterable
from pathlib import Path

from lab.agents.confinement import INSTALL, agent_of, confinement, confining_agent
from lab.agents.settings import read_let_through
from lab.process.mounts import lets_write
from lab.process.sandbox import unavailable
from lab.store.files import shown
from lab.store.job import Job

# These run an agent's code only in that agent's sandbox. Other verbs, such as `verify`, do not.
_GATES, _ARMS = ("sense-lab", "ticket-phase"), ("sense-lab", "bench-phase")


def exposure_of(job: Job, watched: Iterable[Path]) -> str | None:
    """Why it could change one of `watched`, and the remedy. None if it could not."""
    state, command = job.state, job.plan.run[:2]
    if command not in ((), _GATES, _ARMS):
        return "a `run:` command of your own never is. Edit while it does not run."
    # The gates know nothing of an -agent that holds for one command.
    for agent in (agent_of(job), *([confining_agent(state)] if command == _GATES else [])):
        if agent.sandbox == "off":
            return f"agent {agent.name} is not. Give it `sandbox: auto` in lab.yaml."
        if not confinement(state.lab, state.settings, agent):
            return f"{unavailable()}. {INSTALL}."
    opened = [state.lab.root / path for path in state.settings.section(read_let_through).writable]
    writable = job.checkout, job.folder, *opened
    if path := next((path for path in watched if lets_write(writable, path)), None):
        return f"this sandbox could write {shown(path)}. Keep that out of what is let through."
    return None
