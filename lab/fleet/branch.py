"""`lab/<fleet>` in the lab's clone. Each commit on it is one ticket's merge."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from lab.fleet.member import Member, branch_of
from lab.formats import LabError
from lab.git.checkout import checkout_of
from lab.git.command import Git
from lab.git.revision import commit_tree
from lab.process.locks import locked
from lab.store.files import remove, shown


class Merge(NamedTuple):
    """`recorded` is false from when the branch moves until that attempt has its record."""

    commit: str
    blessed: str
    member: Member
    recorded: bool


class Branch(NamedTuple):
    clone: Path
    name: str
    pin: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def git(self) -> Git:
        return Git(self.clone)

    def tip(self) -> str:
        return self.git("rev-parse", "--verify", self.ref)

    def base_of(self, commit: str) -> str:
        """The commit of this branch that a ticket's work stands on."""
        return self.git("merge-base", self.ref, commit)

    def changed(self, old: str, new: str, *flags: str) -> list[str]:
        return self.git.names("diff-tree", "-r", "--name-only", "--no-renames", *flags, old, new)

    def joined(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The tree of a merge, and the paths in conflict. It touches no checkout and no ref."""
        flags = ("--write-tree", "--name-only", "--no-messages", "-z")
        done = self.git.run("merge-tree", *flags, ours, theirs)
        tree, *conflicts = os.fsdecode(done.stdout).split("\0")
        if done.returncode not in (0, 1) or not tree:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise LabError(f"git merge-tree failed: {said}. A fleet needs git 2.38 or later.")
        return tree, list(filter(None, conflicts)) or ["(folders)"] * done.returncode

    def commit(self, tree: str, message: str, *parents: str) -> str:
        return commit_tree(self.git, tree, message, *parents)

    def merges(self, fleet: Mapping[str, Member], until: str | None = None) -> list[Merge]:
        """Oldest first. Raises unless the branch is what the tickets' ledgers say it is."""
        rows = self.git(
            "rev-list", "--first-parent", "--parents", until or self.ref, f"^{self.pin}"
        )
        recorded = {
            attempt.commit: member
            for member in fleet.values()
            for attempt in member.state.history.attempts
            if attempt.verdict == "MERGED"
        }
        passes = ((member.last("decide"), member) for member in fleet.values())
        blessed = {a.commit: member for a, member in passes if a and a.verdict == "PASS"}
        found, last = [], self.pin
        for commit, *parents in map(str.split, reversed(rows.splitlines())):
            member = recorded.get(commit) or blessed.get(parents[-1] if parents else "")
            is_next = member is not None and parents[:-1] == [last]
            if not (
                member
                and is_next
                and (commit in recorded or self._is_join(commit, parents, member))
            ):
                raise self._moved(f"holds {commit[:12]}, which no ticket merged", last)
            found.append(Merge(commit, parents[-1], member, commit in recorded))
            last = commit
        if not until and (lost := recorded.keys() - {merge.commit for merge in found}):
            newest = self.git("merge-base", "--independent", *map(str, lost)).split()[0]
            raise self._moved(f"has lost the merge of {recorded[newest].id}", newest)
        return found

    def advance(self, old: str, new: str) -> None:
        """Hold `merging`."""
        remove(self.clone / f"{self.ref}.lock")  # left by a git that was killed
        self.git("update-ref", self.ref, new, old)

    def merging(self) -> AbstractContextManager[None]:
        """Wait for the one right to move the branch."""
        return locked(self.clone.with_name("merge.lock"))

    def _is_join(self, commit: str, parents: list[str], member: Member) -> bool:
        """Whether it holds the merge of its parents, the ticket's held-out tests, and no more."""
        tree, conflicts = self.joined(*parents)
        held = {name for attempt in member.state.history.attempts for name in attempt.held_out}
        return not conflicts and held.issuperset(self.changed(tree, commit))

    def _moved(self, fact: str, right: str) -> LabError:
        return LabError(
            f"{self.name} in the lab's clone {fact}. Something other than the lab moved it. "
            f"Put it back: git -C {shown(self.clone)} update-ref {self.ref} {right}"
        )


def branch_for(member: Member) -> Branch:
    state = member.state
    clone = checkout_of(state).clone
    if not clone.is_dir():
        raise LabError(
            f"{shown(clone)} is gone, and with it the commits of {member.fleet}. Restore it from "
            "a copy, or run the tickets afresh under another -id."
        )
    return Branch(clone, branch_of(member.fleet), state.admission.commit or "")
