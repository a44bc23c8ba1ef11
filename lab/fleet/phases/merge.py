"""Merging the blessed commit, if every gate holds on the result."""

from lab.fleet.member import Member
from lab.fleet.phases.gates import check_out
from lab.fleet.phases.phase import TicketPhase, named
from lab.fleet.phases.recheck import first_trouble
from lab.formats import Exit, counted
from lab.gates.render import render
from lab.gates.report import Report
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    member, branch, decision = phase.member, phase.branch, phase.member.last("decide")
    if not (decision and decision.verdict == "PASS" and (blessed := decision.commit)):
        resume = phase.invoke("resume", "-from", "implement", "-why", "...")
        return Blocked(f"no commit is blessed. Go back: {resume}")
    with branch.merging():
        merges = branch.merges(phase.fleet())
        if done := next((merge for merge in merges if merge.blessed == blessed), None):
            # An earlier try moved the branch, and was killed before its record.
            return _merged(phase, blessed, done.commit, "An earlier try had run the gates.")
        tip = merges[-1].commit if merges else branch.pin
        tree, conflicts = branch.joined(tip, blessed)
        if conflicts:
            return _conflict(phase, tip, blessed, conflicts)
        commit = branch.commit(tree, _message(member, blessed), tip, blessed)
        if branch.base_of(blessed) != tip:
            phase.move_to(commit)
        check_out(phase, commit)
        earlier = {
            merge.member.id: merge.member for merge in merges if merge.member.id != member.id
        }
        if trouble := first_trouble(phase, tip, commit, [member, *earlier.values()]):
            owner, report = trouble
            if report.exit == Exit.BLOCKED:
                return Blocked(f"{owner.id}, on the merged tree: {report.because}")
            return _red(phase, tip, blessed, tree, owner, report)
        branch.advance(tip, commit)
    held = f"The gates of {counted(len(earlier) + 1, 'ticket')} held on the merged tree."
    return _merged(phase, blessed, commit, held)


def _message(member: Member, blessed: str) -> str:
    facts = f"Ticket: {member.state.repo}\nBlessed: {blessed}"
    return "\n\n".join((f"Merge {member.id}: {member.title}", *_benign(member), facts))


def _benign(member: Member) -> list[str]:
    return [f"An edit to frozen files was adjudicated BENIGN: {why}" for why in member.benign]


def _merged(phase: TicketPhase, blessed: str, commit: str, why: str) -> Verdict:
    table = f"{blessed[:12]} is merged into {phase.branch.name} as {commit[:12]}. {why}"
    return phase.say("MERGED", " ".join((table, *_benign(phase.member))), commit)


def _carry_tests(phase: TicketPhase, tip: str) -> str | Verdict:
    """The frozen tests on top of `tip`; or, if they conflict with it, back to `specify`."""
    branch, frozen = phase.branch, phase.frozen()
    tree, conflicts = branch.joined(tip, frozen)
    if not conflicts:
        return branch.commit(tree, f"{phase.repo}: carry the frozen tests", tip, frozen)
    phase.move_to(tip)
    table = (
        f"This ticket's tests conflict with those merged since, in {named(conflicts)}. "
        f"The checkout is now {branch.name} at {tip[:12]}. Write them again, and keep the tests "
        "that are there.\n"
        f"The earlier tests: git diff {branch.base_of(frozen)} {frozen}\n"
        f"The earlier implementation, which passed review: git diff {frozen} {phase.head}"
    )
    return phase.say("RESPECIFY", table, tip)


def _conflict(phase: TicketPhase, tip: str, blessed: str, conflicts: list[str]) -> Verdict:
    if isinstance(carried := _carry_tests(phase, tip), Verdict):
        return carried
    phase.move_to(carried)
    table = (
        f"The work passed, but conflicts with what was merged since, in {named(conflicts)}. "
        f"The checkout is now {phase.branch.name} at {tip[:12]} with the frozen tests, and without "
        "that work. Do it again, and keep what the other tickets did.\n"
        f"The earlier work: git diff {phase.frozen()} {blessed}"
    )
    return phase.say("CONFLICT", table, carried)


def _red(
    phase: TicketPhase, tip: str, blessed: str, tree: str, owner: Member, report: Report
) -> Verdict:
    if isinstance(carried := _carry_tests(phase, tip), Verdict):
        return carried
    # The next attempt must see the failure, so it starts from the merged tree.
    message = f"{phase.repo}: carry the work"
    table = (
        f"On the merged tree a gate of {owner.id} is red, so {phase.branch.name} has not moved. "
        f"{report.because} The checkout is now that tree.\n\n{render(report, whole=True)}"
    )
    return phase.say("RED", table, phase.branch.commit(tree, message, carried, blessed))
