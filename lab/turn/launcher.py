"""Launching a job for real: a clean checkout, then the agent or the plan's command."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path

from lab.agents.access import access_of
from lab.agents.call import call_agent, furnish_home
from lab.agents.confinement import absent_sandbox, agent_of, confinement, missed_sandbox
from lab.agents.kind import Call
from lab.agents.monitor import Progress, Watch, last_lines, monitor_of
from lab.agents.settings import kind_named
from lab.core.cost import FREE, Usage, price_of, total
from lab.core.ending import Ending, Run, never_started
from lab.core.plan import PROMPT, SETUP_LOG, STDERR, STDOUT, USAGE
from lab.formats import TRY_LATER, LabError, brief
from lab.git.checkout import checkout_of
from lab.git.clone import make_clone
from lab.git.command import Git
from lab.git.dropped import ignored_work
from lab.git.edits import commit_changes, keep_reachable
from lab.git.source import stored_source
from lab.process import environment, signals
from lab.process.command import Command, Reach
from lab.process.environment import (
    Variables,
    child_environment,
    handed_on,
    new_scratch,
    resolve_argv,
    scratch,
    variables_of,
)
from lab.process.folders import real_folder
from lab.process.private import handed_down
from lab.process.space import DiskFullError, complaints, lack_of_space, require_space
from lab.process.supervisor import supervise
from lab.store import inbox
from lab.store.files import remove, scrub
from lab.store.inflight import InFlight
from lab.store.job import Job
from lab.store.plansets import set_folder
from lab.store.protocol import UsageLog
from lab.store.state import State
from lab.turn import caches
from lab.turn.exposure import exposure_of
from lab.turn.held_out import out_of_sight, set_aside
from lab.turn.leaks import purge, secrets_of
from lab.turn.progress import NOTE, noted_setup
from lab.turn.request import require_fit
from lab.turn.setup import end_of_setup, home_of, left_by_setup, prepare, release, setup_of

View = Callable[[Job], AbstractContextManager[Watch | None]]
_REASON_WIDTH = 1000


class Launcher:
    """The spawner that the crank is handed. `view` is entered for the length of each launch."""

    def __init__(self, view: View = lambda _job: nullcontext()) -> None:
        self.view = view

    @staticmethod
    def now() -> str:
        return datetime.now(UTC).isoformat(timespec="milliseconds")

    def scratch(self) -> str:
        return str(new_scratch())

    def check(self, job: Job) -> None:
        if not job.state.admission.source:
            raise LabError(job.state.lack_of_source)
        require_fit(job)

    def exposure(self, job: Job, watched: Sequence[Path]) -> str | None:
        return exposure_of(job, watched)

    def unsandboxed(self, job: Job) -> str | None:
        return missed_sandbox(agent_of(job))

    def launch(self, job: Job, scratch: str) -> Run:
        is_stopped = partial(inbox.holds_stop, job.state.lab, job.state.repo)
        with self.view(job) as watch, signals.heeding(is_stopped):
            failure = _prepare(job, watch)
            if signals.received():
                return Run(Ending("interrupted"), FREE)
            if failure:
                return never_started(failure)
            start = _run_command if job.plan.run else _run_agent
            try:
                run = start(job, Path(scratch), watch)
            except signals.Interrupted:
                return Run(Ending("interrupted"), FREE)
            except LabError as error:  # its HOME could not be made
                return never_started(str(error))
        if not job.plan.is_the_labs:
            run = _purged(job.state, run)
        return run._replace(usage=FREE) if run.ending.how == "unstartable" else run

    def hold_out(self, job: Job, paths: Sequence[str]) -> list[str]:
        places = [str(job.workplace / path) for path in paths]
        return set_aside(checkout_of(job.state), places, job.folder)

    def ignored(self, job: Job) -> list[str]:
        if job.plan.run:
            return []
        checkout = checkout_of(job.state)
        return ignored_work(checkout, left_by_setup(checkout))

    def keep_edits(self, job: Job, named: str | None) -> str:
        state, checkout = job.state, checkout_of(job.state)
        if named:
            commit = Git(checkout.clone)(  # the command may have released the checkout
                "rev-parse", "--verify", "--end-of-options", f"{named}^{{commit}}"
            )
        else:
            subject = f"{state.repo}: {job.plan.phase}, cycle {state.position.cycle}"
            commit = commit_changes(checkout, job.state.commit or "", subject)
        if commit != job.state.commit:
            name = f"{job.cycle}-{job.plan.phase}-{job.number}"
            keep_reachable(checkout.clone, state.repo, name, commit)
        return commit

    def salvage(self, state: State, inflight: InFlight) -> Run:
        if Path(inflight.scratch).name.startswith(environment.SCRATCH_PREFIX):
            remove(inflight.scratch)
        cut, prices = inflight.attempt, state.settings.prices
        folder = state.tree / cut.folder
        secrets = secrets_of(state, cut.agent, cut.model)
        scrub(folder, secrets)
        if cut.by_command:
            usage = _spent(UsageLog(folder / USAGE, price_of(prices, cut.model)), bool(cut.agent))
        else:
            monitor = monitor_of(cut.agent or "", kind_named(state.settings, cut.agent), folder)
            monitor.catch_up(last=True)
            usage = monitor.spent(folder / USAGE, prices, cut.model)
        return _purged(state, Run(Ending("interrupted"), usage, secrets=secrets))


def _purged(state: State, run: Run) -> Run:
    checkout = checkout_of(state)
    try:
        leaked = purge(checkout, state.commit or "HEAD", run.secrets, end_of_setup(checkout))
    except (LabError, OSError) as error:  # what cannot be searched must not be committed
        release(checkout)
        why = f"its checkout could not be searched for credentials: {error}"
        return run._replace(blocked=why)
    return run._replace(leaked=tuple(leaked))


def _prepare(job: Job, watch: Watch | None) -> str | None:
    """Make the checkout, or say what stood in the way."""
    state, checkout = job.state, checkout_of(job.state)
    agent = agent_of(job)
    is_wanted, log = bool(job.plan.setup and state.settings.setup), job.folder / SETUP_LOG
    if is_wanted and (absent := absent_sandbox(agent)):
        return absent
    reach = confinement(state.lab, state.settings, agent) if is_wanted else None
    setup = setup_of(state, reach and reach.plus(_sight(job)), state.admission.commit)

    def tick(seconds: float) -> None:
        if watch:
            watch(Progress(seconds, FREE, last_lines(log), setup.title))

    try:
        require_space()
        if not checkout.clone.is_dir():  # only runs/ was copied, or someone cleaned up
            source = stored_source(state.lab, state.admission.source or "")
            make_clone(state.lab, source, checkout.clone, job.state.commit)
        failure = prepare(state, setup, log, is_wanted, tick)
        real_folder(checkout.folder, state.admission.prefix)
    except signals.Interrupted:
        return None
    except DiskFullError as error:
        return str(error)
    except LabError as error:
        return f"its checkout could not be made: {error}"
    # Work that was sent back for breaking `setup` can only be mended by an agent that gets to run.
    judges = {name for name, plan in state.plans.plans.items() if plan.run and plan.edits}
    verdicts = (a for a in reversed(state.history.attempts) if a.verdict and a.phase in judges)
    return None if any(last.facts.get("setup_failed") for last in islice(verdicts, 1)) else failure


def _sight(job: Job) -> Reach:
    """What it reads in the sandbox."""
    state = job.state
    artifacts = filter(None, map(state.find, job.plan.reads))
    checkout, kept = checkout_of(state), caches.caches_of(state, None).folder
    readable = state.tree, checkout.clone, home_of(checkout), kept, *artifacts
    return Reach((), readable, out_of_sight(state))


def _run_agent(job: Job, private: Path, watch: Watch | None) -> Run:
    state, prefix = job.state, job.state.admission.prefix
    kept = {caches.VARIABLE: str(caches.caches_of(state, None).folder)}
    call = Call(
        agent_of(job),
        job.assignment,
        prompt=job.folder / PROMPT,
        checkout=job.checkout,
        logs=job.folder,
        wall=job.plan.wall,
        scratch=private,
        reach=_sight(job),
        budget_usd=job.budget_left,
        prefix=prefix,
        programs=tuple(variables_of(state.settings).programs(job.checkout, prefix)),
        prepared=home_of(checkout_of(state)),
        env=kept if state.settings.setup else {},
    )
    return call_agent(state.lab, state.settings, call, watch)


def _run_command(job: Job, private: Path, watch: Watch | None) -> Run:
    state, plan, folder = job.state, job.plan, job.folder
    agent = agent_of(job)
    # One that gets no credentials may still print some that an agent wrote into the checkout.
    access = access_of(agent, job.model)
    if plan.credentials and access.blocked:
        return never_started(access.blocked, lasting=True)
    read_log = partial(UsageLog, folder / USAGE, price_of(state.settings.prices, job.model))
    follow = cache(lambda logs: monitor_of(agent.name, agent.kind, folder / logs))
    variables = variables_of(state.settings)
    secrets, note = access.secrets + variables.secrets, private / "setup"

    def tick(seconds: float) -> None:
        if not watch:
            return
        log, actions = read_log(), []
        if log.logs:
            follow(log.logs).catch_up()
            actions = [f"{Path(log.logs).name}: {each}" for each in follow(log.logs).actions()]
        watch(Progress(seconds, _spent(log, plan.credentials), tuple(actions), noted_setup(note)))

    with scratch(private):
        granted = {} if agent.sandbox == "off" else handed_down()
        if plan.is_the_labs:
            granted = handed_on(state.settings) | {NOTE: str(note)}
            variables = Variables()
        else:
            furnish_home(private / "home", home_of(checkout_of(state)), agent)
        if plan.credentials:
            access.stage(private / "home")
            granted |= access.env
        command = Command(
            resolve_argv(plan.run, state.lab.root, set_folder(state.lab, state.admission.plans)),
            job.workplace,
            child_environment(private, variables, granted, job.assignment.variables()),
            plan.wall,
            stdout=folder / STDOUT,
            stderr=folder / STDERR,
            stdin=folder / PROMPT,
            secrets=secrets,
            scratch=private,
        )
        ending = supervise(command, tick)
        starved = lack_of_space(folder, said=complaints(ending, folder / STDERR))
    scrub(folder, secrets)
    log = read_log()
    return Run(
        ending,
        _spent(log, plan.credentials),
        blocked=brief(log.blocked, _REASON_WIDTH) if ending.status == TRY_LATER else None,
        retry_at=log.retry_at,
        lasting=log.lasting,
        sandboxed=log.sandboxed,
        secrets=secrets,
        starved=starved,
    )


def _spent(log: UsageLog, had_credentials: bool) -> Usage:
    """A command that reports nothing has spent nothing, unless it could have."""
    return Usage() if had_credentials and not log.spent else total(log.spent)
