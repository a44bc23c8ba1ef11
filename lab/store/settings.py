"""lab.yaml."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from attrs import Factory, frozen

from lab.core.cost import Price
from lab.formats import limits
from lab.formats.document import Node
from lab.formats.errors import LabError
from lab.formats.text import decode
from lab.formats.wording import suggest
from lab.formats.yaml import read_yaml
from lab.store.files import read_bytes, shown
from lab.store.lab import Lab

OFFLINE = "offline"
CLIS = ("claude", "codex", "opencode")
SANDBOX_MODES = ("auto", "required", "off")
LOGINS = ("auto", "key", "subscription")
_KEYS = (
    *("agent", "model", "models", "budget_usd", "prices", "setup", "sandbox", "login"),
    *("agents", "subject", "checks"),
)


class Agent(NamedTuple):
    """For one of CLIS, `command` only says where its program is."""

    name: str
    command: tuple[str, ...] = ()
    credentials: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    sandbox: str = "off"
    login: str = "auto"
    where: str = ""


class Subject(NamedTuple):
    name: str
    command: tuple[str, ...]
    setup: tuple[str, ...] = ()
    hint: str = ""
    mcp: tuple[str, ...] = ()
    where: str = ""


class NamedCheck(NamedTuple):
    """A further check that a ticket's gate may name."""

    name: str
    command: tuple[str, ...]
    tier: str = ""
    wall: float = 0
    where: str = ""


@frozen
class Settings:
    agents: dict[str, Agent]
    default_agent: str = OFFLINE
    model: str | None = None
    models: dict[str, tuple[str, ...]] = Factory(dict)
    model_lines: dict[str, str] = Factory(dict)
    budget_usd: float | None = None
    prices: dict[str, Price] = Factory(dict)
    setup: tuple[str, ...] = ()
    setup_line: str = ""
    subject: Subject | None = None
    checks: dict[str, NamedCheck] = Factory(dict)

    def agent(self, name: str | None) -> Agent:
        name = name or self.default_agent
        if name not in self.agents:
            raise LabError(
                f'there is no agent "{name}". {suggest(name, self.agents)} '
                "Your own go under `agents:` in lab.yaml."
            )
        return self.agents[name]


def load_settings(lab: Lab) -> Settings:
    settings, problems = read_settings(lab)
    if problems:
        raise LabError(*problems)
    return settings


def read_settings(lab: Lab) -> tuple[Settings, tuple[str, ...]]:
    """What could be read, and what is wrong with the rest."""
    path = lab.settings_file
    data = read_bytes(path, 4 * limits.YAML_CHARS) if os.path.lexists(path) else b""
    return parse_settings(data, shown(path))


@lru_cache(maxsize=4)  # keyed on the content, so it cannot go stale
def parse_settings(data: bytes, file: str) -> tuple[Settings, tuple[str, ...]]:
    root = read_yaml(decode(data, file), file)
    keys = root.fields(_KEYS)
    sandbox = _sandbox(keys["sandbox"], "auto", "auto")
    login = keys["login"].choice(LOGINS, "auto")
    agents = {name: Agent(name, sandbox=sandbox, login=login) for name in CLIS}
    agents[OFFLINE] = Agent(OFFLINE)
    for name, node in keys["agents"].mapping().items():
        agents[name] = _agent(name, node, sandbox, login)
    default = keys["agent"].text(OFFLINE)
    if default not in agents:
        keys["agent"].complain(f'there is no agent "{default}". {suggest(default, agents)}')
    ladders = keys["models"].mapping()
    settings = Settings(
        agents=agents,
        default_agent=default,
        model=keys["model"].text() or None,
        models={phase: _ladder(node) for phase, node in ladders.items()},
        model_lines={phase: node.where for phase, node in ladders.items()},
        budget_usd=keys["budget_usd"].amount(),
        prices={model: _price(node) for model, node in keys["prices"].mapping().items()},
        setup=keys["setup"].argv(),
        setup_line=keys["setup"].where,
        subject=_subject(keys["subject"]) if keys["subject"].given else None,
        checks={name: _check(name, node) for name, node in keys["checks"].mapping().items()},
    )
    return settings, tuple(dict.fromkeys(root.problems))


def _sandbox(node: Node, default: str, asked: str) -> str:
    """`true` asks for the sandbox on the terms of `asked`."""
    shorthand = {"true": asked, "yes": asked, "on": asked, "false": "off", "no": "off"}
    return shorthand.get(node.text().lower()) or node.choice(SANDBOX_MODES, default)


def _agent(name: str, node: Node, sandbox: str, login: str) -> Agent:
    built_in = name in CLIS or name == OFFLINE
    keys = node.fields(
        ("command", "credentials", "env", "sandbox", "login"), () if built_in else ("command",)
    )
    env = keys["env"].mapping()
    named = [(item.text(), item) for item in keys["credentials"].items()]
    for variable, place in (*named, *env.items()):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
            # Not quoted back: the usual mistake here is to paste the secret itself.
            place.complain("this is not a variable's name. Write a name such as MY_API_KEY.")
    return Agent(
        name,
        keys["command"].argv(),
        keys["credentials"].texts(),
        tuple((variable, value.verbatim()) for variable, value in env.items()),
        _sandbox(keys["sandbox"], sandbox if name in CLIS else "off", sandbox),
        keys["login"].choice(LOGINS, login),
        node.where,
    )


def _ladder(node: Node) -> tuple[str, ...]:
    if not node.items():
        node.complain(f"{node.name} names no model. Write one, or a list such as [small, large].")
    return node.texts()


def _price(node: Node) -> Price:
    keys = node.fields(("input", "output", "cached_input"), ("input", "output"))
    read, cached = keys["input"].amount() or 0, keys["cached_input"].amount()
    return Price(read, keys["output"].amount() or 0, read if cached is None else cached)


def _subject(node: Node) -> Subject:
    keys = node.fields(("name", "command", "setup", "hint", "mcp"), ("name",))
    name = keys["name"].text()
    if keys["name"].given and not re.fullmatch(r"\w[\w.+-]*", name):
        keys["name"].complain(f'"{name}" cannot be a command\'s name. Write one such as my-tool.')
    if not (keys["command"].given or keys["mcp"].given or node.problems):
        node.complain('subject has no "command". Add `command: [./bin/my-tool]`.')
    command, setup, mcp = (keys[key].argv() for key in ("command", "setup", "mcp"))
    return Subject(name, command, setup, keys["hint"].text(), mcp, node.where)


def _check(name: str, node: Node) -> NamedCheck:
    if not isinstance(node.value, dict) and node.given:
        return NamedCheck(name, node.argv(), where=node.where)
    keys = node.fields(("command", "tier", "wall"), ("command",))
    tier = keys["tier"].choice(("t0", "t1", "t2"), "").upper()
    return NamedCheck(name, keys["command"].argv(), tier, keys["wall"].duration(), node.where)
