"""Which one of a CLI's logins is used."""

import os
from typing import NamedTuple

from lab.agents.kind import adapter
from lab.agents.login import Login
from lab.formats.errors import LabError
from lab.store.settings import Agent

_SETTINGS = ("CLAUDE_CODE_USE_", "OPENCODE_CONFIG")


class Choice(NamedTuple):
    """`urls` are the base URL variables that are set. `blocked` comes with its remedy."""

    login: Login | None
    others: tuple[Login, ...]
    urls: dict[str, str]
    blocked: str | None


def choose(agent: Agent, model: str | None) -> Choice:
    """Of the kind that `login:` asks for: one that lab.yaml names, else a key, else the rest."""
    cli, named = adapter(agent.name), {*agent.credentials, *dict(agent.env)}
    # Only lab.yaml may configure a CLI; the user's own variables just say where things are.
    env = {k: v for k, v in os.environ.items() if k in named or not k.startswith(_SETTINGS)}
    env |= dict(agent.env)
    try:
        found = list(cli.logins(env, model))
        remedy, blocked = cli.how_to_log_in(env, model), None
    except LabError as error:
        return Choice(None, (), {}, f"{agent.where}: {error}")
    found.sort(key=lambda login: (login.source not in named, login.kind != "key"))
    login = next((login for login in found if agent.login in ("auto", login.kind)), None)
    if login and login.expired:
        blocked = f"the login in {login.source} has expired. Run {agent.name} once to renew it."
    elif not login and found:
        blocked = (
            f"lab.yaml says `login: {agent.login}`, but {agent.name} has only {found[0]}. "
            f"Remove that line, or add the login. {remedy or ''}"
        )
    elif not login and remedy and not agent.credentials:
        blocked = f"{agent.name} has no login. {remedy}"
    urls = {name: env[name] for name in cli.base_urls(env, model) if env.get(name)}
    return Choice(login, tuple(other for other in found if other is not login), urls, blocked)
