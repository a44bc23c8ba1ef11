"""What `accept` and `publish` share: the commits that the user gets, and the record of that."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lab.fleet.branch import Branch, Merge, branch_for
from lab.fleet.line import CommitLine
from lab.fleet.member import PUBLISH, Member
from lab.formats import Exit, LabError
from lab.git.checkout import checkout_of
from lab.process import signals
from lab.turn.decisions import decide, holding
from lab.turn.setup import release


class Handover(NamedTuple):
    """`commit` is the last of the line, and `owns` has each ticket's, unless it changed nothing.

    `made` are all the commits that a handover has ever made for this fleet.
    """

    branch: Branch
    merges: Sequence[Merge]
    commit: str
    owns: dict[str, str]
    made: set[str]
    notes: Sequence[str]


def recorded_merges(fleet: Mapping[str, Member]) -> list[Merge]:
    merges = branch_for(next(iter(fleet.values()))).merges(fleet)
    if late := next((merge.member for merge in merges if not merge.recorded), None):
        raise LabError(
            f"the merge of {late.id} has no record yet. Run the fleet again first.",
            code=Exit.BUSY if late.state.running else Exit.ERROR,
        )
    return merges


def hand_over(
    fleet: Mapping[str, Member],
    merges: Sequence[Merge],
    repository: Path,
    pushed: Sequence[str] | None = None,
) -> Handover:
    """For `publish`, `pushed` holds the tip of the branch on origin, if that is there."""
    branch = branch_for(next(iter(fleet.values())))
    decisions = (decision for m in fleet.values() for decision in m.state.history.decisions)
    published = {str(d.data.get("commit")) for d in decisions if d.kind == PUBLISH}
    line, public = CommitLine(branch, repository), {*published, *(pushed or ())}
    commits = [branch.pin, *line.commits(merges, public, is_public=pushed is not None)]
    pairs = zip(merges, pairwise(commits), strict=True)
    owns = {merge.member.id: own for merge, (parent, own) in pairs if own != parent}
    made = {*owns.values(), *(commit for _, commit, _ in line.earlier)}
    return Handover(branch, merges, commits[-1], owns, made, line.notes)


@contextmanager
def held(handover: Handover) -> Iterator[list[Member]]:
    """The merged tickets, to be decided on. No signal cuts that short."""
    with ExitStack() as stack, signals.deferred():
        merged = (merge.member.state for merge in handover.merges if not merge.member.error)
        yield [Member(stack.enter_context(holding(state.lab, state.repo))) for state in merged]


def record(
    handover: Handover, members: Sequence[Member], kind: str, where: str, **facts: str | None
) -> None:
    """Each of the `held` tickets gets a decision, unless its last says the same."""
    facts |= {"commit": handover.commit}
    for member in members:
        last = member.state.history.decided(kind)
        if not (member.accepted and last and facts.items() <= last.data.items()):
            own = handover.owns.get(member.id)
            why = f"{where}, {f'as {own[:12]}' if own else 'with no change'}."
            decide(member.state, kind, why, **facts, pin=handover.branch.pin, own=own)
        release(checkout_of(member.state))
