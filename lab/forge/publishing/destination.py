"""Where a fleet is published. Working that out reads only this machine."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lab.fleet.line import has_identity
from lab.fleet.member import Member, branch_of, last_published
from lab.forge.address import Address, address_of_remote, parse_address, read_address
from lab.forge.api import Forge
from lab.forge.kinds import forge_for
from lab.formats import LabError, counted, listed
from lab.git.command import Git, require_branch_name
from lab.git.source import Source
from lab.store.files import shown
from lab.store.settings import Settings

_TRACKED = "refs/remotes/origin/"


class Aim(NamedTuple):
    """The flags -to, -as and -base."""

    to: str | None = None
    branch: str | None = None
    base: str | None = None


class Destination(NamedTuple):
    """`branch` goes to `origin`, which is `owner`'s, and the pull request to `address`.

    They differ for a fork. `repository` is the user's own, if the source is on this machine.
    `base` is set if a person chose it.
    """

    repository: Path | None
    origin: Source
    owner: str
    address: Address
    forge: type[Forge]
    branch: str
    base: str | None

    @property
    def is_fork(self) -> bool:
        return self.owner != self.address.owner

    def was_used(self, last: Mapping[str, object]) -> bool:
        """Whether the `last` publish went to this very branch."""
        went = parse_address(str(last.get("to")))
        return bool(went and went.is_in(self.address) and last.get("branch") == self.branch)

    def base_for(self, pin: str) -> str | None:
        """The branch of origin that the fleet began from. None stands for the forge's default."""
        if self.base or not self.repository or self.is_fork:
            return self.base
        theirs = Git(self.repository, user_config=True)
        holders = self._branches(theirs, f"--contains={pin}")
        if "HEAD" in holders:
            return None
        current = theirs.ask("symbolic-ref", "--short", "HEAD")
        choices = [name for name in holders if name in ("main", "master")]
        if current and current in self._branches(theirs) and theirs.is_ancestor(pin, "HEAD"):
            choices.append(current)
        if not choices and len(holders) > 1:
            raise LabError(
                f"the fleet began from a commit that is on {listed(holders, 5)}. "
                "Name the branch to merge into, with `publish -base BRANCH`."
            )
        return next(iter(choices or holders), None)

    def unmerged_under(self, pin: str) -> list[str]:
        """The commits up to `pin` that origin has on the lab's branches alone, oldest first."""
        if not self.repository:
            return []
        theirs = Git(self.repository, user_config=True)
        others = [_TRACKED + name for name in self._branches(theirs)]
        stdin = "".join(f"^{ref}\n" for ref in others).encode(errors="surrogateescape")
        listing = ("rev-list", "--ignore-missing", "--reverse", "--stdin", pin)
        return theirs(*listing, stdin=stdin).split() if others else []

    def _branches(self, theirs: Git, *only: str) -> list[str]:
        """Origin's at the user's last fetch, with `HEAD` for its default, and less the lab's."""
        rows = theirs.ask("for-each-ref", "--format=%(refname:strip=3)", *only, _TRACKED) or ""
        return [
            name for name in rows.split() if name != self.branch and not name.startswith("lab/")
        ]

    def cautions(self, pin: str) -> Iterator[str]:
        """What a person should know before a branch that starts at `pin` is pushed."""
        if count := self.unpushed(pin):
            yield (
                f"The branch starts from {counted(count, 'commit')} of yours that origin lacks. "
                "Those are pushed too, and are part of the pull request."
            )
        if not has_identity(self.repository or Path("/")):
            yield (
                "git has no identity of yours, so new commits are by sense-lab@localhost. "
                "For your own, set user.name and user.email before you publish."
            )

    def unpushed(self, pin: str) -> int:
        """How many of the user's own commits go along, by their repository's last fetch."""
        if not self.repository:
            return 0
        theirs = Git(self.repository, user_config=True)
        if not theirs("for-each-ref", "--count=1", _TRACKED):
            return 0
        return int(theirs.ask("rev-list", "--count", pin, "--not", "--remotes=origin") or 0)


def destination_of(
    settings: Settings, source: Source, name: str, fleet: Mapping[str, Member], aim: Aim
) -> Destination:
    """What `aim` leaves open is as it was last published."""
    last = last_published(fleet)
    origin, own = _origin(source)
    if to := aim.to or last.get("to"):
        address = read_address(to)
    elif own:
        address = read_address(own.home)
    else:
        raise LabError(
            f"origin is {shown(origin.public)}, which is on no forge that the lab can name. "
            "Give its web address with -to https://HOST/OWNER/NAME."
        )
    address = Address(address.root, address.owner, address.name)
    is_fork = own and own.host == address.host and own.owner.lower() != address.owner.lower()
    branch = aim.branch or last.get("branch") or branch_of(name)
    for flag, given in (("-as", aim.branch), ("-base", aim.base)):
        if given is not None:
            require_branch_name(flag, given)
    owner = own.owner if own and is_fork else address.owner
    forge, base = forge_for(address, settings), aim.base or last.get("base")
    return Destination(source.local, origin, owner, address, forge, branch, base)


def _origin(source: Source) -> tuple[Source, Address | None]:
    """With its web address. `insteadOf` may hide that in either spelling of the URL."""
    if not source.on_disk:
        return source, address_of_remote(source.location)
    theirs = Git(source.local, user_config=True) if source.local else None
    if not (theirs and (url := theirs.ask("remote", "get-url", "--push", "origin"))):
        raise LabError(
            f"{shown(source.public)} has no remote named origin, so there is nowhere to push. "
            "Add one with `git remote add origin URL`."
        )
    written = theirs.ask("config", "remote.origin.url") or ""
    return Source(url).seen_from(theirs.cwd), address_of_remote(url) or address_of_remote(written)
