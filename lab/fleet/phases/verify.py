"""The mechanical judgment of an attempt, before any reviewer is paid for."""

from lab.fleet.phases.gates import check_out, judge, put_back
from lab.fleet.phases.phase import TicketPhase, named
from lab.fleet.scope import outside
from lab.formats import Exit
from lab.gates.render import render
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    branch, frozen, head, files = phase.branch, phase.frozen(), phase.head, phase.member.terms.files
    attempt = phase.member.last("implement")
    start = (attempt and attempt.base_commit) or head
    if not (own := set(branch.changed(start, head))):
        return phase.say("NO-OP", f"implement changed nothing: the work is still {head[:12]}.")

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
        return phase.say("OUTSIDE", table)

    notes = []
    if strays:  # an earlier attempt's, which was rejected for them
        head = put_back(phase, strays, frozen, "put back what is outside the ticket's files")
        check_out(phase, head)
        notes.append(f"The lab put back what an earlier attempt left in {named(strays)}.")
    if len(strays) == len(changed):
        table = f"implement changed nothing: the work is as it was frozen, at {frozen[:12]}."
        return phase.say("NO-OP", table, head)

    report = judge(phase, base, frozen)
    if report.exit == Exit.BLOCKED:
        return Blocked(report.because)
    diff, told = f"git diff {base} {head}", render(report, whole=True)
    whole = "\n\n".join((f"The change: `{diff}`", *notes, told))
    if report.exit == 0:
        return phase.say("GREEN", " ".join((report.because, *notes)), head, whole, diff)
    table = "\n\n".join((report.because, *notes, told))
    if report.exit == Exit.SUSPECT:
        return phase.say("SUSPECT", table, head, whole, diff)
    return phase.say("RED", table, head, whole)
