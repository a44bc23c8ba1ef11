"""The credential that an agent gets."""

import os
from pathlib import Path

from attrs import Factory, frozen

from lab.store.settings import Agent


@frozen
class Access:
    """`blocked` says why there is no login, with the remedy."""

    env: dict[str, str] = Factory(dict)
    secrets: tuple[str, ...] = ()
    blocked: str | None = None


def stage(agent: Agent, model: str | None, home: Path) -> Access:
    """Put `agent`'s login into `home` and the returned variables.

    A process started with both can stage it again: that is how a phase launches arms.
    """
    absent = [name for name in agent.credentials if not os.environ.get(name)]
    env = {name: os.environ[name] for name in agent.credentials if name not in absent}
    blocked = f"agent {agent.name} needs {', '.join(absent)}, which is not set. Export it."
    return Access(env, tuple(env.values()), blocked if absent else None)
