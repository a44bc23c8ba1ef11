"""opencode's providers: which one serves a model, and the variables and logins that it reads."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lab.agents import clouds
from lab.agents.access import Env, Login, from_variable, has_passed, is_secret, saved, text_at
from lab.formats import LabError
from lab.store.settings import FORGE_TOKEN

CONFIG = "OPENCODE_CONFIG_CONTENT"
# Each provider's variables, as the tested version lists them. tests/agents/record.py writes it.
CATALOGUE = Path(__file__).with_name("opencode_providers.json")
_USUAL = ("anthropic", "openai", "google", "openrouter", "opencode")
_FAMILIES = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}
_CLOUDS = {
    "amazon-bedrock": clouds.bedrock,
    "google-vertex": clouds.vertex,
    "google-vertex-anthropic": clouds.vertex,
}
# It lists three variables for Google, and reads the key from this one alone.
_READS = {"google": "GOOGLE_GENERATIVE_AI_API_KEY"}


def provider_of(env: Env, model: str | None) -> str:
    """The one that the model names or implies, else the first that has a login."""
    if model and "/" in model:
        return model.partition("/")[0]
    implied = (name for start, name in _FAMILIES.items() if (model or "").startswith(start))
    known = (*_USUAL, *_auth(env)[1])
    usable = (name for name in known if any(logins_for(env, name)))
    own = next(iter(own_config(env).get("provider", ())), None)
    return next(implied, None) or own or next(usable, _USUAL[0])


def logins_for(env: Env, provider: str) -> Iterator[Login]:
    for name in _keys(provider):
        # With a forge's token an agent could push, so it gets one only through `credentials`.
        if not re.fullmatch(FORGE_TOKEN, name):
            yield from from_variable(env, name, given_as=_READS.get(provider, ""))
    source, data = _auth(env)
    entry = data.get(provider)
    key, token = text_at(entry, "key"), text_at(entry, "access")
    if isinstance(entry, dict) and (key or token):
        if token and entry.get("refresh") != token:  # Copilot keeps its one token under both names
            entry = entry | {"refresh": ""}
        files = {".local/share/opencode/auth.json": {provider: entry}}
        expired = has_passed(entry.get("expires"))
        yield Login("subscription" if token else "key", source, (token or key,), {}, files, expired)
    if provider in _CLOUDS:
        yield from _CLOUDS[provider](env)


def way_in(env: Env, provider: str) -> str | None:
    """None where it is not known to need a key: a local server has none, a newer one any name."""
    if provider in own_config(env).get("provider", ()) or provider not in _catalogue():
        return None
    name = next(iter(_keys(provider)), "its variables")
    listed = " and list it under `credentials`" if re.fullmatch(FORGE_TOKEN, name) else ""
    return f"Export {name}{listed}, or log in to {provider} with `opencode auth login`."


def variables_for(env: Env, provider: str) -> tuple[str, ...]:
    """Those that are no login: its address, its account, and what the user's own entry names."""
    own = _named_in(_own_entry(env, provider))
    usual = () if provider in _CLOUDS else _catalogue().get(provider, ())
    names = base_url(provider), *own, *(name for name in usual if not is_secret(name))
    return tuple(name for name in names if not re.fullmatch(FORGE_TOKEN, name))


def own_secrets(env: Env, provider: str) -> tuple[str, ...]:
    """The values of what the user's own entry names for its key or its headers."""
    entry = _own_entry(env, provider)
    options = entry["options"] if isinstance(entry.get("options"), dict) else {}
    names = _named_in({key: (entry | options).get(key) for key in ("env", "apiKey", "headers")})
    return tuple(dict.fromkeys(env[name] for name in names if env.get(name)))


def _own_entry(env: Env, provider: str) -> dict[str, Any]:
    entry = own_config(env).get("provider", {}).get(provider)
    return entry if isinstance(entry, dict) else {}


def _named_in(entry: dict[str, Any]) -> list[str]:
    listed = entry["env"] if isinstance(entry.get("env"), list) else ()
    return [*re.findall(r"\{env:(\w+)\}", json.dumps(entry)), *map(str, listed)]


def base_url(provider: str) -> str:
    return f"{_prefix(provider)}_BASE_URL"


def own_config(env: Env) -> dict[str, Any]:
    try:
        config = json.loads(env.get(CONFIG) or "{}")
    except ValueError:
        config = None
    if not isinstance(config, dict) or not isinstance(config.get("provider", {}), dict):
        raise LabError(f'{CONFIG} is not a JSON object such as {{"provider": {{}}}}. Mend it.')
    return config


def _keys(provider: str) -> list[str]:
    """For a provider that is not listed, the commonest form is passed on if it is set."""
    names = _catalogue().get(provider, [f"{_prefix(provider)}_API_KEY"])
    keys = [] if provider in _CLOUDS else filter(is_secret, names)
    return sorted(keys, key=lambda name: (name != _READS.get(provider), name))


@cache
def _catalogue() -> dict[str, list[str]]:
    return dict(json.loads(CATALOGUE.read_bytes()))


def _auth(env: Env) -> tuple[str, dict[str, Any]]:
    return saved(env, "XDG_DATA_HOME", ".local/share", "opencode/auth.json")


def _prefix(provider: str) -> str:
    return re.sub(r"\W", "_", provider).upper()
