"""Pushing one commit of the lab's clone to one branch, from a scratch repository."""

from pathlib import Path

from lab.formats import Exit, LabError
from lab.git.command import Config, Git
from lab.git.remote import FETCH, Unreachable, logins, reach
from lab.git.revision import borrow
from lab.git.source import Source

_VARIABLE = "SENSE_LAB_PUSH_TOKEN"
_HELPER = f'!f() {{ echo username=x-access-token; echo "password=${_VARIABLE}"; }}; f'


class Remote:
    """`repository` is the user's, whose config says how to reach `source`."""

    def __init__(self, source: Source, repository: Path | None, clone: Path, folder: Path) -> None:
        self.source, self.git = source, borrow(Git(clone), folder)._replace(user_config=True)
        self.secrets: tuple[str, ...] = ()
        self.lfs_store = clone / "lfs"
        own: Config = ()
        if repository:
            theirs, everywhere = Git(repository, user_config=True), self.git.config()
            own = tuple(pair for pair in logins(theirs.config()) if pair not in everywhere)
            store = theirs.ask("config", "lfs.storage") or "lfs"
            self.lfs_store = repository / theirs("rev-parse", "--git-common-dir") / store
        self.config: Config = (*own, ("remote.origin.url", source.location))

    def log_in(self, server: str, token: str) -> None:
        """git gives `token` to that server alone, and not to the user's helpers, which store it."""
        helper = f"credential.{server}.helper"
        self.config += ((helper, ""), (helper, _HELPER))
        if server.startswith("http:"):  # a proxy would read it
            self.config += (("remote.origin.proxy", ""),)
        self.git, self.secrets = self.git._replace(env={_VARIABLE: token}), (token,)

    def fetch(self, *branches: str) -> dict[str, str]:
        """The tips of those that it has. With its history here, a push sends only what is new."""
        rows = self._reach("could not be read", "ls-remote", "--heads", "origin").splitlines()
        held = {row.partition("\trefs/heads/")[2] for row in rows}.intersection(branches)
        if held:
            specs = (f"+refs/heads/{name}:refs/remotes/origin/{name}" for name in held)
            flags = ("--no-tags", "--update-shallow")
            self._reach("could not be read", *FETCH, *flags, "origin", *specs)
        return {name: self.git("rev-parse", f"refs/remotes/origin/{name}") for name in held}

    def push(self, commit: str, branch: str, seen: str | None) -> None:
        """Only if the branch is still at `seen`, or is still absent."""
        if self.git.ask("grep", "-q", "-e", "filter=lfs", commit, "--", "*.gitattributes") == "":
            self.git("config", "lfs.storage", str(self.lfs_store))
            self.git("update-ref", "--no-deref", "HEAD", commit)  # for its .lfsconfig
            self._reach("did not take the LFS files", "lfs", "push", "origin", commit)
        ref = f"refs/heads/{branch}"
        flags = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        lease = f"--force-with-lease={ref}:{seen or ''}"
        self._reach(f"did not take {branch}", "push", *flags, lease, "origin", f"{commit}:{ref}")

    def _reach(self, failure: str, *args: str) -> str:
        remedy = "Check that you may push there, and that git asks nothing. Then run it again."
        try:
            return reach(
                self.git,
                self.source,
                *args,
                config=self.config,
                failure=failure,
                remedy=remedy,
                secrets=self.secrets,
            )
        except Unreachable as error:
            raise LabError(*error.problems, code=Exit.BLOCKED) from None
