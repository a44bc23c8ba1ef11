"""Who answers in a run: what is recorded at consent, and checked again before the launch."""

from lab.agents.kind import Agent
from lab.bench.arms.subject import REPO_MAP, digests_of, subjects_of
from lab.bench.settings import NONE, read_subjects
from lab.bench.study.member import ArmTerms
from lab.store.lab import Lab
from lab.store.settings import Settings


def arm_terms(
    lab: Lab, settings: Settings, agent: Agent, model: str | None, subject: str
) -> ArmTerms:
    """It holds no path of the lab's, so that a lab can move."""
    terms = ArmTerms(subject, agent.name, agent.command, model)
    located = subjects_of(lab, settings).get(subject)
    if subject == NONE or not located:
        return terms
    written = settings.section(read_subjects).get(subject, REPO_MAP)
    tool = {key: list(getattr(written, key)) for key in ("command", "setup", "mcp")}
    return terms._replace(
        tool=tool | {"name": written.name, "hint": located.hint}, programs=digests_of(located)
    )
