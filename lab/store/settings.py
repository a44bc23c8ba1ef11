"""lab.yaml. The keys that the crank needs are read here, and each other key by its owner."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from lab.core.cost import Prices
from lab.formats import decode, limits
from lab.formats.document import Node
from lab.formats.yaml import read_yaml
from lab.store.files import read_bytes, shown
from lab.store.lab import Lab
from lab.store.prices import read_prices

DEFAULT_AGENT = "offline"
_KEYS = (
    *("agent", "model", "models", "budget_usd", "prices", "setup"),
    *("sandbox", "login", "agents", "subject", "subjects", "checks", "gates", "let_through"),
    *("env", "pass_env", "agent_for", "notify", "steps", "forge"),
)
_LABS_OWN = r"HOME|TMPDIR|(SENSE_)?LAB_.*|GIT_(DIR|WORK_TREE|INDEX_FILE)"
_REFERENCE = r"(?<!\w)\$\{?([A-Z][A-Z0-9_]*)\b"
_FORGES = "GH|GITHUB|GITEA|TEA|FORGEJO|CODEBERG|GITLAB|GLAB|GL|BITBUCKET|CI_JOB"
FORGE_TOKEN = rf"(?i)(.*_)?({_FORGES})_(.*_)?(TOKEN|PAT|PASSWORD)(_.*)?"
T = TypeVar("T")
Keys = dict[str, Node]


class Settings(NamedTuple):
    """A lab.yaml as it was read. Every reader of `keys` notes its mistakes in `root`."""

    root: Node
    keys: Keys
    default_agent: str
    model: str | None
    models: dict[str, tuple[str, ...]]
    budget_usd: float | None
    prices: Prices
    setup: tuple[str, ...]
    env: dict[str, str]
    pass_env: tuple[str, ...]
    agent_for: dict[str, str]
    notify: tuple[str, ...]
    steps: str | None
    forge: str

    @property
    def named_phases(self) -> list[tuple[str, Node]]:
        return [*self.keys["models"].mapping().items(), *self.keys["agent_for"].mapping().items()]

    def cast(
        self, phase: str, agent: str | None, model: str | None
    ) -> tuple[str, tuple[str | None, ...]]:
        """The agent of `phase`, and its models by cycle, given those that a person has chosen."""
        first, own = agent or self.default_agent, self.models.get(phase)
        if (other := self.agent_for.get(phase, first)) != first:
            return other, own or (None,)  # the models for every phase are the first agent's
        return first, (model,) if model else own or (self.model,)

    def section(self, reader: Callable[[Keys], T]) -> T:
        """What a higher layer's `reader` makes of the keys that are its own."""
        value = reader(self.keys)
        self.root.done()
        return value


def load_settings(lab: Lab, *readers: Callable[[Keys], object]) -> Settings:
    """Raises every mistake at once, also those that `readers` find."""
    settings = read_settings(lab, *readers)
    settings.root.done()
    return settings


def read_settings(lab: Lab, *readers: Callable[[Keys], object]) -> Settings:
    """As `load_settings`, but with a stand-in for each mistaken value."""
    path = lab.settings_file
    data = read_bytes(path, 4 * limits.YAML_CHARS) if os.path.lexists(path) else b""
    settings = parse_settings(data, shown(path))
    for reader in readers:
        reader(settings.keys)
    return settings


@lru_cache(maxsize=4)  # keyed on the content, so it cannot go stale
def parse_settings(data: bytes, file: str) -> Settings:
    root = read_yaml(decode(data, file), file)
    keys = root.fields(_KEYS)
    return Settings(
        root,
        keys,
        default_agent=keys["agent"].text(DEFAULT_AGENT),
        model=_model(keys["model"]),
        models={phase: _ladder(node) for phase, node in keys["models"].mapping().items()},
        budget_usd=keys["budget_usd"].amount(),
        prices=read_prices(keys["prices"]),
        setup=keys["setup"].argv(),
        env=_env(keys["env"]),
        pass_env=_pass_env(keys["pass_env"]),
        agent_for={phase: _agent(node) for phase, node in keys["agent_for"].mapping().items()},
        notify=keys["notify"].argv(),
        steps=keys["steps"].text() or None,
        forge=keys["forge"].choice(("github", "gitea"), ""),
    )


def is_variable(name: str, place: Node) -> bool:
    """Complains if it is not."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return True
    # Not quoted back: the usual mistake here is to paste the secret itself.
    place.complain("this is not a variable's name. Write a name such as MY_API_KEY.")
    return False


def _env(node: Node) -> dict[str, str]:
    values = {}
    for name, place in node.mapping().items():
        value = place.verbatim()
        if not _is_free(name, place):
            continue
        expanded = {"PATH", "HOME"} if name == "PATH" else set()
        if unexpanded := set(re.findall(_REFERENCE, value)) - expanded:
            place.complain(
                f"${min(unexpanded)} would not be expanded. Write the value in full, "
                f"or export {name} and list it under pass_env."
            )
        if name == "PATH" and re.search(r"\$\{?PATH\}?:.", value):
            place.complain("folders can only go in front of your PATH. Put $PATH last.")
        values[name] = value
    return values


def _pass_env(node: Node) -> tuple[str, ...]:
    names = []
    for item in node.items():
        if isinstance(item.value, dict) or re.search(r"[\s,*=$]", item.text()):
            item.complain(
                "pass_env takes whole names, like [DATABASE_URL, PIP_INDEX_URL]. "
                "A value goes under `env`."
            )
        elif re.fullmatch(FORGE_TOKEN, name := item.text()):
            item.complain(
                f"{name} is a forge's token, and with it an agent's code could push in your name. "
                "Take it out of pass_env."
            )
        elif _is_free(name, item):
            names.append(name)
    return tuple(names)


def _is_free(name: str, place: Node) -> bool:
    if re.fullmatch(_LABS_OWN, name):
        place.complain(f"{name} is the lab's own to set. Remove it.")
        return False
    return is_variable(name, place)


def _agent(node: Node) -> str:
    if isinstance(node.value, str) and node.text():
        return node.text()
    node.complain(
        f'agent_for needs one agent\'s name for "{node.name}", like `review: codex`. '
        "Its model goes under `models`."
    )
    return DEFAULT_AGENT


def _ladder(node: Node) -> tuple[str, ...]:
    if not node.items():
        node.complain(f"{node.name} names no model. Write one, or a list such as [small, large].")
    node.texts()  # for its complaints
    for item in node.items():
        if not item.quoted and re.search(r",\S", item.text()):
            item.complain(
                "this could be a ladder, or a router's name for one model. Write [small, large] "
                'for a ladder, or quote the name, like "provider,name".'
            )
    return tuple(model for item in node.items() for model in models_in(item))


def _model(node: Node) -> str | None:
    if len(models_in(node)) > 1:
        node.complain(
            "model takes one name. A ladder goes under `models`, like `implement: [small, large]`."
        )
    return node.text() or None


def models_in(node: Node) -> list[str]:
    """Some routers call a model "provider,name", so a comma parts two only with a space."""
    names = re.split(r",(?:\s|$)|\s(?:-?->|\u2192)\s", node.text())
    return [name.strip() for name in names if name.strip()]
