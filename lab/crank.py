"""The dispatcher: one turn runs at most one phase.

read the tree -> position -> job -> spawn -> guard -> append one record -> position -> exit code
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lab.core.cost import Usage
from lab.core.ending import Ending
from lab.core.guard import Judgment, judge
from lab.core.plan import PROMPT, TRESPASS
from lab.core.record import BLOCKED, INTERRUPTED, MISSING, REFUSALS, UNUSABLE, Attempt
from lab.core.redact import redact
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.formats.wording import listed
from lab.store import ledger, lock
from lab.store.evidence import is_disk_full, left_in
from lab.store.files import digest
from lab.store.inflight import InFlight, clear_inflight, write_inflight
from lab.store.job import Job, next_job
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import State, position_of, read_state
from lab.store.trespass import tree as witness

_PATHS_NAMED = 12


class Result(NamedTuple):
    """`blocked` is why the work could not be tried, and `failed` why it cannot count, whatever
    its verdict. `evidence` holds further keys for the record."""

    ending: Ending
    usage: Usage = Usage()
    blocked: str | None = None
    failed: str | None = None
    secrets: tuple[str, ...] = ()
    evidence: dict[str, Any] = {}  # noqa: RUF012 - never changed


class Spawner(Protocol):
    """All that the crank needs of processes and the clock."""

    def now(self) -> str: ...

    def scratch(self) -> str:
        """A fresh path for a launch's throw-away folder."""

    def check(self, job: Job) -> None:
        """Raise if the job is not fit to launch. Writes nothing."""

    def launch(self, job: Job, scratch: str) -> Result: ...

    def keep_edits(self, job: Job, named: str | None) -> str:
        """The commit that holds the job's changes, or the one that its verdict `named`."""

    def salvage(self, state: State, launch: InFlight) -> Result:
        """Clean up after a launch whose crank was killed, and say what it spent."""


class Turn(NamedTuple):
    """`attempt` is the record of this turn's launch. `job` is set by a preview."""

    code: Exit
    state: State
    attempt: Attempt | None = None
    job: Job | None = None


class Crank(NamedTuple):
    """`consent` lets it run `by_hand` phases. `agent` and `model` stand in for the remembered."""

    lab: Lab
    spawner: Spawner
    consent: bool = False
    agent: str | None = None
    model: str | None = None

    def advance(self, repo: str) -> Turn:
        state = self.read(repo)
        if state.running:
            raise lock.busy(repo)
        if not state.inflight and not self.may_run(state):
            return Turn(state.position.standing, state)
        with self.holding(repo, state) as state:
            if not self.may_run(state):
                return Turn(state.position.standing, state)
            state = self._attempt(self.job(state))
        attempt, standing = state.history.attempts[-1], state.position.standing
        if attempt.outcome == INTERRUPTED:
            return Turn(Exit.INTERRUPTED, state, attempt)
        if attempt.outcome == BLOCKED and standing != Exit.PARKED:
            return Turn(Exit.BLOCKED, state, attempt)
        return Turn(Exit.ADVANCED if standing == Exit.READY else standing, state, attempt)

    def preview(self, state: State) -> Turn:
        """`advance` up to its first write."""
        owed = state.position.standing in (Exit.READY, Exit.WAITING) and not state.running
        job = next_job(state, self.agent, self.model) if owed else None
        if job and state.admission.source:
            self.spawner.check(job)
        return Turn(state.position.standing, state, job=job)

    def read(self, repo: str) -> State:
        self.lab.require(repo)
        return read_state(self.lab, repo, load_settings(self.lab))

    def may_run(self, state: State) -> bool:
        standing = state.position.standing
        return standing == Exit.READY or (self.consent and standing == Exit.WAITING)

    def job(self, state: State) -> Job:
        job = next_job(state, self.agent, self.model)
        self.spawner.check(job)
        return job

    @contextmanager
    def holding(self, repo: str, seen: State | None = None) -> Iterator[State]:
        """Hold the lock, with a record for any launch that a killed crank left open."""
        with lock.hold(self.lab, repo) as held_already:
            state = seen if seen and held_already else self.read(repo)
            yield self._recover(state, state.inflight) if state.inflight else state

    def _attempt(self, job: Job) -> State:
        state, plan, folder = job.state, job.plan, job.folder
        prompt = job.prompt().encode(errors="replace")
        before = witness.look(state, job.place)
        fields = job.fields() | {"started": self.spawner.now()}
        launch = InFlight(fields, before.sizes, before.rules, self.spawner.scratch())
        write_inflight(self.lab, state.repo, launch)
        folder.mkdir(exist_ok=True)
        (folder / PROMPT).write_bytes(prompt)

        result = self.spawner.launch(job, launch.scratch)

        trespasses = witness.undo_trespass(state, before, job.place, result.secrets)
        judgment = _trespassed(launch, trespasses) if trespasses else _judge(job, result)
        evidence = {"ended": self.spawner.now(), "trespass": trespasses or None}
        if plan.edits and judgment.outcome in (None, *REFUSALS):
            named = judgment.commit if plan.run else None  # an agent's word names no commit
            kept = "commit" if judgment.verdict else "discarded_commit"
            try:
                evidence[kept] = self.spawner.keep_edits(job, named)
            except LabError as error:
                table = f"{plan.phase} left changes that cannot be committed: {error}"
                judgment = Judgment(outcome=UNUSABLE, table=table) if judgment.verdict else judgment
        if judgment.verdict:
            artifact = f"{job.place}/{plan.writes}"
            evidence |= {"artifact": artifact, "artifact_sha256": digest(state.tree / artifact)}
            witness.keep_spare(self.lab, state.repo, artifact)
        return self._record(state, launch, judgment, result, evidence)

    def _recover(self, state: State, launch: InFlight) -> State:
        own = next((a for a in state.history.attempts if a.file == launch.attempt.file), None)
        if own:  # killed after the spare was written, so the launch had already been judged
            ledger.ensure(self.lab, state.repo, own)
            clear_inflight(self.lab, state.repo)
            return self.read(state.repo)
        result = self.spawner.salvage(state, launch)
        before = witness.Sight(launch.sizes, launch.rules)
        trespasses = witness.undo_trespass(state, before, launch.attempt.folder, result.secrets)
        table = f"{launch.attempt.phase} was interrupted: its crank was killed or could not go on."
        judgment = Judgment(outcome=INTERRUPTED, table=table)
        judgment = _trespassed(launch, trespasses) if trespasses else judgment
        self._record(state, launch, judgment, result, {"trespass": trespasses or None})
        return self.read(state.repo)

    def _record(
        self,
        state: State,
        launch: InFlight,
        judgment: Judgment,
        result: Result,
        evidence: dict[str, Any],
    ) -> State:
        table = redact(judgment.table, result.secrets)
        fields = {
            **{key: launch.fields[key] for key in ("cycle", "phase", "try", "step")},
            **(
                {"verdict": judgment.verdict} if judgment.verdict else {"outcome": judgment.outcome}
            ),
            "table": table if judgment.verdict else table.replace(f"{self.lab.root}/", ""),
            **launch.fields,
            **({"anchor": redact(judgment.anchor, result.secrets)} if judgment.anchor else {}),
            "seconds": result.ending.seconds if "ended" in evidence else None,
            "exit_status": result.ending.status,
            **result.usage.as_data(),
            "sandboxed": False,
            **{key: v for key, v in (result.evidence | evidence).items() if v is not None},
        }
        attempt = ledger.append_attempt(
            self.lab, state.repo, state.history, fields, state.settings.prices
        )
        clear_inflight(self.lab, state.repo)
        history = state.history.then(attempt)
        position = position_of(state.tree, state.plans, state.settings, history)
        return state._replace(history=history, position=position, inflight=None)


def _judge(job: Job, result: Result) -> Judgment:
    plan, ending = job.plan, result.ending
    if result.blocked and ending.how != "interrupted":
        return Judgment(outcome=BLOCKED, table=f"{plan.phase} could not be tried: {result.blocked}")
    if result.failed and ending.how in ("exited", "dismissed"):
        return Judgment(outcome=MISSING, table=f"{plan.phase} broke off: {result.failed}")
    left = left_in(job.folder, plan.writes, failed=not ending.ok)
    judgment = judge(plan, job.state.repo, job.cycle, ending, left)
    if judgment.outcome in REFUSALS and is_disk_full(job.folder):
        table = f"{plan.phase} could not be tried: the disk is full. Free some disk space."
        return Judgment(outcome=BLOCKED, table=table)
    return judgment


def _trespassed(launch: InFlight, trespasses: list[str]) -> Judgment:
    # A deleted tree is hundreds of paths; the records matter most.
    named = listed(sorted(trespasses, key=lambda found: not found.endswith(".json")), _PATHS_NAMED)
    return Judgment(
        outcome=UNUSABLE,
        table=f"{launch.attempt.phase} trespassed: it {named}. "
        "The lab put back what it has a copy of. "
        f"New and changed files are now in {Path(launch.attempt.folder, TRESPASS)}, also if the "
        "edit was your own.",
    )
