"""Logins for a model that a cloud serves: Amazon's Bedrock, Google's Vertex, Microsoft's Foundry.

There is one even where no credential is found, since the machine itself may have a role.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from lab.agents.access import Env, Login, saved, secrets_in, text_at
from lab.formats import decode, limits
from lab.store.files import read_json, read_tail

_AWS_ID = "AWS_ACCESS_KEY_ID"
_AWS_KEYS = (_AWS_ID, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_AWS_TOKEN = "AWS_BEARER_TOKEN_BEDROCK"
_GOOGLE_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_GOOGLE = (
    *("CLOUD_ML_", "VERTEX_", "GOOGLE_VERTEX_", "GOOGLE_CLOUD_", "GCLOUD_PROJECT", "GCP_PROJECT"),
    *("GCE_METADATA_", "METADATA_SERVER_DETECTION"),
)
_GCLOUD = ".config/gcloud", "application_default_credentials.json"


def starting(env: Env, *prefixes: str) -> dict[str, str]:
    return {name: value for name, value in env.items() if value and name.startswith(prefixes)}


def bedrock(env: Env) -> Login:
    """A token for Bedrock alone, else the keys of one profile or those in variables."""
    given, source = starting(env, "AWS_"), "this machine's role"
    profile = env.get("AWS_PROFILE") or "default"
    config = _section(
        env.get("AWS_CONFIG_FILE") or "~/.aws/config",
        profile if profile == "default" else f"profile {profile}",
    )
    file = env.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials"
    stored = config | _section(file, profile)
    if region := given.get("AWS_DEFAULT_REGION") or config.get("region"):
        given.setdefault("AWS_REGION", region)
    exported = {name: given.pop(name, "") for name in _AWS_KEYS}
    kept = {name: stored.get(name.lower(), "") for name in _AWS_KEYS}
    if _AWS_TOKEN in given:
        source = _AWS_TOKEN
    elif kept[_AWS_ID] and ("AWS_PROFILE" in given or not exported[_AWS_ID]):
        given, source = given | kept, f"the profile {profile}"
    elif exported[_AWS_ID]:
        given, source = given | exported, _AWS_ID
    elif "AWS_PROFILE" in given or config.keys() & {"sso_session", "role_arn"}:
        source = f"the keys that `aws configure export-credentials` gives for {profile}"
    if _AWS_ID in given and "AWS_PROFILE" in given:
        given["AWS_PROFILE"] = ""  # or it looks for the file, and leaves the keys aside
    return Login("key", f"{source}, for Bedrock", secrets_in(given), given)


def _section(file: str, name: str) -> dict[str, str]:
    import configparser  # every verb loads this file

    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    data = read_tail(_real(file), limits.RECORD_BYTES)
    with suppress(configparser.Error):
        parser.read_string(decode(data, file, "replace"))
    return dict(parser[name]) if parser.has_section(name) else {}


def _real(file: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(file)))


def vertex(env: Env) -> Login:
    """The credentials file is copied to where Google's library looks when it is told of none."""
    given = starting(env, *_GOOGLE)
    source, data = saved(env, "CLOUDSDK_CONFIG", *_GCLOUD)
    if named := env.get(_GOOGLE_FILE):
        source, data = named, read_json(_real(named))
    if not data:
        source = named or "this machine's service account"
        return Login("key", f"{source}, for Vertex", secrets_in(given), given)
    holders = data, data.get("source_credentials")
    fields = ("private_key", "refresh_token", "client_secret")
    # The lines around a private key are in every such key.
    values = (
        re.sub("-----.*", "", text_at(part, key)).strip() for part in holders for key in fields
    )
    secrets = (*secrets_in(given), *filter(None, values))
    given[_GOOGLE_FILE] = ""
    return Login("key", f"{source}, for Vertex", secrets, given, {"/".join(_GCLOUD): data})


def foundry(env: Env) -> Login:
    given = starting(env, "ANTHROPIC_FOUNDRY_", "AZURE_TENANT_ID", "AZURE_CLIENT_")
    return Login("key", "the login for Foundry", secrets_in(given), given)
