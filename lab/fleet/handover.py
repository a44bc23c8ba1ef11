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

    A branch that is at one of `ours` came from an earlier handover, and may be replaced.
    """

    branch: Branch
    merges: Sequence[Merge]
    commit: str
    owns: dict[str, str]
    ours: set[str | None]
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
    fleet: Mapping[str, Member], merges: Sequence[Merge], repository: Path, *pushed: str
) -> Handover:
    """Commits that were published, or that lead to one of `pushed`, are not made again."""
    branch = branch_for(next(iter(fleet.values())))
    decisions = [decision for m in fleet.values() for decision in m.state.history.decisions]
    published = {str(d.data.get("commit")) for d in decisions if d.kind == PUBLISH}
    line = CommitLine(branch, repository)
    commits = [branch.pin, *line.commits(merges, {*published, *pushed})]
    pairs = zip(merges, pairwise(commits), strict=True)
    owns = {merge.member.id: own for merge, (parent, own) in pairs if own != parent}
    ours = {
        *(commit for _, commit, _ in line.earlier),
        *(attempt.commit for member in fleet.values() for attempt in member.merges),
        *(decision.data.get(key) for decision in decisions for key in ("commit", "pin")),
    }
    return Handover(branch, merges, commits[-1], owns, ours, line.notes)


@contextmanager
def recorded(handover: Handover, kind: str, where: str, **facts: str | None) -> Iterator[None]:
    """Holds the merged tickets. Afterwards each gets a decision, unless its last says the same."""
    facts |= {"commit": handover.commit}
    with ExitStack() as held, signals.deferred():
        merged = (merge.member.state for merge in handover.merges if not merge.member.error)
        states = [held.enter_context(holding(state.lab, state.repo)) for state in merged]
        yield
        for member in map(Member, states):
            last = member.state.history.decided(kind)
            if not (member.accepted and last and facts.items() <= last.data.items()):
                own = handover.owns.get(member.id)
                why = f"{where}, {f'as {own[:12]}' if own else 'with no change'}."
                decide(member.state, kind, why, **facts, pin=handover.branch.pin, own=own)
            release(checkout_of(member.state))
