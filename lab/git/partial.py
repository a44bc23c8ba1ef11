"""Partial clones (`git clone --filter`), which fetch an object only once it is read.

Left to itself git would write that object into the user's repository. So the lab reads through
a scratch repository, and fetches what one commit lacks into that.
"""

from lab.formats import LabError
from lab.git.command import Config, Git
from lab.git.remote import FETCH, Unreachable, logins, reach
from lab.git.source import Source
from lab.store.files import shown


def promisors(config: Config) -> list[str]:
    """The URLs that have promised what the repository lacks. None, unless it is a partial clone."""
    values = dict(config)
    names = [values.get("extensions.partialclone")]
    for key, value in values.items():
        if key.startswith("remote.") and key.endswith(".promisor") and value != "false":
            names.append(key.removeprefix("remote.").removesuffix(".promisor"))
    return [values.get(f"remote.{name}.url", name) for name in dict.fromkeys(names) if name]


def missing(git: Git, commit: str) -> list[str]:
    """The trees and blobs of that one commit that are not in the repository."""
    rows = git("rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", commit)
    return [row.removeprefix("?") for row in rows.split()]


def complete(theirs: Git, scratch: Git, *commits: str) -> None:
    """Give `scratch`, which borrows from `theirs`, every file of those commits."""
    config = theirs.config("--local", "--includes")
    if urls := promisors(config):
        for commit in commits:
            _fetch_missing(theirs, scratch, commit, urls, logins(config))


def _fetch_missing(theirs: Git, scratch: Git, commit: str, urls: list[str], config: Config) -> None:
    if not (absent := missing(scratch, commit)):
        return
    # To say which commits it has would be to say that it has their files.
    config += (("fetch.negotiationAlgorithm", "noop"),)
    for url in urls:
        source = Source(url).seen_from(theirs.cwd)
        flags = ("--no-tags", "--stdin", "--", source.location)
        try:
            reach(scratch, source, *FETCH, *flags, config=config, stdin="\n".join(absent) + "\n")
            return
        except Unreachable as error:
            failure = error
    raise LabError(
        f"{shown(theirs.cwd)} is a partial clone that lacks files of commit {commit[:12]}, "
        f"and {failure}"
    )
