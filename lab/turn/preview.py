"""A turn up to its first write. `-show` loads this, and nothing that could launch."""

from lab.agents.access import require_price
from lab.agents.settings import agent_named
from lab.store.job import Job, next_job
from lab.store.state import State


def preview(state: State, agent: str | None = None, model: str | None = None) -> Job | None:
    """The launch that is owed, if there is one and no other crank is at it."""
    if state.running or not state.position.owes:
        return None
    job = next_job(state, agent, model)
    require_fit(job)
    return job


def require_fit(job: Job) -> None:
    agent = agent_named(job.state.settings, job.agent)
    if job.plan.uses_agent:
        require_price(agent, job.model, job.state.settings)
