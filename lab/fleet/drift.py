"""How far the source has moved since a fleet was pinned, and which tickets it has taken in."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from lab.core.record import Attempt
from lab.fleet.branch import branch_for
from lab.fleet.member import HANDOVERS, Member
from lab.fleet.message import TRAILER
from lab.formats import counted, listed
from lab.git.clone import visit
from lab.git.command import Git, GitError
from lab.git.merge import carry
from lab.git.revision import Revision
from lab.git.source import Source
from lab.store.files import shown

_LOOKED_AT, _NAMED = 20, 5


class SourceDrift(NamedTuple):
    """`head` is the source's commit now, and `news` counts those of its commits that the pin lacks.

    `outside` are the merged tickets that `head` lacks, in the order of the branch at `tip`.
    """

    source: Source
    pin: str
    tip: str
    head: str
    news: int
    outside: list[str]

    @property
    def told(self) -> str:
        how = f"{counted(self.news, 'commit')} on" if self.news else "behind"
        return (
            f"{shown(self.source.public)} has moved: it is at {self.head[:12]}, {how} from the "
            f"fleet's base, {self.pin[:12]}."
        )

    def warning(self, again: str) -> str:
        unseen = f" The gates have not seen {listed(self.outside, _NAMED)} with that."
        return (
            f"{self.told}{unseen if self.outside else ''} "
            f"To move the fleet there and judge it again: {again} -update"
        )

    def is_followed(self, fleet: Mapping[str, Member], has_work: bool) -> bool:
        """Unasked, a fleet moves only for work that is left, and only if that undoes no merge."""
        return has_work and not (self.outside or any(member.error for member in fleet.values()))

    def following(self, verb: str) -> str:
        back = f" It merges and judges these again: {listed(self.outside, _NAMED)}."
        return f"{self.told} The fleet {verb} it.{back if self.outside else ''}"


def drift_of(fleet: Mapping[str, Member], source: Source) -> SourceDrift | None:
    """None if `source` is where the fleet is. Writes nothing."""
    first = next(iter(fleet.values()))
    branch = branch_for(first)
    with visit(first.state.lab, source, branch.clone) as head:
        if head.commit == branch.pin:
            return None
        merges = branch.merges(fleet)
        holds = cache(partial(_holds, head.git, head.commit))
        named = cache(partial(_named, head.git, head.commit))
        landed = [member for member in fleet.values() if member.landed]
        if head.git.is_ancestor(branch.pin, head.commit):
            landed = []
        landed.sort(key=lambda member: member.merges[-1].time or "")
        outside = [
            member.id
            for member in (*landed, *(merge.member for merge in merges))
            if not (member.merged and _is_taken(member, holds, named))
        ]
        news = int(head.git("rev-list", "--count", head.commit, f"^{branch.pin}"))
    tip = merges[-1].commit if merges else branch.pin
    return SourceDrift(source, branch.pin, tip, head.commit, news, list(dict.fromkeys(outside)))


def _is_taken(
    member: Member, holds: Callable[[str, str], bool], named: Callable[[str], set[str]]
) -> bool:
    ranges = _accepted_as(member)
    return any(member.state.repo in named(start) or holds(start, end) for start, end in ranges)


def _named(git: Git, head: str, start: str) -> set[str]:
    """The tickets whose trailers came after `start`. A squash keeps them through any fix-up."""
    messages = git.ask("log", "--format=%B", "-F", f"--grep={TRAILER}", head, f"^{start}", "--")
    return set(re.findall(rf"(?m)^\s*{TRAILER}(.*\S)", messages or ""))


def _accepted_as(member: Member) -> Iterator[tuple[str, str]]:
    """The two ends of each run of commits in which the user has been given its present work."""
    for event in reversed(member.state.history.events):
        if isinstance(event, Attempt):
            if event.phase != "merge":
                return
        elif event.kind in HANDOVERS:
            pin = event.data.get("pin") or member.state.admission.commit
            yield str(pin), str(event.data.get("commit"))
            if own := event.data.get("own"):
                yield f"{own}^", str(own)


def _holds(git: Git, head: str, start: str, end: str) -> bool:
    """Whether `head` has that change: merged, or squashed or rebased, which leave other commits.

    Later work may have changed the same lines, so the commits that could be the squash count too.
    """
    if git.is_ancestor(end, head):
        return True
    with suppress(GitError):  # a partial clone lacks old files
        paths = Revision(git, start).differing(Revision(git, end))[:_LOOKED_AT]
        flags = ("--literal-pathspecs", "rev-list", "--first-parent", "--reverse")
        touching = git(*flags, head, f"^{start}", "--", *paths).split()[:_LOOKED_AT]
        for commit in dict.fromkeys((head, *touching)) if touching else ():
            if carry(git, start, end, commit) == (Revision(git, commit).tree, []):
                return True
    return False
