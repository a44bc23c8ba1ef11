"""What the phases that run gates share: the gates that hold a ticket, and its clean rooms."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from lab.core.plan import HELD_OUT
from lab.fleet.consented import ticket_of
from lab.fleet.member import Member
from lab.fleet.phases.held_out import HeldOut
from lab.fleet.phases.phase import LISTED, TicketPhase
from lab.fleet.phases.rooms import rooms_for
from lab.gates.change.forms import Change
from lab.gates.checks.table import checks_with
from lab.gates.ladder import concluded, judge
from lab.gates.log import Log
from lab.gates.options import check_ticket
from lab.gates.project import ProjectGate, project_gates
from lab.gates.report import PASSED, Outcome, Report
from lab.gates.rungs import SETUP, Rung, in_order, merged_rungs, project_rungs, ticket_rungs
from lab.gates.runs import Runs
from lab.gates.settings import read_checks
from lab.gates.ticket.reader import Ticket
from lab.gates.trial import Trial
from lab.git.revision import Revision, borrow
from lab.process.environment import scratch


@contextmanager
def judging(phase: TicketPhase) -> Iterator["Court"]:
    with scratch() as folder, closing((court := Court(phase, folder)).rooms):
        yield court


class Court:
    """Its commits are in a scratch repository, so a held-out test never enters the lab's clone."""

    def __init__(self, phase: TicketPhase, folder: Path) -> None:
        lab, settings = phase.lab, phase.settings
        self.phase, self.ticket = phase, ticket_of(phase.member)
        check_ticket(self.ticket, named := settings.section(read_checks), has_project_gates=True)
        self.checks = checks_with(named, lab.root)
        self.git = borrow(phase.branch.git, folder / "git")
        self.revisions: dict[str, Revision] = {}
        self.rooms = rooms_for(phase)
        self.memory = self.rooms.memory

    def at(self, commit: str) -> Revision:
        return self.revisions.setdefault(commit, Revision(self.git, commit))

    @cached_property
    def fleet(self) -> Mapping[str, Member]:
        return self.phase.fleet()

    @cached_property
    def is_mending(self) -> bool:
        live = (member for member in self.fleet.values() if member.consented)
        return any(member.terms.tests == "existing" for member in live)

    def project_gates(self, with_dropped: bool = False) -> list[ProjectGate]:
        member = self.phase.member
        begun = None if with_dropped else member.last("begin")
        dropped = begun.facts.get("dropped", ()) if begun else ()
        gates = self.phase.settings.section(lambda keys: project_gates(keys, member.suites))
        return [each for each in gates if not (each.is_default and each.gate.id in dropped)]

    def rungs(self, gates: list[ProjectGate], base: Revision | None = None) -> list[Rung]:
        """With `base`, also the gates of the tickets that are merged in it."""
        rungs = [*self._rungs_of(self.ticket), *project_rungs(gates, self.checks, self.ticket)]
        if base:
            merged = self.phase.branch.merged_in(self.fleet, base.commit)
            others = (member for member in merged if member.id != self.ticket.id)
            rungs += merged_rungs({each.id: self._rungs_of(ticket_of(each)) for each in others})
        return in_order(rungs)

    def runs(
        self, rungs: list[Rung], work: Revision, frozen: Revision | None, base: Revision
    ) -> Runs:
        change = Change(self.ticket, rungs, work, frozen, base, self.phase.state.admission.prefix)
        return Runs(change, self.rooms, base.commit)

    def judged(
        self, work: str, frozen: str, base: str, held: HeldOut, is_carried: bool = False
    ) -> Report:
        """With `is_carried`, the work has moved to a newer base than its `frozen` commit has."""
        whole, pinned = (held.added_to(self.at(commit)) for commit in (work, frozen))
        before = self.at(base)
        rungs = self.rungs(self.project_gates(), before)
        runs = self.runs(rungs, whole, None if is_carried else pinned, before)
        folder = self.phase.folder / HELD_OUT if held.files else self.phase.folder
        folder.mkdir(exist_ok=True)
        log, is_strict = (
            Log(folder / "gates.jsonl", self.ticket.id),
            self.ticket.tests == "existing",
        )
        form = runs.change.as_frozen()
        trial = Trial(runs, log, before, form, pinned, is_strict, self.is_mending)
        return concluded(judge(trial, self.phase.settings.setup))

    def _rungs_of(self, ticket: Ticket) -> list[Rung]:
        check_ticket(ticket, self.phase.settings.section(read_checks), has_project_gates=True)
        return ticket_rungs(ticket, self.checks, ticket.steps, by_agent=True)


def facts_of(report: Report) -> dict[str, object]:
    found: dict[str, object] = {
        "gates": [_gate_fact(outcome) for outcome in report.outcomes if outcome.check][:LISTED],
        "regressions": report.listed("regressions")[:LISTED],
        "flaky": report.listed("flaky")[:LISTED],
        "excused": report.listed("excused")[:LISTED],
        "suspect": report.listed("suspect")[:LISTED],
        "setup_failed": any(gate.id == SETUP and gate.is_red for gate in report.gates),
    }
    return {key: value for key, value in found.items() if value}


def _gate_fact(outcome: Outcome) -> dict[str, object]:
    """Nothing that it printed, since this may be published."""
    fact: dict[str, object] = {"id": outcome.id, "check": outcome.check, "result": outcome.result}
    if outcome.results:
        fact["passed"] = len(outcome.results.ids(PASSED))
    return fact
