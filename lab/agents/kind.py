"""What the file of each CLI provides."""

import importlib
from collections.abc import Iterator
from typing import Protocol, cast

from lab.agents.launch import Invocation, Launch
from lab.agents.login import Env, Login
from lab.agents.stream import Stream


class Adapter(Protocol):
    PACKAGE: str
    TESTED: str
    REPORTS_COST: bool
    Reader: type[Stream]

    def logins(self, env: Env, model: str | None) -> Iterator[Login]:
        """Every login that it could use for `model`."""

    def how_to_log_in(self, env: Env, model: str | None) -> str | None:
        """The remedy for having no login, or None if it is set up to need none."""

    def base_urls(self, env: Env, model: str | None) -> tuple[str, ...]:
        """The user's variables that say where its provider is."""

    def invoke(self, launch: Launch) -> Invocation: ...


def adapter(name: str) -> Adapter:
    return cast(Adapter, importlib.import_module(f"lab.agents.kinds.{name}"))
