"""Judging one gate: its runs on the work, in each form, against those on the base."""

from typing import NamedTuple

from attrs import evolve

from lab.gates.checks.suite import some_of
from lab.gates.log import Log
from lab.gates.report import Outcome
from lab.gates.rungs import Rung
from lab.gates.runs import Runs
from lab.gates.tally import Tally
from lab.git.revision import Revision


class Trial(NamedTuple):
    """`as_frozen` is the work with its written tests, where that has to be run too.

    `is_mending` says that a ticket is there to mend a base that is red. The rest is a Tally's.
    """

    runs: Runs
    log: Log
    base: Revision | None
    as_frozen: Revision | None
    pinned: Revision | None
    is_strict: bool = True
    is_mending: bool = False

    @property
    def tally(self) -> Tally:
        return Tally(self.runs, self.base, self.pinned, self.is_strict)

    def judged(self, rung: Rung) -> Outcome:
        place, work = self.runs.place, self.runs.change.work
        if (first := self._forms(rung)).is_red and first.recalled:
            place.forget(work)
            first = self._forms(rung)
        if self._may_be_flaky_in_old_form(first):
            return self._steadied(rung, first)
        if not (self.base and first.may_be_flaky):
            return first
        with place.alone():
            for _ in range(2):
                place.forget(work)
                if (again := self._forms(rung)).is_red:
                    break
            else:
                return self._flaky(rung, again, first.regressions)
            if not again.may_be_flaky:
                return again
            earlier = self.tally.on_base(rung)
            place.forget(self.base)
            if self.pinned and (rung.owner, again.results) == ("ticket", None):
                place.forget(self.pinned)
            return self._forms(rung, earlier)

    def _may_be_flaky_in_old_form(self, outcome: Outcome) -> bool:
        """In a fleet, `adjudicate` can tell a flake."""
        if self.pinned or outcome.stops or not outcome.suspect:
            return False
        return not any(map(self.runs.change.has_touched, outcome.suspect))

    def _steadied(self, rung: Rung, first: Outcome) -> Outcome:
        for _ in range(2):
            self.runs.place.forget(self.runs.change.work)
            if (again := self._forms(rung)).stops or again.suspect:
                return first
        return self._flaky(rung, again, first.suspect)

    def _flaky(self, rung: Rung, outcome: Outcome, ids: tuple[str, ...]) -> Outcome:
        outcome = evolve(outcome, summary=f"{outcome.summary}; flaky: {some_of(ids)}", flaky=ids)
        is_whole = rung.check.kind == "command"
        if is_whole and self.pinned and self.runs.of(rung, self.pinned).stops:
            why = f"{rung.id} failed once and then passed, and it runs the ticket's own tests"
            return evolve(outcome, doubt=why)
        return outcome

    def _forms(self, rung: Rung, earlier: Outcome | None = None) -> Outcome:
        """`earlier` is a first run on the base. An id that is not in both runs means nothing."""
        form = None if rung.check.kind == "static" else self.as_frozen
        is_moot = rung.gate.check != "var" and not self.runs.change.edited
        if not form or (not self.base and rung.check.kind == "command" and is_moot):
            return self._weighed(rung, None, earlier)
        if rung.owner == "lab":
            return self._weighed(rung, form, earlier)
        if (outcome := self._weighed(rung, None, earlier, is_written=False)).is_red:
            return outcome
        again = self._weighed(rung, form, earlier)
        if again.stops:
            return evolve(again, toothless=outcome.toothless, drift=again.drift or outcome.drift)
        summary, rewrote = f"{outcome.summary}; {again.summary}", outcome.rewrote + again.rewrote
        kept = {key: getattr(again, key) for key in ("excused", "suspect", "as_before", "results")}
        return evolve(outcome, summary=summary, rewrote=rewrote, **kept)

    def _weighed(
        self, rung: Rung, form: Revision | None, earlier: Outcome | None, is_written: bool = True
    ) -> Outcome:
        """Unless the tests are as written, only their failures count."""
        change = self.runs.change
        outcome = self.runs.of(rung, change.work, form)
        if outcome.result == "error" and self.base and not outcome.postponed:
            # What ran before, and cannot now, is the work's doing.
            could = self.tally.on_base(rung).result in ("pass", "fail")
            outcome = evolve(outcome, result="fail") if could else outcome
        if outcome.result != "error" and (self.base or form):
            if outcome.results is not None:
                outcome = self.tally.per_test(rung, outcome, earlier, is_written)
            elif self.base and rung.gate.check != "py_compile":
                outcome = self._whole(rung, outcome, is_written, earlier is not None)
        self.log.append(outcome, change.specified.name if form else None)
        if form:
            summary = f"as frozen at {change.specified.name[:12]}: {outcome.summary}"
            return evolve(outcome, summary=summary)
        return outcome

    def _whole(self, rung: Rung, now: Outcome, is_written: bool, is_retried: bool) -> Outcome:
        """A gate with no result for each test counts as one test."""
        ids = (rung.id,)
        if not now.stops:
            old = self.tally.as_before(rung) if is_written else None
            if old and old.stops and self.tally.on_base(rung).result == "pass":
                return evolve(now, suspect=ids, as_before=old.detail)
            return now
        if rung.gate.check == "var" and rung.owner == "ticket":
            return now
        # A command of the ticket's may need what `specify` wrote.
        is_tickets = rung.owner == "ticket"
        before = self.runs.of(rung, self.pinned) if is_tickets and self.pinned else None
        if not (before := before or self.tally.on_base(rung)).stops:
            is_there = before.result == "pass"
            return evolve(now, regressions=ids if is_there else (), may_be_flaky=is_there)
        if is_tickets and not is_retried:  # it is the ticket's own test
            return now
        if self.runs.change.ticket.rests_on_the_project and rung.owner == "project":
            return now
        if rung.owner == "merged" or (self.is_mending and not is_tickets):
            return evolve(now, result="pass", summary="red, as on the base", excused=ids)
        return evolve(
            before, result="error", summary=f"it is red without the work too: {before.summary}"
        )
