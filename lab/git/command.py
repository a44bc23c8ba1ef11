"""Running git so that no hook, and nothing in the caller's GIT_* variables, has a say."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lab.formats import Exit, LabError, brief
from lab.process import signals
from lab.store.files import shown
from lab.store.lock import inherited_locks

Config = tuple[tuple[str, str], ...]

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",  # before 2.36, git would take `false` for a program
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "safe.bareRepository=all",
)
ARGV = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
# These say how to reach a server. Every other GIT_* variable could point git at another repository.
_TRANSPORT = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_PROXY_", "GIT_HTTP_")
LAB_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "sense-lab"), ("EMAIL", "sense-lab@localhost"))
}
_NO_USER_FILES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,  # git reads `ignore` and `attributes` there, even with no config
}
_OLDEST = "2.34"
_FOR_FLEETS = "2.38"  # the first with `merge-tree --write-tree`


def git_environment(user_config: bool = False) -> dict[str, str]:
    """With `user_config`, git has the user's logins, identity, excludes and attributes."""
    passed = (*_TRANSPORT, *LAB_IDENTITY, "GIT_CONFIG_") if user_config else ()
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(passed)
    }
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    if not user_config:
        env |= LAB_IDENTITY | _NO_USER_FILES
    return env


class GitError(LabError):
    """git itself failed, which says nothing of the work."""


class Git(NamedTuple):
    """git, bound to a folder. Call it for what it prints, less the last newline, or an error."""

    cwd: Path
    env: Mapping[str, str] = {}
    user_config: bool = False

    def __call__(self, *args: str | Path, stdin: bytes = b"") -> str:
        done = self.run(*args, stdin=stdin)
        if done.returncode:
            said = brief(done.stderr.decode(errors="replace"), 400) or f"status {done.returncode}"
            raise GitError(f"git {args[0]} failed: {said}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """For a question that git may answer with a failure, which is then None."""
        done = self.run(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def names(self, command: str, *args: str) -> list[str]:
        """The entries that a listing command prints."""
        return self(command, "-z", *args).split("\0")[:-1]

    def config(self, *where: str) -> Config:
        """Nothing, if git cannot read it there."""
        rows = (self.ask("config", "-z", "--list", *where) or "").split("\0")[:-1]
        pairs = (row.partition("\n") for row in rows)
        return tuple((key, value if has_value else "true") for key, has_value, value in pairs)

    def commit_of(self, rev: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{rev}^{{commit}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def run(self, *args: str | Path, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        # The user's `safe.directory` is not read for the lab's own folders, which need none.
        own = () if self.user_config else ("-c", f"safe.directory={os.path.realpath(self.cwd)}")
        child = None
        try:
            with signals.deferred():  # or a git that has just started could be left running, unseen
                child = subprocess.Popen(
                    [*ARGV, *own, *args],
                    cwd=self.cwd,
                    env={**git_environment(self.user_config), **self.env},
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
            raise GitError("git is not on PATH. Install it.") from None
        finally:
            if child and child.poll() is None:
                child.terminate()
                child.wait()


def git_version() -> str:
    return Git(Path("/"))("version").removeprefix("git version ")


def too_old(version: str, for_fleets: bool) -> str | None:
    """Why a git of that version will not do, if it will not."""
    needed, what = (_FOR_FLEETS, "a fleet") if for_fleets else (_OLDEST, "sense-lab")
    if _numbers(version) >= _numbers(needed):
        return None
    return (
        f"git {version} is too old: {what} needs {needed} or later. "
        "Install a newer git, and put it first on PATH."
    )


def require_fleet_git() -> None:
    if refusal := too_old(git_version(), for_fleets=True):
        raise LabError(refusal)


def require_branch_name(flag: str, name: str) -> None:
    if Git(Path("/")).ask("check-ref-format", "--branch", name) != name:
        raise LabError(f"{flag}: {name!r} cannot name a branch. Choose another.", code=Exit.USAGE)


def distrust(folder: Path) -> str | None:
    """Why the user's git will not read the repository that holds `folder`, if its owner is why."""
    said = os.fsdecode(Git(folder, user_config=True).run("rev-parse", "--git-dir").stderr)
    if not (remedy := re.search(r"git config .*safe\.directory .*", said)):  # it has no status
        return None
    return (
        f"{shown(folder)} is in a repository that another user owns, so git will not read it. "
        f"If you trust it, run: {remedy[0]}"
    )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
