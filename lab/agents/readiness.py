"""What can be said about an agent without starting it."""

import os

from lab.core.cost import price_of, unenforceable
from lab.formats.errors import LabError
from lab.store.lab import Lab
from lab.store.settings import CLIS, Agent, Settings


def obstacles(lab: Lab, settings: Settings, agent: str, model: str | None) -> list[str]:
    """Everything that would block a launch (program, login, sandbox), each with its remedy."""
    spec = settings.agent(agent)
    found = [
        f"{spec.where}: agent {agent} needs {name}, which is not set. Export it."
        for name in spec.credentials
        if not os.environ.get(name)
    ]
    problems = [absent_program(lab, spec)]
    if agent in CLIS:
        from lab.agents.choice import choose

        problems.append(choose(spec, model).blocked)
    if spec.sandbox == "required":
        problems.append(absent_sandbox())
    return found + [problem for problem in problems if problem]


def absent_program(lab: Lab, agent: Agent) -> str | None:
    import shutil

    from lab.process.environment import resolve_argv

    path = dict(agent.env).get("PATH")
    if agent.command and not shutil.which(resolve_argv(agent.command, lab.root)[0], path=path):
        return f"{agent.where}: {agent.command[0]} is not an executable file. Check the path."
    if agent.name in CLIS and not agent.command and not shutil.which(agent.name, path=path):
        from lab.agents.kind import adapter

        return (
            f"{agent.name} is not on PATH. Install it (npm install -g {adapter(agent.name).PACKAGE}"
            f"), or say where it is in lab.yaml: `agents: {{{agent.name}: {{command: [PATH]}}}}`."
        )
    return None


def absent_sandbox() -> str | None:
    from lab.process.sandbox import unavailable

    return (why := unavailable()) and (
        f"lab.yaml says `sandbox: required`, but {why}. "
        "Install bubblewrap and allow it user namespaces, or write `sandbox: auto`."
    )


def billing(settings: Settings, agent: str, model: str | None) -> str | None:
    """Which credential a launch would bill, never its value. `-show` calls this: import little."""
    spec = settings.agent(agent)
    declared = ", ".join(spec.credentials) or None
    if agent not in CLIS:
        return declared
    from lab.agents.choice import choose

    login, others, _, blocked = choose(spec, model)
    if blocked or not login:
        return f"nothing, because {blocked}" if blocked else declared
    if other := next((other for other in others if other.kind != login.kind), None):
        return f"{login}. To use {other}, write `login: {other.kind}` in lab.yaml."
    return str(login)


def require_prices(settings: Settings, agent: str, model: str | None) -> None:
    """Raise if there is a budget, and the agent is known to report no cost, and has no price."""
    if settings.budget_usd is None or agent not in CLIS or price_of(settings.prices, model):
        return
    from lab.agents.kind import adapter

    if not adapter(agent).REPORTS_COST:
        raise LabError(unenforceable(f"{agent} reports tokens and no cost", model))
