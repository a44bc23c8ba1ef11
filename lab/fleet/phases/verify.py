"""The mechanical judgment of an attempt, before any reviewer is paid for."""

from lab.core.record import RESUME
from lab.fleet.phases.held_out import HeldOut, held_out
from lab.fleet.phases.judging import Court, facts_of, judging
from lab.fleet.phases.phase import LISTED, TABLE_CHARS, TicketPhase
from lab.fleet.review import reviewers
from lab.fleet.scope import outside
from lab.formats import Exit, listed
from lab.formats.excerpt import excerpt
from lab.gates.ladder import concluded
from lab.gates.options import Options
from lab.gates.render import render
from lab.gates.report import Report, Suspicion
from lab.git.habits import sealed
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked


def run(phase: TicketPhase) -> Verdict | Blocked:
    said = _verdict(phase)
    if isinstance(said, Blocked):
        return said
    if said.verdict not in ("GREEN", "SUSPECT"):
        return said._replace(table="\n\n".join((*phase.unkept("implement"), said.table)))
    changed = phase.branch.changed(phase.base, said.commit or phase.head)
    known = changed if len(changed) <= LISTED else None
    return said._replace(facts={**(said.facts or {}), "changed": known})


def _verdict(phase: TicketPhase) -> Verdict | Blocked:
    branch, frozen, head, files = phase.branch, phase.frozen(), phase.head, phase.member.terms.files
    attempt, pinned = phase.member.last("implement"), phase.member.last("freeze")
    own = branch.changed((attempt and attempt.base_commit) or head, head)
    base, changed = phase.base, branch.changed(frozen, head)
    if strays := outside(files, changed, phase.member.prefix):
        its_tests = set(branch.changed(base, frozen))
        its_tests -= set(pinned.facts.get("others", ()) if pinned else ())
        strays = [path for path in strays if path not in its_tests]
    strays = sorted({*strays, *sealed(branch.clone).intersection(changed)})
    if fresh := [path for path in strays if path in own]:
        return phase.say("OUTSIDE", _refusal(phase, fresh, frozen))

    notes = []
    if strays:  # an earlier attempt's, which was rejected for them
        head = phase.put_back(strays, frozen, "put back what is outside the ticket's files")
        notes.append(f"The lab put back what an earlier attempt left in {phase.named(strays)}.")
    needs_no_test = phase.member.needs_no_test
    # `specify` does all of a ticket about tests, and a new pin may hold one that was merged before.
    may_be_done = (needs_no_test and branch.changed(base, frozen)) or phase.member.merges
    if len(strays) == len(changed) and not may_be_done:
        table = f"implement changed nothing: the work is as it was frozen, at {frozen[:12]}."
        return phase.say("NO-OP", table, head)
    if judge := _unanswered(phase, head):
        table = f"implement changed nothing: the work is still {head[:12]}, which {judge} rejected."
        return phase.say("NO-OP", table, head)
    notes += ["specify said that this ticket needs no failing test."] * needs_no_test
    with judging(phase) as court:
        return _judged(court, head, frozen, base, notes)


def _refusal(phase: TicketPhase, paths: list[str], frozen: str) -> str:
    locked = sealed(phase.branch.clone).intersection(paths)
    lines = []
    if others := [path for path in paths if path not in locked]:
        lines.append(
            f"implement changed what is outside `files`: {phase.named(others)}. It may change "
            f"only {listed(phase.member.terms.files, LISTED)}."
        )
    if locked:
        lines.append(
            "implement changed what is stored encrypted or through another git filter, and so "
            f"cannot be edited here: {phase.named(sorted(locked))}."
        )
    return (
        f"{' '.join(lines)} Those changes are never merged: undo them, and do without them.\n"
        f"To see them: git diff --stat {frozen} {phase.head}\n"
        f"To undo one: git restore --source {frozen} -- PATH"
    )


def _unanswered(phase: TicketPhase, head: str) -> str | None:
    """Who last rejected this very work on its merits, unless a person has spoken since."""
    judges, resumed = reviewers(phase.state.plans), phase.member.state.history.decided(RESUME)
    for attempt in reversed(phase.history.attempts):
        if (resumed and resumed.after == attempt.file) or attempt.phase == "freeze":
            break
        if attempt.verdict == "TAMPERED" or (attempt.verdict == "FAIL" and attempt.phase in judges):
            return None if phase.branch.changed(attempt.commit or head, head) else attempt.phase
    return None


def _judged(court: Court, head: str, frozen: str, base: str, notes: list[str]) -> Verdict | Blocked:
    phase, held = court.phase, held_out(court.phase)
    report, facts = court.judged(head, frozen, base, held), {}
    if held.files and not report.is_green and report.exit != Exit.BLOCKED:
        # They stay out of sight for as long as the work fails without them.
        if not (seen := court.judged(head, frozen, base, HeldOut({}, []))).is_green:
            report = seen
        else:
            head, frozen = _show(phase, held, head, frozen)
            facts = {"frozen": frozen, "shown": list(held.files)}
            notes.append(
                f"Held-out tests fail, and are now in the checkout: {phase.named(held.files)}."
            )
    elif held.shown and report.is_green:
        why = (
            f"it passes held-out tests only after they were shown to it: {phase.named(held.shown)}"
        )
        doubt = Suspicion(why, f"See whether it was fitted to them: git diff {frozen} {head}")
        report = concluded(report._replace(suspicions=(*report.suspicions, doubt)))
    if report.exit == Exit.BLOCKED:
        return Blocked(report.because)
    if report.is_green:
        court.memory.keep()
    folder, is_project = phase.checkout.folder / phase.member.prefix, bool(court.project_gates())
    asked = Options(folder=folder, base=base, frozen=frozen, lab=phase.lab.root, project=is_project)
    report = report._replace(command=asked.command(court.ticket))
    said = _said(phase, report, head, base, notes)
    return said._replace(facts=facts_of(report) | facts | (said.facts or {}))


def _show(phase: TicketPhase, held: HeldOut, head: str, frozen: str) -> tuple[str, str]:
    """The work and the frozen commit, each with the held-out tests."""
    message = f"{phase.repo}: show the held-out tests"
    pinned = held.added_to(phase.revision(frozen), message)
    blobs = {name: pinned.blobs[name] for name in held.files}
    return phase.revision(head).replaced(blobs, message, pinned.commit, head).commit, pinned.commit


def _said(phase: TicketPhase, report: Report, head: str, base: str, notes: list[str]) -> Verdict:
    diff, told = phase.branch.diff_command(base, head), render(report, whole=True)
    headline = " ".join((report.because, *notes))
    whole = "\n\n".join((f"The change: `{diff}`", headline, told))
    if report.exit == 0:
        return phase.say("GREEN", headline, head, whole, diff)
    if report.exit != Exit.SUSPECT:
        return phase.say("RED", f"{headline}\n\n{told}", head, whole)
    briefing = {"adjudicate": excerpt(f"## What is suspect\n\n{headline}\n\n{told}", TABLE_CHARS)}
    return phase.say("SUSPECT", headline, head, whole, diff)._replace(facts={"briefing": briefing})
