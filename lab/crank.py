"""The dispatcher: one turn runs at most one phase.

read the tree -> position -> job -> spawn -> guard -> append one record -> position -> exit code

Theory of operation: crash recovery

A crank may be killed between any two writes, and every launch must still get exactly one record.
So an attempt writes four things, always in this order:

1. the in-flight note, with the keys of the record that are known beforehand;
2. once the launch is judged, the record's spare, which is outside the agent's tree;
3. the record, linked into the run tree whole;
4. the removal of the note.

A note whose lock is free therefore means that a crank was killed, and the spare says when. With
a spare, the launch was judged, and the next turn only finishes steps 3 and 4. Without one, it
undoes any trespass and records the launch as interrupted. While a note exists, an agent may have
written anything into the run tree, so readers believe the spares alone.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lab.core.ending import Run
from lab.core.guard import Judgment, judge
from lab.core.plan import HELD_OUT, PROMPT, TRESPASS
from lab.core.position import Standing
from lab.core.record import INTERRUPTED, UNCHARGED, UNUSABLE, Attempt
from lab.core.redact import redact
from lab.formats import LabError, listed
from lab.store import inbox, ledger, lock
from lab.store.evidence import left_in
from lab.store.files import digest
from lab.store.inflight import InFlight, clear_inflight, write_inflight
from lab.store.job import Job, next_job
from lab.store.lab import Lab
from lab.store.plansets import load_plans, set_folder
from lab.store.settings import load_settings
from lab.store.state import State, state_of
from lab.store.trespass.rules import note_rules
from lab.store.trespass.survey import Survey
from lab.store.trespass.tree import Found, Sight, keep_spare, look, undo_trespass

_PATHS_NAMED = 12


class Spawner(Protocol):
    """All that the crank needs of processes and the clock."""

    def now(self) -> str: ...

    def scratch(self) -> str:
        """A fresh path for a launch's throw-away folder."""

    def check(self, job: Job) -> None:
        """Raise if the job is not fit to launch. Writes nothing."""

    def exposure(self, job: Job, watched: Sequence[Path]) -> str | None:
        """Why the job could change one of `watched`, and the remedy. None if it could not."""

    def unsandboxed(self, job: Job) -> str | None:
        """Why it goes without the sandbox that its agent would take, and the remedy."""

    def launch(self, job: Job, scratch: str) -> Run: ...

    def hold_out(self, job: Job, paths: Sequence[str]) -> list[str]:
        """Move the new files at `paths` from the checkout to the job's folder, and name them."""

    def keep_edits(self, job: Job, named: str | None) -> str:
        """The commit that holds the job's changes, or the one that its verdict `named`."""

    def ignored(self, job: Job) -> list[str]:
        """What the job wrote in the checkout that no commit takes."""

    def salvage(self, state: State, inflight: InFlight) -> Run:
        """Clean up after a launch whose crank was killed, and say what it spent."""


class Turn(NamedTuple):
    """What came of one turn: the record of its launch, if it made one, and the state after it.

    `error` is why a turn in another process could not be taken. `survey` is of the run tree, if
    the next turn may go on from it and from `state`. `unsandboxed` says why the launch had no
    sandbox, if its agent asked for one.
    """

    standing: Standing
    state: State
    attempt: Attempt | None = None
    error: str | None = None
    survey: Survey | None = None
    unsandboxed: str | None = None


class Crank(NamedTuple):
    """Takes turns. With `consent` it runs `by_hand` phases; `agent` and `model` are stand-ins.

    With an `edition`, it launches under no other version of lab.yaml and the plans.
    """

    lab: Lab
    spawner: Spawner
    consent: bool = False
    agent: str | None = None
    model: str | None = None
    edition: str = ""

    def advance(self, repo: str, after: Turn | None = None) -> Turn:
        """`after` is the turn that has just ended, if the caller has held the lock since."""
        if after and after.survey and self._goes_on(after.state):
            return self._attempt(self.job(after.state), after.survey)
        state = self.read(repo)
        if state.running:
            raise lock.busy(repo)
        if not state.inflight and not self.may_run(state):
            return Turn(state.position.standing, state)
        with self.holding(repo, state) as state:
            if not self.may_run(state):
                return Turn(state.position.standing, state)
            return self._attempt(self.job(state))

    def read(self, repo: str) -> State:
        return state_of(self.lab, repo, load_settings(self.lab))

    def may_run(self, state: State) -> bool:
        return state.position.owes if self.consent else state.position.standing == Standing.READY

    def job(self, state: State) -> Job:
        job = next_job(state, self.agent, self.model)
        self.spawner.check(job)
        return job

    @contextmanager
    def holding(self, repo: str, seen: State | None = None) -> Iterator[State]:
        """Hold the lock, with a record for every letter and for a launch that was left open."""
        with lock.hold(self.lab, repo) as held_already:
            state = seen if seen and held_already else self.read(repo)
            if state.inflight:
                self._recover(state, state.inflight)
                state = self.read(repo)
            yield _delivered(state)

    def _goes_on(self, state: State) -> bool:
        """Whether `state` owes a launch, and still has its lock, its settings and its plans."""
        if not (self.may_run(state) and lock.is_ours(self.lab, state.repo)):
            return False
        if inbox.letters(self.lab, state.repo):
            return False
        plans = load_plans(set_folder(self.lab, state.admission.plans))
        return plans == state.plans and load_settings(self.lab) == state.settings

    def _attempt(self, job: Job, survey: Survey | None = None) -> Turn:
        state, plan = job.state._replace(edition=self.edition), job.plan
        prompt = job.prompt().encode(errors="replace")
        rules = note_rules(state, partial(self.spawner.exposure, job))
        before = look(state, rules, job.place, survey)
        fields = job.fields() | {"started": self.spawner.now()}
        inflight = InFlight(fields, before.sizes, rules, self.spawner.scratch())
        write_inflight(self.lab, state.repo, inflight)
        (job.folder / PROMPT).write_bytes(prompt)

        run = self.spawner.launch(job, inflight.scratch)

        found = undo_trespass(state, before, job.place, run.secrets)
        evidence: dict[str, Any] = {"ended": self.spawner.now(), "seconds": run.ending.seconds}
        if found.trespasses:
            judgment, evidence["trespass"] = _trespassed(inflight, found), found.trespasses
        else:
            judgment = judge(plan, state.repo, job.cycle, run, left_in(job.folder, plan.writes))
        if plan.edits and judgment.outcome not in UNCHARGED:
            named = judgment.commit if plan.run else None  # an agent's word names no commit
            key = "commit" if judgment.verdict else "discarded_commit"
            try:
                # With no verdict to say which new files are held out, any of them may be.
                held = (".",) if plan.holds_out and not judgment.verdict else judgment.held_out
                evidence["held_out"] = self._hold_out(job, held) or None
                evidence["ignored"] = self.spawner.ignored(job) or None
                evidence[key] = self.spawner.keep_edits(job, named)
            except LabError as error:
                table = f"{plan.phase} left changes that cannot be committed: {error}"
                judgment = Judgment(outcome=UNUSABLE, table=table) if judgment.verdict else judgment
        if judgment.verdict:
            artifact = f"{job.place}/{plan.writes}"
            evidence |= {"artifact": artifact, "artifact_sha256": digest(state.tree / artifact)}
            keep_spare(self.lab, state.repo, artifact)
        attempt = self._record(state, inflight, judgment, run, evidence)
        state = _delivered(state.having(state.history.then(attempt)))
        if state.position.standing == Standing.PARKED and state.is_outdated:
            state = state.again()  # the edit may have raised the ceiling
        # Without a verdict there may be a long pause, in which a person is free to edit the tree.
        survey = before.survey if attempt.verdict and state.history.events[-1] is attempt else None
        missed = self.spawner.unsandboxed(job)
        return Turn(state.position.after(attempt), state, attempt, None, survey, missed)

    def _hold_out(self, job: Job, paths: Sequence[str]) -> dict[str, str | None]:
        digests = {}
        for name in self.spawner.hold_out(job, paths) if paths else ():
            kept = f"{job.place}/{HELD_OUT}/{name}"
            keep_spare(self.lab, job.state.repo, kept)
            digests[name] = digest(job.state.tree / kept)
        return digests

    def _recover(self, state: State, inflight: InFlight) -> None:
        cut = inflight.attempt
        if judged := next((a for a in state.history.attempts if a.file == cut.file), None):
            ledger.ensure(self.lab, state.repo, judged)
            clear_inflight(self.lab, state.repo)
            return
        run = self.spawner.salvage(state, inflight)
        found = undo_trespass(state, Sight(inflight.sizes, inflight.rules), cut.folder, run.secrets)
        if found.trespasses:
            judgment = _trespassed(inflight, found)
        else:
            table = f"{cut.phase} was interrupted: its crank was killed or could not go on."
            judgment = Judgment(outcome=INTERRUPTED, table=table)
        self._record(state, inflight, judgment, run, {"trespass": found.trespasses or None})

    def _record(
        self, state: State, inflight: InFlight, said: Judgment, run: Run, evidence: dict[str, Any]
    ) -> Attempt:
        fields = {key: inflight.fields[key] for key in ("cycle", "phase", "try", "step")}
        table = redact(said.table, run.secrets)
        if said.verdict:
            fields |= {"verdict": said.verdict, "table": table}
        else:
            fields |= {"outcome": said.outcome, "table": table.replace(f"{self.lab.root}/", "")}
        fields |= inflight.fields | {"seconds": None, "exit_status": run.ending.status}
        fields |= run.usage.as_data() | {"sandboxed": run.sandboxed}
        anchor = said.anchor and redact(said.anchor, run.secrets)
        optional = evidence | {"anchor": anchor, "model": run.model, "retry_at": run.retry_at}
        optional |= {"lasting": run.lasting or None, "denied": list(run.denied) or None}
        if said.facts:
            optional["facts"] = json.loads(redact(json.dumps(said.facts), run.secrets))
        fields |= {key: value for key, value in optional.items() if value is not None}
        prices = state.settings.prices
        attempt = ledger.append_attempt(self.lab, state.repo, state.history, fields, prices)
        clear_inflight(self.lab, state.repo)
        return attempt


def _delivered(state: State) -> State:
    history = inbox.deliver(state.lab, state.repo, state.history)
    return state if history is state.history else state.having(history)


def _trespassed(inflight: InFlight, found: Found) -> Judgment:
    attempt = inflight.attempt
    table = (
        f"{attempt.phase} trespassed: it {listed(found.trespasses, _PATHS_NAMED)}. The lab put "
        f"back what it has a copy of. New and changed files are now in {attempt.folder}/"
        f"{TRESPASS}, also if the edit was your own."
    )
    if found.in_rules:
        why = inflight.rules.exposure or "this one was launched beside another that was not."
        table += f" Your edits stand while every running attempt is sandboxed, but {why}"
    return Judgment(outcome=UNUSABLE, table=table)
