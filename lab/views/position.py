"""A position as one line of JSON, or in words, always with the command that goes on."""

from collections.abc import Iterator
from typing import Any

from lab.agents.access import billing
from lab.agents.settings import agent_named
from lab.core.guard import denial
from lab.core.plan import STDERR, STDOUT
from lab.core.position import Standing, account
from lab.core.record import BLOCKED, BUDGET, LIMITS, REFUSALS, STOP, UNCHARGED
from lab.crank import Turn
from lab.formats import Exit, LabError, format_duration
from lab.process import signals
from lab.store.files import fault, shown
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.invocation import invoke, invoke_fleet, invoke_study, limit_flags

_INVITATIONS = {
    Standing.FINISHED: "The whole story",
    Standing.PARKED: "To go on",
    Standing.WAITING: "Next",
    Standing.READY: "To go on",
}


def exit_status(standing: Standing) -> int:
    """An interruption exits as a shell would, by the signal that caused it."""
    number = signals.received() if standing == Standing.INTERRUPTED else None
    return 128 + number if number else standing.exit


def next_command(state: State) -> str:
    lab, repo, position = state.lab, state.repo, state.position
    if state.running:
        return invoke(lab, "logs", repo, "-follow")
    if position.standing == Standing.FINISHED:
        return invoke(lab, "why", repo)
    if step := _with_the_others(state):
        return step
    if position.stopped:
        return invoke(lab, "resume", repo, "-why", "...")
    return invoke(lab, "pay" if position.standing == Standing.WAITING else "repo", "-until", repo)


def _with_the_others(state: State) -> str | None:
    """The way on by the command of its fleet, study or lab, which keep to their limits."""
    history, position, fleet = state.history, state.position, state.admission.extra.get("fleet")
    stop = history.stop if position.cause == "stop" else None
    more = ("-budget", "...") if stop and stop.limit == BUDGET else ()
    if stop and stop.limit and not stop.whole_fleet:
        kept = limit_flags(None if more else stop.budget_usd, stop.for_seconds)
        return invoke(state.lab, "repo", "-all", "-until", *kept, *more)
    study = state.admission.study
    if study and (not position.stopped or (stop and stop.whole_fleet)):
        return invoke_study(state.lab, study, history, *more)
    is_steered = position.standing == Standing.READY and history.decided(LIMITS, STOP)
    if fleet and (history.withdrawal or is_steered or (stop and stop.whole_fleet)):
        return invoke_fleet(state.lab, fleet, [history], *more)
    return None


def because(state: State, standing: Standing) -> str:
    if state.running:
        doing = f"{state.inflight.attempt.phase} is running" if state.inflight else "it is running"
        return f"{doing} under another crank."
    if withdrawal := state.history.withdrawal:
        return withdrawal.why
    last = state.history.last
    if last and last.outcome == standing and last.outcome in UNCHARGED:
        return f"{account(last)} Nothing is charged."
    if state.inflight:
        return f"{state.position.because} The last crank was killed; the next turn records that."
    return state.position.because


def position_row(state: State, standing: Standing) -> dict[str, Any]:
    position = state.position
    row = {
        "repo": state.repo,
        "standing": standing,
        "exit": exit_status(standing),
        "cycle": position.cycle,
        "ceiling": position.ceiling,
        "awaiting": position.awaiting,
        "because": because(state, standing),
        "next": next_command(state),
        "rejections": [
            {"cycle": a.during, "phase": a.phase, "verdict": a.result, "table": a.table}
            for a in position.rejections
        ],
        "running": state.running,
        "cost_usd": position.spent.cost_usd,
        "cost_partial": position.spent.partial,
    }
    if notes := state.notes():
        row["notes"] = notes
    if state.history.withdrawal:
        row["withdrawn"] = True
    if (last := state.history.last) and last.denied:
        row["denied"] = list(last.denied)
    return row


def error_row(lab: Lab, repo: str, error: LabError) -> dict[str, Any]:
    verb = ("logs", repo, "-follow") if error.code == Exit.BUSY else ("check",)
    return {
        "repo": repo,
        "standing": Standing.of(error),
        "exit": int(error.code),
        **dict.fromkeys(("cycle", "ceiling", "awaiting")),
        "because": str(error),
        "next": invoke(lab, *verb),
        "rejections": [],
    }


def launch_row(job: Job) -> dict[str, Any]:
    plan = job.plan
    return {
        "phase": plan.phase,
        "run": list(plan.run) or None,
        "agent": job.agent,
        "model": job.model,
        "wall": format_duration(plan.wall),
        "billing": billing(agent_named(job.state.settings, job.agent), job.model),
    }


def launch_lines(job: Job) -> Iterator[str]:
    """For `-show`."""
    state = job.state
    who = "`pay` would" if state.position.standing == Standing.WAITING else "Would"
    yield f"{who} launch {job.plan.phase}: {launch_text(job)}."
    if not job.plan.uses_agent:
        model = f", model {job.model}" if job.model else ""
        yield f"Later phases go to agent {job.agent}{model}."
    if billed := billing(agent_named(state.settings, job.agent), job.model):
        yield f"Billed to: {billed}"
    if not state.admission.source:
        yield state.lack_of_source


def launch_text(job: Job) -> str:
    """Who does the phase, and under what wall."""
    plan = job.plan
    who = [f"command `{' '.join(plan.run)}`"] if plan.run else []
    if plan.uses_agent:
        who += [f"agent {job.agent}", *([f"model {job.model}"] if job.model else [])]
    return ", ".join((*who, f"wall {format_duration(plan.wall)}"))


def headline(turn: Turn) -> str:
    state, standing = turn.state, turn.standing
    position = state.position
    where = f"cycle {position.cycle} of {position.ceiling}"
    if standing == Standing.ADVANCED and turn.attempt:
        told = account(turn.attempt)
        text = f"{state.repo} advanced ({where}): {told} {position.awaiting} is next."
    else:
        text = f"{state.repo} is {standing} ({where}): {because(state, standing)}"
    denied = denial(turn.attempt.denied) if turn.attempt and turn.attempt.denied else ""
    return text if denied in text else f"{text} {denied}"  # a refusal's table says it already


def turn_text(turn: Turn, step: str = "") -> str:
    if turn.standing == Standing.ADVANCED:
        return headline(turn)
    invitation = _INVITATIONS.get(turn.standing, "To try it again")
    last = f"{invitation}: {step or next_command(turn.state)}"
    return "\n".join((headline(turn), *_evidence(turn.state), last))


def _evidence(state: State) -> list[str]:
    last = state.history.last
    if last is None or (state.position.standing == Standing.READY and last.outcome != BLOCKED):
        return []
    if last.outcome in (*REFUSALS, BLOCKED):
        folder = state.tree / last.folder
        if logs := [shown(folder / name) for name in (STDOUT, STDERR) if not fault(folder / name)]:
            return [f"Its log is {' and '.join(logs)}."]
        return [f"It printed nothing; see {shown(folder)}."]
    artifact = last.artifact and state.tree / last.artifact
    return [f"See {shown(artifact)}."] if artifact and not fault(artifact) else []
