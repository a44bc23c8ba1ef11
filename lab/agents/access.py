"""The credential that an agent gets."""

import json
import os
from pathlib import Path

from attrs import Factory, evolve, frozen

from lab.store.settings import CLIS, Agent


@frozen
class Access:
    """`blocked` says why there is no login, with the remedy. `source` names the login in use,
    and `withheld` the variables of those that are not."""

    env: dict[str, str] = Factory(dict)
    secrets: tuple[str, ...] = ()
    blocked: str | None = None
    source: str = "its credentials"
    withheld: tuple[str, ...] = ()


def stage(agent: Agent, model: str | None, home: Path) -> Access:
    """Put `agent`'s login into `home` and the returned variables.

    A process started with both can stage it again: that is how a phase launches arms.
    """
    access = grant(agent, model, home)
    if agent.sandbox == "off":
        return access
    from lab.process.private import VARIABLE, private_places

    return evolve(access, env=access.env | {VARIABLE: json.dumps(private_places())})


def grant(agent: Agent, model: str | None, home: Path) -> Access:
    """As `stage`, for the agent itself."""
    absent = [name for name in agent.credentials if not os.environ.get(name)]
    env = {name: os.environ[name] for name in agent.credentials if name not in absent}
    blocked = f"agent {agent.name} needs {', '.join(absent)}, which is not set. Export it."
    declared = Access(env, tuple(env.values()), blocked if absent else None)
    return _with_login(declared, agent, model, home) if agent.name in CLIS else declared


def _with_login(declared: Access, agent: Agent, model: str | None, home: Path) -> Access:
    from lab.agents.choice import choose

    login, others, urls, blocked = choose(agent, model)
    if login is None:
        return evolve(declared, env=urls | declared.env, blocked=declared.blocked or blocked)
    for name, content in login.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch(0o600)
        (home / name).write_text(json.dumps(content))
    withheld = tuple(other.source for other in others if other.source not in login.env)
    return Access(
        urls | declared.env | login.env,
        (*declared.secrets, *login.secrets),
        declared.blocked or blocked,
        login.source,
        withheld,
    )
