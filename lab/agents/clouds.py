"""Logins for a model that a cloud serves: Amazon's Bedrock, Google's Vertex, Microsoft's Foundry.

There is one even where no credential is found, since the machine itself may have a role.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lab.agents.access import Env, Login, saved, secrets_in, text_at
from lab.formats import decode, limits
from lab.store.files import read_json, read_tail

_AWS_ID = "AWS_ACCESS_KEY_ID"
_AWS_KEYS = (_AWS_ID, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_AWS_PROFILE = "AWS_PROFILE"
_AWS_TOKEN = "AWS_BEARER_TOKEN_BEDROCK"
_GOOGLE_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_GOOGLE = (
    *("CLOUD_ML_", "VERTEX_", "GOOGLE_VERTEX_", "GOOGLE_CLOUD_", "GCLOUD_PROJECT", "GCP_PROJECT"),
    *("GCE_METADATA_", "METADATA_SERVER_DETECTION"),
)
_GCLOUD = ".config/gcloud", "application_default_credentials.json"


def starting(env: Env, *prefixes: str) -> dict[str, str]:
    return {name: value for name, value in env.items() if value and name.startswith(prefixes)}


def bedrock(env: Env) -> Iterator[Login]:
    """In the order in which AWS's own library prefers them. Each holds no other's keys."""
    shared = starting(env, "AWS_")
    profile = shared.pop(_AWS_PROFILE, "")
    name = profile or "default"
    config = _section(
        env.get("AWS_CONFIG_FILE") or "~/.aws/config",
        name if name == "default" else f"profile {name}",
    )
    stored = config | _section(env.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials", name)
    if region := shared.get("AWS_DEFAULT_REGION") or config.get("region"):
        shared.setdefault("AWS_REGION", region)
    token = shared.pop(_AWS_TOKEN, "")
    exported = {key: shared.pop(key, "") for key in _AWS_KEYS}
    kept = {key: stored.get(key.lower(), "") for key in _AWS_KEYS}
    if _AWS_PROFILE in env:
        shared[_AWS_PROFILE] = ""  # or it looks for the file, and leaves the keys aside

    def login(source: str, own: Env, *variables: str) -> Login:
        given = {**shared, **own}
        return Login("key", f"{source}, for Bedrock", secrets_in(given), given, variables=variables)

    if token:
        yield login(_AWS_TOKEN, {_AWS_TOKEN: token}, _AWS_TOKEN)
    if profile and kept[_AWS_ID]:
        yield login(f"the profile {name}", kept, _AWS_PROFILE)
    if exported[_AWS_ID]:
        yield login(_AWS_ID, exported, *_AWS_KEYS[:2])
    if kept[_AWS_ID]:
        yield login(f"the profile {name}", kept)
    elif profile or config.keys() & {"sso_session", "role_arn"}:
        source = f"the keys that `aws configure export-credentials` gives for {name}"
        yield login(source, {_AWS_PROFILE: profile} if profile else {})
    else:
        yield login("this machine's role", {})


def _section(file: str, name: str) -> dict[str, str]:
    import configparser  # every verb loads this file

    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    data = read_tail(_real(file), limits.RECORD_BYTES)
    with suppress(configparser.Error):
        parser.read_string(decode(data, file, "replace"))
    return dict(parser[name]) if parser.has_section(name) else {}


def _real(file: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(file)))


def vertex(env: Env) -> Iterator[Login]:
    """The credentials file is copied to where Google's library looks when it is told of none."""
    given = starting(env, *_GOOGLE)
    source, data = saved(env, "CLOUDSDK_CONFIG", *_GCLOUD)
    if named := env.get(_GOOGLE_FILE):
        source, data = named, read_json(_real(named))
    if not data:
        source = named or "this machine's service account"
        yield Login("key", f"{source}, for Vertex", secrets_in(given), given)
        return
    holders = data, data.get("source_credentials")
    fields = ("private_key", "refresh_token", "client_secret")
    # The lines around a private key are in every such key.
    values = (
        re.sub("-----.*", "", text_at(part, key)).strip() for part in holders for key in fields
    )
    secrets = (*secrets_in(given), *filter(None, values))
    given[_GOOGLE_FILE] = ""
    files = {"/".join(_GCLOUD): data}
    yield Login("key", f"{source}, for Vertex", secrets, given, files, variables=(_GOOGLE_FILE,))


def foundry(env: Env) -> Iterator[Login]:
    given = starting(env, "ANTHROPIC_FOUNDRY_", "AZURE_TENANT_ID", "AZURE_CLIENT_")
    yield Login("key", "the login for Foundry", secrets_in(given), given)
