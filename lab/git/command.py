"""Running git so that no hook, and nothing in the caller's GIT_* variables, has a say."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lab.formats.errors import LabError
from lab.formats.text import brief
from lab.process import signals
from lab.store.lock import inherited_locks

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
ARGV = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
# These say how to reach a server. Every other GIT_* variable could point git at another repository.
_TRANSPORT = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_PROXY_", "GIT_HTTP_")


def git_environment(user_config: bool = False) -> dict[str, str]:
    """`user_config` is for reaching the user's own repositories: logins, `safe.directory`."""
    passed = (*_TRANSPORT, "GIT_CONFIG_") if user_config else ()
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(passed)
    }
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "sense-lab", f"GIT_{role}_EMAIL": "sense-lab@localhost"}
    if not user_config:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return env


def try_git(
    *args: str | Path,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    user_config: bool = False,
) -> "subprocess.CompletedProcess[bytes]":
    child = None
    try:
        with signals.deferred():  # or a git that has just started could be left running, unseen
            child = subprocess.Popen(
                [*ARGV, *args],
                cwd=cwd,
                env={**git_environment(user_config), **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C must not stop it halfway through a write
                pass_fds=inherited_locks(),
            )
        signals.check_unless_deferred()
        out, err = child.communicate(stdin)
        return subprocess.CompletedProcess(child.args, child.returncode, out, err)
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise LabError("git is not on PATH. Install it.") from None
    finally:
        if child and child.poll() is None:
            child.terminate()
            child.wait()


def git(
    *args: str | Path,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    user_config: bool = False,
) -> str:
    """What git printed, less its last newline. A failure is an error."""
    done = try_git(*args, cwd=cwd, stdin=stdin, env=env, user_config=user_config)
    if done.returncode:
        said = brief(done.stderr.decode(errors="replace"), 400) or f"status {done.returncode}"
        raise LabError(f"git {args[0]} failed: {said}")
    return os.fsdecode(done.stdout).removesuffix("\n")
