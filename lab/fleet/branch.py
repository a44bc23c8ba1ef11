"""`lab/<fleet>` in the lab's clone: the pin, and then one merge commit for each ticket."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from lab.core.record import Attempt, Decision
from lab.fleet.member import Member, branch_of
from lab.formats import LabError
from lab.git.checkout import checkout_of, is_attributes
from lab.git.command import Git
from lab.git.merge import carry
from lab.git.revision import commit_tree
from lab.process.locks import locked
from lab.store.files import remove, shown

_PARENTS = {"CONFLICT": "^", "RED": "^^"}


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

    def base_of(self, member: Member) -> str:
        """The commit that a ticket's work stands on: a tip, or one that an update made for it."""
        for event in reversed(member.state.history.events):
            if base := event.facts.get("base"):
                return str(base)
            if not (isinstance(event, Attempt) and event.verdict and event.commit):
                continue
            if event.phase == "begin" or event.verdict == "RESPECIFY":
                return event.commit
            if event.phase == "merge" and event.verdict in _PARENTS:  # a record without `facts`
                return self.git("rev-parse", event.commit + _PARENTS[event.verdict])
        return member.state.admission.commit or ""

    def frozen_of(self, member: Member) -> str | None:
        """The commit whose tests count. It moves to a newer base, or takes in held-out tests."""
        for event in reversed(member.state.history.events):
            if moved := event.facts.get("frozen"):
                return str(moved)
            if not isinstance(event, Attempt):
                continue
            said = event.phase, event.verdict
            if said in (("freeze", "FROZEN"), ("merge", "CONFLICT")):
                return event.commit
            if said == ("merge", "RED"):
                return self.git("rev-parse", f"{event.commit}^")
            if said == ("merge", "RESPECIFY"):
                break
            if event.verdict and event.phase in member.state.plans.graph.once:
                break
        return None

    def changed(self, old: str, new: str, *flags: str) -> list[str]:
        return self.git.names("diff-tree", "-r", "--name-only", "--no-renames", *flags, old, new)

    def diff_command(self, old: str, new: str) -> str:
        """For a reviewer. With an attribute of its own, work could pass its code off as binary."""
        may_hide = any(map(is_attributes, self.changed(old, new)))
        return f"git diff {'--text ' * may_hide}{old} {new}"

    def commit(self, tree: str, message: str, *parents: str) -> str:
        return commit_tree(self.git, tree, message, *parents)

    def merges(self, fleet: Mapping[str, Member]) -> list[Merge]:
        """Oldest first. Raises unless the branch is what the tickets' ledgers say it is."""
        if self.cut_short(fleet):
            raise LabError(f"the update of {self.name} was cut short. Run the fleet again.")
        recorded = {commit: member for member in fleet.values() for commit in _merged_as(member)}
        blessed, found, last = _blessed(fleet), [], self.pin
        for commit, *parents in reversed(self._line(self.ref, self.pin)):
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
        if lost := recorded.keys() - {merge.commit for merge in found}:
            newest = self.git("merge-base", "--independent", *lost).split()[0]
            raise self._moved(f"has lost the merge of {recorded[newest].id}", newest)
        return found

    def merged_in(self, fleet: Mapping[str, Member], base: str) -> list[Member]:
        """The tickets whose work is in a ticket's `base`, oldest first."""
        found = [member for member in fleet.values() if member.landed]
        if base == self.pin:
            return found
        recorded = {a.commit: member for member in fleet.values() for a in member.merges}
        blessed, pins = _blessed(fleet), {str(m.state.admission.commit) for m in fleet.values()}
        for commit, *parents in reversed(self._line(base, *pins)):
            if member := recorded.get(commit) or blessed.get(parents[-1] if parents else ""):
                found.append(member)
        return found

    def cut_short(self, fleet: Mapping[str, Member]) -> Decision | None:
        """An update that some ledgers have, but not all of them and the branch, which goes last."""
        updates = [member.update for member in fleet.values() if member.update]
        tip = self.tip() if updates else None
        pins = {tip, *(member.pin for member in fleet.values())}
        return next((u for u in updates if u.data.get("tip") == tip and len(pins) > 1), None)

    def _line(self, commit: str, *ends: str) -> list[list[str]]:
        """Each commit back to one of `ends`, with its parents."""
        rows = self.git("rev-list", "--first-parent", "--parents", commit, "--not", *ends)
        return [row.split() for row in rows.splitlines()]

    def advance(self, old: str, new: str) -> None:
        """Hold `merging`."""
        remove(self.clone / f"{self.ref}.lock")  # left by a git that was killed
        self.git("update-ref", self.ref, new, old)

    def merging(self) -> AbstractContextManager[None]:
        """Wait for the one right to move the branch."""
        return locked(self.clone.with_name("merge.lock"))

    def _is_join(self, commit: str, parents: list[str], member: Member) -> bool:
        """Whether it holds the merge of its parents, the ticket's held-out tests, and no more."""
        tip, blessed = parents
        tree, conflicts = carry(self.git, self.base_of(member), blessed, tip)
        held = {name for attempt in member.state.history.attempts for name in attempt.held_out}
        return not conflicts and held.issuperset(self.changed(tree, commit))

    def _moved(self, fact: str, right: str) -> LabError:
        return LabError(
            f"{self.name} in the lab's clone {fact}. Something other than the lab moved it. "
            f"Put it back: git -C {shown(self.clone)} update-ref {self.ref} {right}"
        )


def _merged_as(member: Member) -> Iterator[str]:
    """Its merge commits since the last update."""
    for event in reversed(member.state.history.events):
        if event is member.update:
            return
        if isinstance(event, Attempt) and event.verdict == "MERGED" and event.commit:
            yield event.commit


def _blessed(fleet: Mapping[str, Member]) -> dict[str | None, Member]:
    decisions = ((member.last("decide"), member) for member in fleet.values())
    return {a.commit: member for a, member in decisions if a and a.verdict == "PASS"}


def branch_for(member: Member) -> Branch:
    state = member.state
    clone = checkout_of(state).clone
    if not clone.is_dir():
        raise LabError(
            f"{shown(clone)} is gone, and with it the commits of {member.fleet}. Restore it from "
            "a copy, or run the tickets afresh under another -id."
        )
    return Branch(clone, branch_of(member.fleet), member.pin)
