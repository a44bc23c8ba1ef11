"""Launching one phase: a clean checkout, then the agent or the plan's command."""

from pathlib import Path
from typing import Any

from lab.agents.access import Access, stage
from lab.agents.call import Call, Progress, Watch
from lab.agents.run import arm_actions, read_spend, run_agent
from lab.core.cost import FREE, Usage, price_of, quantity, reported, total
from lab.core.ending import Ending
from lab.core.plan import PROMPT, SETUP_LOG, STDERR, STDOUT, USAGE
from lab.crank import Result
from lab.formats import limits
from lab.formats.errors import LabError
from lab.formats.text import json_lines
from lab.git.checkout import checkout_of, commit_changes, keep_reachable
from lab.process import signals
from lab.process.command import Command
from lab.process.environment import child_environment, new_scratch, resolve_argv, scratch
from lab.process.supervisor import supervise
from lab.store.files import read_tail, remove, scrub
from lab.store.inflight import InFlight
from lab.store.job import Job
from lab.store.plansets import set_folder
from lab.store.state import State
from lab.turn.setup import prepare


def launch(job: Job, private: str, watch: Watch | None) -> Result:
    try:
        failure = _prepare(job)
    except LabError as error:
        failure = f"its checkout could not be made: {error}"
    if failure or signals.received():
        return Result(Ending("interrupted" if signals.received() else "unstartable"), FREE, failure)
    result = (_run_command if job.plan.run else _run_agent)(job, Path(private), watch)
    return result._replace(usage=FREE) if result.ending.how == "unstartable" else result


def keep_edits(job: Job, named: str | None) -> str:
    state = job.state
    checkout = checkout_of(state.lab, state.repo, state.admission)
    if named:
        commit = checkout.git("rev-parse", "--verify", "--end-of-options", f"{named}^{{commit}}")
    else:
        subject = f"{state.repo}: {job.plan.phase}, cycle {state.position.cycle}"
        commit = commit_changes(checkout, job.commit or "", subject)
    if commit != job.commit:
        name = f"{job.cycle}-{job.plan.phase}-{job.number}"
        keep_reachable(checkout.clone, state.repo, name, commit)
    return commit


def salvage(state: State, launch: InFlight) -> Result:
    private = Path(launch.scratch)
    if not (private.name.startswith("sense-lab-") and private.parent.is_dir()):
        private = new_scratch()  # its own was on another machine
    remove(private)
    attempt = launch.attempt
    folder, agent, model = state.tree / attempt.folder, attempt.agent, attempt.model
    secrets = _secrets(state, agent, model, private) if agent in state.settings.agents else ()
    scrub(folder, secrets)
    if agent in state.settings.agents and not attempt.by_command:
        usage = read_spend(state.settings, agent, model, folder / USAGE, folder)
    else:
        usage = _command_spend(state, _rows(folder), model, free=agent is None)
    return Result(Ending("interrupted"), usage, secrets=secrets)


def _prepare(job: Job) -> str | None:
    state = job.state
    checkout = checkout_of(state.lab, state.repo, state.admission)
    if not checkout.clone.is_dir():  # only runs/ was copied, or someone cleaned up
        from lab.git.clone import make_clone
        from lab.git.source import stored_source

        try:
            source = stored_source(state.lab, state.admission.source or "")
            make_clone(state.lab, source, checkout.clone, job.commit)
        except signals.Interrupted:
            return None
    return prepare(
        state.lab, checkout, job.commit or "HEAD", state.settings.setup, job.folder / SETUP_LOG
    )


def _run_agent(job: Job, private: Path, watch: Watch | None) -> Result:
    state, folder = job.state, job.folder
    call = Call(
        agent=job.agent,
        model=job.model,
        prompt=folder / PROMPT,
        checkout=job.checkout,
        out=folder,
        logs=folder,
        wall=job.plan.wall,
        variables=job.variables(),
        budget_usd=job.budget_left,
        readable=(state.tree, checkout_of(state.lab, state.repo, state.admission).clone),
        scratch=private,
    )
    run = run_agent(state.lab, state.settings, call, watch)
    evidence = {
        "model": job.model or run.model,
        "sandboxed": run.sandboxed,
        "retry_at": run.retry_at,
    }
    return Result(run.ending, run.usage, run.blocked, run.failed, run.secrets, evidence)


def _run_command(job: Job, private: Path, watch: Watch | None) -> Result:
    state, plan, folder = job.state, job.plan, job.folder
    lab = state.lab

    def spent() -> Usage:
        return _command_spend(state, _rows(folder), job.model, free=not plan.credentials)

    with scratch(private):
        if plan.credentials:
            access = stage(state.settings.agent(job.agent), job.model, private / "home")
        else:  # it may still print a credential that an agent wrote into the checkout
            access = Access(secrets=_secrets(state, job.agent, job.model, private / "login"))
        if access.blocked:
            return Result(Ending("unstartable"), blocked=access.blocked)
        env = child_environment(private) | access.env | job.variables()
        env |= {"LAB_DIR": str(lab.root), "LAB_AGENT": job.agent}
        if job.budget_left is not None:
            env["LAB_BUDGET_USD"] = f"{job.budget_left:.9f}".rstrip("0").rstrip(".")
        argv = resolve_argv(plan.run, lab.root, set_folder(lab, state.admission.plans))
        command = Command(
            argv,
            job.checkout,
            env,
            plan.wall,
            stdout=folder / STDOUT,
            stderr=folder / STDERR,
            stdin=folder / PROMPT,
            secrets=access.secrets,
            scratch=private,
        )
        actions = arm_actions(job.agent, folder)
        ending = supervise(
            command, watch and (lambda used: watch(Progress(used, spent(), actions())))
        )
    scrub(folder, access.secrets)
    rows = _rows(folder)
    confined = [row["sandboxed"] is True for row in rows if "sandboxed" in row]
    evidence = {
        "sandboxed": bool(confined) and all(confined),
        "retry_at": max(
            filter(None, (quantity(row.get("retry_at")) for row in rows)), default=None
        ),
    }
    return Result(ending, spent(), secrets=access.secrets, evidence=evidence)


def _secrets(state: State, agent: str, model: str | None, place: Path) -> tuple[str, ...]:
    """`place` is the launch's own scratch folder, or in it, so a kill leaves no login behind."""
    with scratch(place) as private:
        return stage(state.settings.agent(agent), model, private / "home").secrets


def _rows(folder: Path) -> list[dict[str, Any]]:
    return json_lines(read_tail(folder / USAGE, limits.USAGE_BYTES))


def _command_spend(
    state: State, rows: list[dict[str, Any]], model: str | None, free: bool
) -> Usage:
    """A command that had no credentials and reported nothing has spent nothing."""
    parts = reported(rows, price_of(state.settings.prices, model))
    return total(parts) if parts or free else Usage()
