"""Whether an agent runs in the sandbox. If it does, so does all that runs its code."""

from lab.agents.kind import Agent
from lab.agents.settings import agent_named, read_let_through
from lab.process.command import Reach
from lab.process.sandbox import unavailable
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State

INSTALL = "On Linux, install bubblewrap and allow it user namespaces"


def confinement(lab: Lab, settings: Settings, agent: Agent) -> Reach | None:
    """What every sandboxed command of this lab may touch, or None where there is no sandbox."""
    if agent.sandbox == "off" or unavailable():
        return None
    allowed = settings.section(read_let_through)
    return Reach(
        writable=tuple(lab.root / path for path in allowed.writable),
        readable=tuple(lab.root / path for path in allowed.readable),
        needed=(lab.root,),
    )


def confining_agent(state: State, asked: str | None = None) -> Agent:
    """Commands run what the agents that edit have written, so the strictest of those counts."""
    settings, chosen = state.settings, asked or state.chosen("agent")
    editing = [plan.phase for plan in state.plans.plans.values() if plan.edits and not plan.run]
    names = (settings.cast(phase, chosen, None)[0] for phase in editing or [""])
    agents = (agent_named(settings, name) for name in names)
    return max(agents, key=lambda agent: ("off", "auto", "required").index(agent.sandbox))


def agent_of(job: Job) -> Agent:
    """The one that it launches, or else the one as which it is confined."""
    if job.plan.uses_agent:
        return agent_named(job.state.settings, job.agent)
    return confining_agent(job.state, job.agent)


def absent_sandbox(agent: Agent) -> str | None:
    if agent.sandbox != "required" or not unavailable():
        return None
    return (
        f"lab.yaml says `sandbox: required`, but {unavailable()}. "
        f"{INSTALL}, or write `sandbox: auto`."
    )


def missed_sandbox(agent: Agent) -> str | None:
    """What to tell a person whose `sandbox: auto` falls back to none on this machine."""
    if agent.sandbox != "auto" or not unavailable():
        return None
    return (
        f"Agent {agent.name} is NOT sandboxed, since {unavailable()}, so it can do all that you "
        f"can. {INSTALL}, or accept this with `sandbox: off` in lab.yaml."
    )
