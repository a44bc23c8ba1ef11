"""Merging the blessed commit, if every gate holds on the result."""

from lab.fleet.member import Member
from lab.fleet.phases.held_out import HeldOut, held_out
from lab.fleet.phases.judging import LISTED, facts_of, judging
from lab.fleet.phases.phase import TicketPhase, named
from lab.formats import Exit
from lab.gates.render import render
from lab.gates.report import Report
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    member, branch, decision = phase.member, phase.branch, phase.member.last("decide")
    if not (decision and decision.verdict == "PASS" and (blessed := decision.commit)):
        resume = phase.invoke("resume", "-from", "implement", "-why", "...")
        return Blocked(f"no commit is blessed. Go back: {resume}")
    with branch.merging(), judging(phase) as court:
        merges = branch.merges(court.fleet)
        if done := next((merge for merge in merges if merge.blessed == blessed), None):
            # An earlier try moved the branch, and was killed before its record.
            return _merged(phase, blessed, done.commit, "An earlier try had run the gates.")
        tip, held = merges[-1].commit if merges else branch.pin, held_out(phase)
        tree, conflicts = branch.joined(tip, blessed)
        if conflicts:
            return _conflict(phase, tip, blessed, conflicts)
        if taken := [name for name in held.files if name in court.at(tip).blobs]:
            return _respecify(phase, tip, taken)
        joined = branch.commit(tree, message := _message(member, blessed), tip, blessed)
        # On the base that `verify` had, this asks what `verify` asked, and so runs nothing again.
        frozen, is_carried = phase.frozen(), branch.base_of(blessed) != tip
        report = court.judged(joined, frozen, tip, held, is_carried)
        if report.exit == Exit.BLOCKED:
            return Blocked(f"on the merged tree: {report.because}")
        if not report.is_green or _is_newly_suspect(phase, report):
            if held.files:
                report = court.judged(joined, frozen, tip, HeldOut({}, []), is_carried)
            return _red(phase, tip, blessed, tree, report)
        court.memory.keep()
        whole = held.added_to(phase.revision(joined)).tree
        commit = joined if whole == tree else branch.commit(whole, message, tip, blessed)
        branch.advance(tip, commit)
    said = _merged(phase, blessed, commit, "Every gate held on the merged tree.")
    return said._replace(facts=facts_of(report))


def _is_newly_suspect(phase: TicketPhase, report: Report) -> bool:
    """Whether it lets the failure of a test through that `adjudicate` has not heard of."""
    verified = phase.member.last("verify")
    known = verified.facts.get("suspect", ()) if verified else ()
    return not set(report.listed("suspect")[:LISTED]) <= set(known)


def _message(member: Member, blessed: str) -> str:
    facts = f"Ticket: {member.state.repo}\nBlessed: {blessed}"
    return "\n\n".join((f"Merge {member.id}: {member.title}", *_benign(member), facts))


def _benign(member: Member) -> list[str]:
    return [f"A suspect change was adjudicated BENIGN: {why}" for why in member.benign]


def _merged(phase: TicketPhase, blessed: str, commit: str, why: str) -> Verdict:
    table = f"{blessed[:12]} is merged into {phase.branch.name} as {commit[:12]}. {why}"
    return phase.say("MERGED", "\n".join((table, *_benign(phase.member))), commit)


def _carry_tests(phase: TicketPhase, tip: str) -> str | Verdict:
    """The frozen tests on top of `tip`; or, if they conflict with it, back to `specify`."""
    branch, frozen = phase.branch, phase.frozen()
    tree, conflicts = branch.joined(tip, frozen)
    if not conflicts:
        return branch.commit(tree, f"{phase.repo}: carry the frozen tests", tip, frozen)
    return _respecify(phase, tip, conflicts)


def _respecify(phase: TicketPhase, tip: str, conflicts: list[str]) -> Verdict:
    branch, frozen = phase.branch, phase.frozen()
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


def _red(phase: TicketPhase, tip: str, blessed: str, tree: str, report: Report) -> Verdict:
    """What is not red without the held-out tests is for `verify` to judge, and is not charged."""
    if isinstance(carried := _carry_tests(phase, tip), Verdict):
        return carried
    # The next attempt must see the failure, so it starts from the merged tree.
    commit = phase.branch.commit(tree, f"{phase.repo}: carry the work", carried, blessed)
    phase.move_to(commit)
    name, facts = phase.branch.name, facts_of(report) | {"frozen": carried}
    if report.is_green:
        table = (
            f"The work passed, but has to be judged again with what was merged into {name} since. "
            "The checkout is now the merged tree. Check that the work still fits, and say DONE."
        )
        return phase.say("CONFLICT", table, commit)._replace(facts=facts)
    table = (
        f"On the merged tree a gate is red, so {name} has not moved. "
        f"{report.because} The checkout is now that tree.\n\n{render(report, whole=True)}"
    )
    return phase.say("RED", table, commit)._replace(facts=facts)
