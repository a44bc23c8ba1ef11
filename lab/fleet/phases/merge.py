"""Merging the blessed commit, if every gate holds on the result."""

from lab.fleet.member import Member
from lab.fleet.phases.gates import check_out
from lab.fleet.phases.phase import TicketPhase, named
from lab.fleet.phases.recheck import first_trouble
from lab.formats.codes import Exit
from lab.formats.wording import counted
from lab.gates.render import render
from lab.gates.report import Report
from lab.turn.phase import Blocked, Verdict


def run(work: TicketPhase) -> Verdict | Blocked:
    member, branch, decision = work.member, work.branch, work.member.last("decide")
    if not (decision and decision.verdict == "PASS" and (blessed := decision.commit)):
        resume = work.phase.invoke("resume", "-from", "implement", "-why", "...")
        return Blocked(f"no commit is blessed. Go back: {resume}")
    with branch.merging():
        merges = branch.merges(work.fleet())
        if done := next((merge for merge in merges if merge.blessed == blessed), None):
            # An earlier try moved the branch, and was killed before its record.
            return _merged(work, blessed, done.commit, "An earlier try had run the gates.")
        tip = merges[-1].commit if merges else branch.pin
        tree, conflicts = branch.joined(tip, blessed)
        if conflicts:
            return _conflict(work, tip, blessed, conflicts)
        commit = branch.commit(tree, _message(member, blessed), tip, blessed)
        if branch.base_of(blessed) != tip:
            work.move_to(commit)
        check_out(work, commit)
        earlier = {
            merge.member.id: merge.member for merge in merges if merge.member.id != member.id
        }
        if trouble := first_trouble(work, tip, commit, [member, *earlier.values()]):
            owner, report = trouble
            if report.exit == Exit.BLOCKED:
                return Blocked(f"{owner.id}, on the merged tree: {report.because}")
            return _red(work, tip, blessed, tree, owner, report)
        branch.advance(tip, commit)
    held = f"The gates of {counted(len(earlier) + 1, 'ticket')} held on the merged tree."
    return _merged(work, blessed, commit, held)


def _message(member: Member, blessed: str) -> str:
    facts = f"Ticket: {member.state.repo}\nBlessed: {blessed}"
    return "\n\n".join((f"Merge {member.id}: {member.title}", *_benign(member), facts))


def _benign(member: Member) -> list[str]:
    return [f"An edit to frozen files was adjudicated BENIGN: {why}" for why in member.benign]


def _merged(work: TicketPhase, blessed: str, commit: str, why: str) -> Verdict:
    table = f"{blessed[:12]} is merged into {work.branch.name} as {commit[:12]}. {why}"
    return work.say("MERGED", " ".join((table, *_benign(work.member))), commit)


def _carry_tests(work: TicketPhase, tip: str) -> str | Verdict:
    """The frozen tests on top of `tip`; or, if they conflict with it, back to `specify`."""
    branch, frozen = work.branch, work.frozen()
    tree, conflicts = branch.joined(tip, frozen)
    if not conflicts:
        return branch.commit(tree, f"{work.phase.repo}: carry the frozen tests", tip, frozen)
    work.move_to(tip)
    table = (
        f"This ticket's tests conflict with those merged since, in {named(conflicts)}. "
        f"The checkout is now {branch.name} at {tip[:12]}. Write them again, and keep the tests "
        "that are there.\n"
        f"The earlier tests: git diff {branch.base_of(frozen)} {frozen}\n"
        f"The earlier implementation, which passed review: git diff {frozen} {work.head}"
    )
    return work.say("RESPECIFY", table, tip)


def _conflict(work: TicketPhase, tip: str, blessed: str, conflicts: list[str]) -> Verdict:
    if isinstance(carried := _carry_tests(work, tip), Verdict):
        return carried
    work.move_to(carried)
    table = (
        f"The work passed, but conflicts with what was merged since, in {named(conflicts)}. "
        f"The checkout is now {work.branch.name} at {tip[:12]} with the frozen tests, and without "
        "that work. Do it again, and keep what the other tickets did.\n"
        f"The earlier work: git diff {work.frozen()} {blessed}"
    )
    return work.say("CONFLICT", table, carried)


def _red(
    work: TicketPhase, tip: str, blessed: str, tree: str, owner: Member, report: Report
) -> Verdict:
    if isinstance(carried := _carry_tests(work, tip), Verdict):
        return carried
    # The next attempt must see the failure, so it starts from the merged tree.
    message = f"{work.phase.repo}: carry the work"
    table = (
        f"On the merged tree a gate of {owner.id} is red, so {work.branch.name} has not moved. "
        f"{report.because} The checkout is now that tree.\n\n{render(report, whole=True)}"
    )
    return work.say("RED", table, work.branch.commit(tree, message, carried, blessed))
