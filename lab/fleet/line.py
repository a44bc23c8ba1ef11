"""The commits that the user gets: one for each ticket, in a line, as their own git makes them.

They are written in the lab's clone, with the settings of the user's repository. They take only the
trees of the lab's merges, so no attempt and nothing that was rejected can be reached from them.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from lab.fleet.branch import Branch, Merge
from lab.fleet.consented import ticket_of
from lab.fleet.member import Member
from lab.fleet.message import IMPORTED, PROPOSED, commit_message, unplaced
from lab.formats import LabError
from lab.git.command import LAB_IDENTITY, Git, GitError
from lab.git.revision import Revision, commit_tree
from lab.git.storing import Storer
from lab.store.files import shown

_KEPT = "refs/accepted"


class CommitLine:
    """`notes` are what the user should know of the commits that were made."""

    def __init__(self, branch: Branch, repository: Path) -> None:
        self.branch, self.repository = branch, repository
        self.theirs = Git(repository, user_config=True)
        self.storer = Storer(branch.clone, repository, branch.pin)
        self.notes: list[str] = []
        rows = branch.git("for-each-ref", "--format=%(refname) %(parent)", _KEPT).splitlines()
        # The merge that each earlier commit stands for, the commit, and its parent.
        self.earlier = [row.removeprefix(f"{_KEPT}/").replace("/", " ").split() for row in rows]

    def commits(
        self, merges: Sequence[Merge], public: Collection[str], is_public: bool
    ) -> list[str]:
        """One for each merge. None is made again that is on a branch there, or under `public`.

        The first release handed over its merge commits, with every attempt. They stay where they
        are, but a line that `is_public` takes them only if they already are.
        """
        listing = ("rev-list", "--ignore-missing", f"^{self.branch.pin}")
        outside = set(self.branch.git(*listing, *public).split())
        present = outside.union(self.theirs(*listing, "--branches", "--remotes").split())
        line, before = [self.branch.pin], self.branch.pin
        for merge in merges:
            made = [row[1] for row in self.earlier if row[::2] == [merge.commit, line[-1]]]
            if line[-1] == before and (merge.commit in outside or not is_public):
                made.append(merge.commit)
            line.append(next((c for c in made if c in present), "") or self._made(merge, line[-1]))
            before = merge.commit
        self.notes += self._remarks(line, merges)
        return line[1:]

    def _remarks(self, line: list[str], merges: Sequence[Merge]) -> Iterator[str]:
        if merges and line[1] == merges[0].commit:
            yield (
                "The branch keeps the commits that an earlier release gave you, with every "
                "attempt. For one commit a ticket, delete the branch and accept again."
            )
        if not self.theirs.commit_of(self.branch.pin):
            yield (
                f"{shown(self.repository)} lacked the fleet's base, {self.branch.pin[:12]}, so "
                "the branch brings that commit and its history too."
            )

    def _made(self, merge: Merge, parent: str) -> str:
        tree = self.storer.tree(merge.commit)
        if tree == Revision(self.branch.git, parent).tree:  # the base had its change already
            return parent
        env = {"GIT_OBJECT_DIRECTORY": str(self.branch.clone / "objects"), **self._identity}
        signs = self.theirs.ask("config", "--type=bool", "commit.gpgsign") == "true"
        try:
            writer = self.theirs._replace(env=env)
            commit = commit_tree(writer, tree, message_of(merge.member), parent, signed=signs)
        except GitError as error:
            if not signs:
                raise
            raise LabError(
                f"{shown(self.repository)} signs its commits, and {error}. "
                "Unlock your key so that `git commit` asks for nothing, then try again."
            ) from None
        self.branch.git("update-ref", f"{_KEPT}/{merge.commit}/{commit}", commit)
        return commit

    @cached_property
    def _identity(self) -> dict[str, str]:
        return {} if has_identity(self.repository) else LAB_IDENTITY


def has_identity(repository: Path) -> bool:
    """With no EMAIL and no `useConfigOnly`, git makes an address up from the machine's name."""
    theirs = Git(repository, user_config=True)
    strictly = () if os.environ.get("EMAIL") else ("-c", "user.useConfigOnly=true")
    names = ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")
    return all(theirs.ask(*strictly, "var", name) for name in names)


def message_of(member: Member) -> str:
    ticket, done = ticket_of(member), member.last("implement")
    said = done.table if done else "", *member.acquittals
    accounts = [unplaced(words, member.places) for words in said]
    is_foreign = bool(ticket.issue) or PROPOSED in ticket.text or IMPORTED in ticket.text
    return commit_message(member.title, ticket.purpose, accounts, member.state.repo, is_foreign)
