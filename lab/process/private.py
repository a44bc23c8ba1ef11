"""Where the user keeps what a sandboxed agent must not see."""

import json
import os
import pwd
import re
import tempfile
from contextlib import suppress
from typing import Any

HOME_SPELT = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/|$)")
_VARIABLE = "LAB_PRIVATE"
_TEMPORARY = ("/tmp", "/var/tmp", "/run", "/run/user", "/run/secrets")
# These stay hidden even where a program is installed beside or inside them.
_IN_HOME = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".claude", ".codex"),
    *(".local/state", ".local/share", ".local/share/opencode", ".cache", "snap"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml"),
    *(".gradle/gradle.properties", ".composer/auth.json"),
)
_NAMED_BY = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG", "NETRC", "GH_CONFIG_DIR"),
    *("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"),
)


def private_places() -> dict[str, list[str]]:
    """`homes`, whose dot files are private; `temporary` folders; and places with `secrets`."""
    homes = [os.path.expanduser("~")]
    with suppress(KeyError):
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    named = [path for name in _NAMED_BY for path in os.environ.get(name, "").split(os.pathsep)]
    places = {
        "homes": homes,
        "temporary": [*_TEMPORARY, f"/run/user/{os.getuid()}", temporary_folder()],
        "secrets": [*named, *(f"{home}/{name}" for home in homes for name in _IN_HOME)],
    }
    inherited = _inherited()
    return {
        kind: sorted(
            {os.path.realpath(p) for p in (*paths, *inherited.get(kind, ())) if os.path.exists(p)}
            - {"/"}
        )
        for kind, paths in places.items()
    }


def temporary_folder() -> str:
    """TMPDIR even when it is full, where Python would go on in another, or in the current one."""
    asked = os.environ.get("TMPDIR", "")
    if os.path.isdir(asked) and os.access(asked, os.W_OK | os.X_OK):
        return os.path.realpath(asked)
    return os.path.realpath(tempfile.gettempdir())


def expand_home(path: str) -> str:
    return HOME_SPELT.sub(lambda _: users_home(), path)


def users_home() -> str:
    return str(_inherited().get("home") or os.path.expanduser("~"))


def handed_down() -> dict[str, str]:
    """A `run:` phase has its own HOME and TMPDIR, so it is told the user's."""
    return {_VARIABLE: json.dumps(private_places() | {"home": users_home()})}


def _inherited() -> dict[str, Any]:
    return dict(json.loads(os.environ.get(_VARIABLE) or "{}"))
