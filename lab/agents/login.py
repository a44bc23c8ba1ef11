"""A credential that a CLI could use, and the places to look for one."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lab.formats.limits import MIB
from lab.store.files import read_tail

Billing = Literal["key", "subscription"]
Env = Mapping[str, str]


class Login(NamedTuple):
    """One way to pay for a model. `source` is its variable or file, and `files` go into HOME."""

    billed_as: Billing
    source: str
    secrets: tuple[str, ...]
    env: Mapping[str, str] = {}
    files: Mapping[str, Any] = {}
    expired: bool = False

    def __str__(self) -> str:
        return f"{self.source} ({'an API key' if self.billed_as == 'key' else 'a subscription'})"


def from_variable(
    env: Env, name: str, kind: Billing = "key", given_as: str = ""
) -> Iterator[Login]:
    if value := env.get(name, "").strip():
        yield Login(kind, name, (value,), {given_as or name: value})


def saved(env: Env, variable: str, default: str, name: str) -> tuple[str, dict[str, Any]]:
    """The JSON file `name`, in the folder that `variable` names, else in `default` under HOME."""
    folder = os.path.expanduser(env.get(variable) or f"~/{default}")
    path = Path(os.path.realpath(os.path.join(folder, name)))
    try:
        data = json.loads(read_tail(path, 16 * MIB))
    except (ValueError, RecursionError):
        data = None
    source = os.path.normpath(f"{env.get(variable) or f'~/{default}'}/{name}")
    return source, data if isinstance(data, dict) else {}


def text_at(data: Any, *keys: str) -> str:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, str) else ""


def has_passed(milliseconds: object) -> bool:
    return isinstance(milliseconds, int | float) and 0 < milliseconds / 1000 < time.time()
