"""Asking a server for something, with the user's logins, from a scratch repository."""

import os
import re
from collections.abc import Iterable

from lab.formats import LabError
from lab.git.command import ARGV, Config, Git, git_environment
from lab.git.source import Source
from lab.process import signals
from lab.process.command import Command
from lab.process.folders import temporary
from lab.process.supervisor import supervise
from lab.store.evidence import last_words

FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules")
_WALL = 2 * 3600
_HOW_TO_REACH = r"(credential|http|lfs|protocol|url)\..*|core\.sshcommand|remote\.origin\.lfsurl"


class Unreachable(LabError):
    """A source did not answer, or would not give what was asked for."""


def logins(config: Config) -> Config:
    """What a repository's own config says about reaching its servers."""
    reaching = (pair for pair in config if re.fullmatch(_HOW_TO_REACH, pair[0]))
    return tuple(pair for pair in reaching if pair[0] != "lfs.storage")


def reach(
    git: Git,
    source: Source,
    *args: str,
    config: Config = (),
    stdin: str = "",
    failure: str = "could not be cloned",
    remedy: str = "Check that `git clone` reaches it without asking anything.",
    secrets: tuple[str, ...] = (),
) -> str:
    """What git prints. It is supervised, so that neither it nor its ssh outlives the lab."""
    env = git_environment(user_config=True) | dict(git.env) | _as_variables(config)
    with temporary() as folder:
        asked, out, log = (folder / name for name in ("in", "out", "log"))
        asked.write_text(stdin)
        argv, secrets = (*ARGV, *args), (*source.secrets, *secrets)
        ending = supervise(Command(argv, git.cwd, env, _WALL, out, log, asked, secrets))
        signals.check()
        if ending.ok:
            return os.fsdecode(out.read_bytes())
        said = (last_words(log) or f"git {ending.how}").replace(source.location, source.public)
    raise Unreachable(f"{source.public} {failure}: {said.rstrip('.')}. {remedy}")


def _as_variables(config: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A token among them then reaches neither the disk nor the list of processes."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env: dict[str, str] = {}
    for key, value in config:
        env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return env | {"GIT_CONFIG_COUNT": str(count)}
