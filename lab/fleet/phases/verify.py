"""The mechanical judgment of an attempt, before any reviewer is paid for."""

from lab.fleet.phases.phase import TicketPhase, named
from lab.fleet.scope import outside
from lab.formats.codes import Exit
from lab.turn.phase import Blocked, Verdict


def run(work: TicketPhase) -> Verdict | Blocked:
    branch, frozen, head, files = work.branch, work.frozen(), work.head, work.member.terms.files
    attempt = work.member.last("implement")
    start = (attempt and attempt.base_commit) or head
    if not (own := set(branch.changed(start, head))):
        return work.say("NO-OP", f"implement changed nothing: the work is still {head[:12]}.")

    base, changed = branch.base_of(frozen), branch.changed(frozen, head)
    if strays := outside(files, changed):
        its_tests = branch.changed(base, frozen)
        strays = [path for path in strays if path not in its_tests]
    if fresh := [path for path in strays if path in own]:
        table = (
            f"implement changed what is outside `files`: {named(fresh)}. It may change only "
            f"{named(files)}. Those changes are never merged: undo them, and do without them.\n"
            f"To see them: git diff --stat {frozen} {head}\n"
            f"To undo one: git restore --source {frozen} -- PATH"
        )
        return work.say("OUTSIDE", table)

    # Only now, because loading the gates takes longer than all of the above.
    from lab.fleet.phases.gates import check_out, judge, put_back
    from lab.gates.render import render

    notes = []
    if strays:  # an earlier attempt's, which was rejected for them
        head = put_back(work, strays, frozen, "put back what is outside the ticket's files")
        check_out(work, head)
        notes.append(f"The lab put back what an earlier attempt left in {named(strays)}.")
    if len(strays) == len(changed):
        table = f"implement changed nothing: the work is as it was frozen, at {frozen[:12]}."
        return work.say("NO-OP", table, head)

    report = judge(work, base, frozen)
    if report.exit == Exit.BLOCKED:
        return Blocked(report.because)
    diff, told = f"git diff {base} {head}", render(report, whole=True)
    whole = "\n\n".join((f"The change: `{diff}`", *notes, told))
    if report.exit == 0:
        return work.say("GREEN", " ".join((report.because, *notes)), head, whole, diff)
    table = "\n\n".join((report.because, *notes, told))
    if report.exit == Exit.SUSPECT:
        return work.say("SUSPECT", table, head, whole, diff)
    return work.say("RED", table, head, whole)
