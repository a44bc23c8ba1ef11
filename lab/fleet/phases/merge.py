"""Merging the blessed commit, if every gate holds on the result."""

from lab.fleet.member import Member
from lab.fleet.phases.held_out import HeldOut, held_out
from lab.fleet.phases.judging import facts_of, judging
from lab.fleet.phases.phase import LISTED, TicketPhase
from lab.formats import Exit
from lab.gates.render import render
from lab.gates.report import Report
from lab.git.merge import carry
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    decision = phase.member.last("decide")
    if not (decision and decision.verdict == "PASS" and decision.commit):
        resume = phase.invoke("resume", "-from", "implement", "-why", "...")
        return Blocked(f"no commit is blessed. Go back: {resume}")
    said = _merge(phase, decision.commit)
    phase.release()  # the ticket is done, or goes on from a base with other dependencies
    return said


def _merge(phase: TicketPhase, blessed: str) -> Verdict | Blocked:
    branch = phase.branch
    with branch.merging(), judging(phase) as court:
        merges = branch.merges(court.fleet)
        if done := next((merge for merge in merges if merge.blessed == blessed), None):
            # An earlier try moved the branch, and was killed before its record.
            return _merged(phase, blessed, done.commit, "An earlier try had run the gates.")
        tip, held = merges[-1].commit if merges else branch.pin, held_out(phase)
        tree, conflicts = carry(branch.git, phase.base, blessed, tip)
        if conflicts:
            return _conflict(phase, tip, blessed, conflicts)
        if taken := [name for name in held.files if name in court.at(tip).blobs]:
            return _respecify(phase, tip, blessed, taken)
        joined = branch.commit(tree, message := _message(phase.member, blessed), tip, blessed)
        # On the base that `verify` had, this asks what `verify` asked, and so runs nothing again.
        frozen, is_carried = phase.frozen(), phase.base != tip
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
    return "\n\n".join((f"Merge {member.id}: {member.title}", *member.acquittals, facts))


def _merged(phase: TicketPhase, blessed: str, commit: str, why: str) -> Verdict:
    table = f"{blessed[:12]} is merged into {phase.branch.name} as {commit[:12]}. {why}"
    return phase.say("MERGED", "\n".join((table, *phase.member.acquittals)), commit)


def _carry_tests(phase: TicketPhase, tip: str, blessed: str) -> str | Verdict:
    """The frozen tests on top of `tip`; or, if they conflict with it, back to `specify`."""
    branch, frozen = phase.branch, phase.frozen()
    tree, conflicts = carry(branch.git, phase.base, frozen, tip)
    if conflicts:
        return _respecify(phase, tip, blessed, conflicts)
    return branch.commit(tree, f"{phase.repo}: carry the frozen tests", tip)


def _onto(phase: TicketPhase, tip: str, said: Verdict, **facts: object) -> Verdict:
    return said._replace(facts=facts | phase.member.moved_facts(phase.base, tip))


def _earlier(phase: TicketPhase, what: str, old: str, new: str) -> str:
    before, after = phase.revision(old), phase.revision(new)
    return f"{what}, from `git diff {old} {new}`:\n\n{before.diff(after, before.differing(after))}"


def _respecify(phase: TicketPhase, tip: str, blessed: str, conflicts: list[str]) -> Verdict:
    frozen = phase.frozen()
    parts = (
        f"This ticket's tests conflict with those merged since, in {phase.named(conflicts)}. "
        f"The checkout is now {phase.branch.name} at {tip[:12]}. Write them again, and keep the "
        "tests that are there.",
        _earlier(phase, "The earlier tests", phase.base, frozen),
        _earlier(phase, "The earlier implementation, which passed review", frozen, blessed),
    )
    return _onto(phase, tip, phase.say("RESPECIFY", "\n\n".join(parts), tip))


def _conflict(phase: TicketPhase, tip: str, blessed: str, conflicts: list[str]) -> Verdict:
    if isinstance(carried := _carry_tests(phase, tip, blessed), Verdict):
        return carried
    parts = (
        f"The work passed, but conflicts with what was merged since, in {phase.named(conflicts)}. "
        f"The checkout is now {phase.branch.name} at {tip[:12]} with the frozen tests, and without "
        "that work. Do it again, and keep what the others did."
        + " If the checkout has it in another form, change nothing."
        * bool(phase.member.merges),
        _earlier(phase, "The earlier work", phase.frozen(), blessed),
    )
    return _onto(phase, tip, phase.say("CONFLICT", "\n\n".join(parts), carried))


def _red(phase: TicketPhase, tip: str, blessed: str, tree: str, report: Report) -> Verdict:
    """What is not red without the held-out tests is for `verify` to judge, and is not charged."""
    if isinstance(carried := _carry_tests(phase, tip, blessed), Verdict):
        return carried
    # The next attempt must see the failure, so it starts from the merged tree.
    commit = phase.branch.commit(tree, f"{phase.repo}: carry the work", carried)
    name, facts = phase.branch.name, facts_of(report) | {"frozen": carried}
    if report.is_green:
        table = (
            f"The work passed, but has to be judged again with what was merged into {name} since. "
            "The checkout is now the merged tree. Check that the work still fits, and say DONE."
        )
        return _onto(phase, tip, phase.say("CONFLICT", table, commit), **facts)
    table = (
        f"On the merged tree a gate is red, so {name} has not moved. "
        f"{report.because} The checkout is now that tree.\n\n{render(report, whole=True)}"
    )
    return _onto(phase, tip, phase.say("RED", table, commit), **facts)
