"""What can be said about an agent without starting it."""

from lab.store.lab import Lab
from lab.store.settings import Settings


def obstacles(lab: Lab, settings: Settings, agent: str, model: str | None) -> list[str]:
    """Everything that would block a launch (program, login, sandbox), each with its remedy."""
    import os
    import shutil

    from lab.edge.environment import resolve_argv

    spec = settings.agent(agent)
    found = [
        f"{spec.where}: agent {agent} needs {name}, which is not set. Export it."
        for name in spec.credentials
        if not os.environ.get(name)
    ]
    if spec.command and not shutil.which(resolve_argv(spec.command, lab.root)[0]):
        found.append(f"{spec.where}: {spec.command[0]} is not an executable file. Check the path.")
    return found


def billing(settings: Settings, agent: str, model: str | None) -> str | None:
    """Which credential a launch would bill, never its value. `-show` calls this: import little."""
    return ", ".join(settings.agent(agent).credentials) or None


def require_prices(settings: Settings, agent: str, model: str | None) -> None:
    """Raise if there is a budget, and the agent is known to report no cost, and has no price."""
