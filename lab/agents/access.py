"""An agent's credentials: where logins are found, which one it gets, and who is billed.

Asking writes nothing.
"""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lab.core.cost import BUDGET_KEY, price_of, unenforceable
from lab.core.redact import url_secrets
from lab.formats import LabError
from lab.store.files import read_json
from lab.store.settings import Settings

if TYPE_CHECKING:
    from lab.agents.kind import Agent

Billing = Literal["key", "subscription"]
Env = Mapping[str, str]
_SECRET = r"(?i)(.*[-_])?((api)?key|token|secret|password|pat|auth|authorization|cookie)([-_].*)?"
_RANDOM = r"(?=.*\d)[\w+=/.~-]{20,}"


class Login(NamedTuple):
    """One way to pay for a model. `source` is its variable or file, and `files` go into HOME.

    `variables` are those that choose it, where `source` is not one. With the variable `switch`
    set, the CLI uses no login that lacks that switch.
    """

    billed_as: Billing
    source: str
    secrets: tuple[str, ...]
    env: Mapping[str, str] = {}
    files: Mapping[str, Any] = {}
    expired: bool = False
    variables: tuple[str, ...] = ()
    switch: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return self.variables or (self.source,)

    def __str__(self) -> str:
        return f"{self.source} ({'an API key' if self.billed_as == 'key' else 'a subscription'})"


def from_variable(
    env: Env, name: str, kind: Billing = "key", given_as: str = ""
) -> Iterator[Login]:
    if value := env.get(name, "").strip():
        yield Login(kind, name, (value,), {given_as or name: value})


def is_secret(name: str) -> bool:
    """By the name of a variable or a header. A region or a team must not be masked."""
    return bool(re.fullmatch(_SECRET, name)) and not name.endswith(("_FILE", "_URL"))


def secrets_in(variables: Env) -> tuple[str, ...]:
    """What to mask of variables that are passed on for a provider."""
    found = []
    for name, value in variables.items():
        found += [value] if is_secret(name) else url_secrets(value)
        for line in value.splitlines() if name.endswith("_HEADERS") else ():
            header, _, content = line.partition(":")
            words = content.split()[-1:]  # the credential, without a scheme such as Bearer
            if is_secret(header.strip()) or re.fullmatch(_RANDOM, "".join(words)):
                found += content.strip(), *words
    return tuple(filter(None, dict.fromkeys(found)))


def saved(env: Env, variable: str, default: str, name: str) -> tuple[str, dict[str, Any]]:
    """The JSON file `name`, in the folder that `variable` names, else in `default` under HOME."""
    source = os.path.normpath(f"{env.get(variable) or f'~/{default}'}/{name}")
    return source, read_json(Path(os.path.realpath(os.path.expanduser(source))))


def text_at(data: Any, *keys: str) -> str:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, str) else ""


def has_passed(milliseconds: object) -> bool:
    return isinstance(milliseconds, int | float) and 0 < milliseconds / 1000 < time.time()


class Access(NamedTuple):
    """An agent's credentials: those that lab.yaml names, and one `login` apart from the `others`.

    `unset` and `unusable` say what is wrong with the former and the latter, with the remedy.
    """

    env: dict[str, str]
    secrets: tuple[str, ...]
    login: Login | None
    others: tuple[Login, ...]
    unset: str | None
    unusable: str | None

    @property
    def blocked(self) -> str | None:
        return self.unset or self.unusable

    def stage(self, home: Path) -> None:
        """A process with this `home` and `env` finds the same login: so a phase launches arms."""
        for name, content in self.login.files.items() if self.login else ():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).touch(0o600)
            (home / name).write_text(json.dumps(content))


def access_of(agent: "Agent", model: str | None) -> Access:
    """The login is of the kind that `login:` asks for: one that lab.yaml names, else a key."""
    kind, named = agent.kind, {*agent.credentials, *agent.env}
    declared = {name: os.environ[name] for name in agent.credentials if os.environ.get(name)}
    access = Access(declared, tuple(declared.values()), None, (), _unset(agent, None), None)
    users = {name: v for name, v in os.environ.items() if not name.startswith(kind.own_settings)}
    env = users | declared | agent.env
    try:
        found, remedy = list(kind.logins(env, model)), kind.how_to_log_in(env, model)
    except LabError as error:
        return access._replace(unusable=f"{agent.where}: {error}")

    def rank(login: Login) -> tuple[int, bool]:
        return -len(login.names) if named.issuperset(login.names) else 0, login.billed_as != "key"

    found.sort(key=rank)
    login = next((login for login in found if agent.login in ("auto", login.billed_as)), None)
    if switched := [each for each in found if each.switch in named]:
        found, login = switched, switched[0]
    passed = {name: env[name] for name in kind.provider_variables(env, model) if env.get(name)}
    secrets = access.secrets + secrets_in(passed) + kind.provider_secrets(env, model)
    access = access._replace(
        env=passed | declared,
        secrets=tuple(dict.fromkeys(secrets)),
        unset=_unset(agent, login),
        unusable=_fault(agent, login, found, remedy),
    )
    if login is None:
        return access
    others = tuple(other for other in found if other is not login)
    secrets = access.secrets + login.secrets
    return access._replace(
        env={**access.env, **login.env}, secrets=secrets, login=login, others=others
    )


def _unset(agent: "Agent", login: Login | None) -> str | None:
    """A login that copies what a variable points to empties it, also for a phase's arms."""
    emptied = os.environ.keys() & (login.env if login else ())
    absent = [name for name in agent.credentials if not (os.environ.get(name) or name in emptied)]
    needs = f"{agent.where}: agent {agent.name} needs {', '.join(absent)}"
    return f"{needs}, which is not set. Export it." if absent else None


def _fault(
    agent: "Agent", login: Login | None, found: list[Login], remedy: str | None
) -> str | None:
    if login and login.expired:
        return f"the login in {login.source} has expired. Run {agent.name} once to renew it."
    if not login and found:
        return (
            f"lab.yaml says `login: {agent.login}`, but {agent.name} has only {found[0]}. "
            f"Remove that line, or add the login. {remedy or ''}"
        )
    if not login and remedy and not agent.credentials:
        return f"{agent.name} has no login. {remedy}"
    return None


def billing(agent: "Agent", model: str | None) -> str | None:
    """Which credential a launch would bill, never its value."""
    access = access_of(agent, model)
    if access.unusable:
        return f"nothing, because {access.unusable}"
    if not access.login:
        return ", ".join(agent.credentials) or None
    for other in access.others:
        if other.billed_as != access.login.billed_as:
            return f"{access.login}. To use {other}, write `login: {other.billed_as}` in lab.yaml."
    return str(access.login)


def require_price(agent: "Agent", model: str | None, settings: Settings, flag: str = "") -> None:
    """A budget, lab.yaml's or a `flag`'s, needs a price for an agent that reports no cost."""
    is_costed = agent.kind.reports_cost or price_of(settings.prices, model)
    if (flag or settings.budget_usd is not None) and not is_costed:
        fact = f"{agent.name} reports tokens and no cost"
        raise LabError(unenforceable(fact, model, flag or BUDGET_KEY))
