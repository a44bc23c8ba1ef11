"""The part of a shared file, such as pyproject.toml, that configures a test runner."""

import configparser
import json
import tomllib
from collections.abc import Iterator
from typing import Any

SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
_JSON = ("scripts", "jest", "jest-junit", "mocha", "ava", "vitest", "tap")


def runner_part(name: str, data: bytes | None) -> dict[str, Any]:
    """A file that cannot be read counts whole."""
    try:
        text = (data or b"").decode("utf-8-sig")
        if name.endswith(".json"):
            whole = json.loads(text or "{}")
            return {key: whole[key] for key in _JSON if key in whole}
        if name.endswith(".toml"):
            whole = tomllib.loads(text)
            found = whole.get("tool", whole).get("pytest")
            return {} if found is None else {"pytest": found.get("ini_options", found)}
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        section = "tool:pytest" if name.endswith(".cfg") else "pytest"
        return {"pytest": dict(parser[section])} if parser.has_section(section) else {}
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return {"unreadable": data}


def python_files(name: str, data: bytes) -> list[str]:
    """The project's own patterns for the names of test files."""
    patterns = runner_part(name, data).get("pytest", {}).get("python_files", [])
    return patterns.split() if isinstance(patterns, str) else [str(p) for p in patterns]


def restored(name: str, then: bytes | None, now: bytes | None) -> bytes | None:
    """The file for the replay. package.json keeps the rest, which says how the source loads."""
    parts = runner_part(name, then), runner_part(name, now)
    if not name.endswith(".json") or not now or any("unreadable" in part for part in parts):
        return then
    whole = json.loads(now.decode("utf-8-sig"))
    if not isinstance(whole, dict):
        return then
    return json.dumps({k: v for k, v in whole.items() if k not in _JSON} | parts[0]).encode()


def settings_in(name: str, data: bytes) -> list[tuple[str, Any]] | None:
    """Each value by its dotted key, or None if the file cannot be read."""
    try:
        text = data.decode("utf-8-sig")
        if name.endswith(".json"):
            return list(_leaves(json.loads(text or "{}")))
        if name.endswith(".toml"):
            return list(_leaves(tomllib.loads(text)))
        if name.endswith((".ini", ".cfg")):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return list(_leaves({section: dict(parser[section]) for section in parser}))
    except (ValueError, RecursionError, configparser.Error):
        pass
    return None


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name in sorted(value):
            yield from _leaves(value[name], f"{key}.{name}" if key else name)
    elif isinstance(value, list) and value:
        for each in value:
            yield from _leaves(each, key)
    else:
        yield key, value
