"""`agent`, `agents`, `sandbox`, `let_through` and `login` in lab.yaml."""

import re
from collections.abc import Iterable
from pathlib import Path

from lab.agents.kind import Agent, Kind
from lab.agents.kinds import BUILT_IN_AGENTS, KINDS, kind_of
from lab.formats import LabError, brief, suggest
from lab.formats.document import Node
from lab.process.command import Reach
from lab.process.private import HOME_SPELT, expand_home
from lab.store.settings import DEFAULT_AGENT, Keys, Settings, is_variable

_SANDBOX_MODES = ("auto", "required", "off")
_LOGINS = ("auto", "key", "subscription")
_SWITCH = r"(?i)^(true|false|yes|no|on|off|none|all)$"
# Each of these would be taken for a path that is not there, and so open nothing.
_NOT_PATHS = {
    r"\$[{A-Za-z_]|^~[^/]": "only ~ and $HOME are expanded. Write the path in full",
    r"^\w+://|^[\w.-]+:\d+$": "that is an address. Write the path of a file, folder or socket",
    r"[,;:] ?[/~]|[^/] [/~]|, ": "that is several paths. Write them as a list, like [a, b]",
    r"\*": "patterns are not expanded. Name the folder",
    r":r[ow]$": "a path takes no mode. Write {read: [...], write: [...]}",
    r"^[\u2018\u201c]": "those quotes are typographic. Type plain ones",
    _SWITCH: "it takes paths. Write a list, like [~/.cargo]",
}


def agent_named(settings: Settings, name: str | None) -> Agent:
    agents, name = settings.section(read_agents), name or settings.default_agent
    if name not in agents:
        raise LabError(no_such_agent(name, agents))
    return agents[name]


def kind_named(settings: Settings, name: str | None) -> Kind:
    """Of a record's agent, which lab.yaml may no longer have."""
    agents = settings.keys["agents"].value
    return _kind(name, agents.get(name or "") if isinstance(agents, dict) else None)


def _kind(name: str | None, entry: Node | None) -> Kind:
    speaks_acp = entry and isinstance(entry.value, dict) and "acp" in entry.value
    return KINDS["acp"] if speaks_acp else kind_of(name)


def no_such_agent(name: str, agents: Iterable[str]) -> str:
    remedy = f"{suggest(name, agents)} Your own go under `agents:` in lab.yaml."
    return f'there is no agent "{name}". {remedy}'


def read_agents(settings: Keys) -> dict[str, Agent]:
    sandbox = _sandbox(settings["sandbox"], "auto", "auto")
    login = settings["login"].choice(_LOGINS, "auto")
    entries = {name: Node(None, name, "lab.yaml", 1, []) for name in BUILT_IN_AGENTS}
    entries |= settings["agents"].mapping()
    agents = {name: _agent(name, node, sandbox, login) for name, node in entries.items()}
    if (default := settings["agent"].text(DEFAULT_AGENT)) not in agents:
        settings["agent"].complain(no_such_agent(default, agents))
    return agents


def read_let_through(settings: Keys) -> Reach:
    """A plain list is of paths to read. Relative ones are from the lab."""
    node = settings["let_through"]
    if not isinstance(node.value, dict):
        return Reach(readable=_paths(node))
    keys = node.fields(("read", "write"))
    return Reach(_paths(keys["write"]), _paths(keys["read"]))


def _paths(node: Node) -> tuple[Path, ...]:
    if any(isinstance(item.value, dict) for item in node.items()):
        node.complain("let_through takes a list of paths, or {read: [...], write: [...]}.")
        return ()
    for item in node.items():
        text = HOME_SPELT.sub("", item.text())
        if why := next((why for form, why in _NOT_PATHS.items() if re.search(form, text)), None):
            item.complain(f'"{brief(item.text(), 60)}" cannot be let through: {why}.')
    return tuple(Path(expand_home(text)) for text in node.texts())


def _sandbox(node: Node, default: str, asked: str) -> str:
    """`true` asks for the sandbox on the terms of `asked`."""
    shorthand = {"true": asked, "yes": asked, "on": asked, "false": "off", "no": "off"}
    return shorthand.get(node.text().lower()) or node.choice(_SANDBOX_MODES, default)


def _agent(name: str, node: Node, sandbox: str, login: str) -> Agent:
    kind = _kind(name, node)
    is_acp = kind is KINDS["acp"]
    required = () if kind.program or is_acp else ("command",)
    keys = node.fields(("command", "acp", "credentials", "env", "sandbox", "login"), required)
    env = keys["env"].mapping()
    named = [(item.text(), item) for item in keys["credentials"].items()]
    for variable, place in (*named, *env.items()):
        is_variable(variable, place)
    return Agent(
        name,
        kind,
        _acp_argv(name, keys) if is_acp else keys["command"].argv(),
        keys["credentials"].texts(),
        {variable: value.verbatim() for variable, value in env.items()},
        _sandbox(keys["sandbox"], sandbox if kind.confined else "off", sandbox),
        keys["login"].choice(_LOGINS, login),
        node.where,
    )


def _acp_argv(name: str, keys: dict[str, Node]) -> tuple[str, ...]:
    node = keys["acp"]
    if not kind_of(name).has_model:
        node.complain(f"{name} is the agent that uses no model. Give yours another name.")
    if keys["command"].given:
        node.complain(f"{name} has both `acp` and `command`. Put its whole argv under `acp` alone.")
    elif isinstance(node.value, dict | None) or re.match(_SWITCH, str(node.value).strip()):
        node.complain("acp takes the argv that starts the agent. Write it like [gemini, --acp].")
    else:
        return node.argv()
    return ()
