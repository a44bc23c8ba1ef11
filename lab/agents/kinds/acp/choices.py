"""What to pick from what an agent offers: a way to log in, a model, an answer to its question."""

import re
from typing import Any, NamedTuple

from lab.agents.stream import Event
from lab.formats import suggest


class UnfitError(Exception):
    """The agent cannot do what lab.yaml asks. The words follow its name, and end in a remedy."""


def login_methods(offered: list[Event]) -> list[str]:
    """Those that take a key, else the first: the protocol does not say which need a person."""
    usable = [method for method in offered if method.get("type") != "terminal"]
    keyed = [
        method
        for method in usable
        if method.get("type") == "env_var" or re.search("key|token", method["id"], re.IGNORECASE)
    ]
    return [method["id"] for method in keyed or usable[:1]]


def permission(options: list[Event]) -> Event:
    """Allowing once comes first, since an agent may save `always` in the checkout."""
    for kind in ("allow_once", "allow_always", "reject_once"):
        for option in options:
            if option.get("kind") == kind:
                return {"outcome": "selected", "optionId": option["optionId"]}
    return {"outcome": "cancelled"}


class Menu(NamedTuple):
    """A session's models. `option` is the setting that selects one; older agents have none."""

    current: str | None = None
    offered: tuple[str, ...] = ()
    option: str | None = None

    def choice(self, asked: str, in_argv: bool) -> str | None:
        """The agent's name for `asked`, or None if its command line is all there is to go by."""
        known = dict.fromkeys(filter(None, (*self.offered, self.current)))
        alike = [name for name in known if name.partition("/")[2] == asked]
        if asked in known:
            return asked
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise UnfitError(f'has several models "{asked}". Write one of {", ".join(alike)}.')
        if in_argv and self.current:
            raise UnfitError(
                f'was started with the model "{asked}", but says that it runs "{self.current}". '
                "Write the model as it does, and check the flag in its `acp` in lab.yaml."
            )
        if in_argv:
            return None
        flag = 'add its own flag to its `acp` in lab.yaml, like [..., --model, "{model}"].'
        if not known:
            raise UnfitError(f'has no way to select the model "{asked}". Name no model, or {flag}')
        raise UnfitError(f'offers no model "{asked}". {suggest(asked, known)} For another, {flag}')


def menu_of(session: Event) -> Menu:
    for option in session.get("configOptions") or ():
        if (option.get("category") or option.get("id")) == "model":
            return Menu(option["currentValue"], _values(option["options"]), option["id"])
    models = session.get("models") or {}
    offered = tuple(model["modelId"] for model in models.get("availableModels") or ())
    return Menu(models.get("currentModelId"), offered)


def _values(options: list[Any]) -> tuple[str, ...]:
    return tuple(each["value"] for entry in options for each in entry.get("options", [entry]))
