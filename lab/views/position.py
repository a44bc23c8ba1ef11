"""A position as one line of JSON, or in words, always with the command that goes on."""

from typing import Any

from lab.core.plan import STDERR, STDOUT
from lab.core.position import account
from lab.core.record import BLOCKED, REFUSALS, UNCHARGED
from lab.crank import Turn
from lab.formats.codes import Exit
from lab.formats.duration import format_duration
from lab.formats.errors import LabError
from lab.store.files import fault, shown
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.invocation import invoke

_INVITATIONS = {Exit.FINISHED: "The whole story", Exit.PARKED: "To go on", Exit.WAITING: "Next"}


def next_command(state: State) -> str:
    lab, repo, position = state.lab, state.repo, state.position
    if state.running:
        return invoke(lab, "logs", repo, "-follow")
    if position.stopped:
        return invoke(lab, "resume", repo, "-why", "...")
    if position.standing == Exit.FINISHED:
        return invoke(lab, "why", repo)
    return invoke(lab, "pay" if position.standing == Exit.WAITING else "repo", "-until", repo)


def because(state: State, code: Exit) -> str:
    if state.running:
        doing = f"{state.inflight.attempt.phase} is running" if state.inflight else "it is running"
        return f"{doing} under another crank."
    last = state.history.last
    if last and last.outcome == code.word and last.outcome in UNCHARGED:
        return f"{account(last)} Nothing is charged."
    if state.inflight:
        return f"{state.position.because} The last crank was killed; the next turn records that."
    return state.position.because


def position_row(state: State, code: Exit, status: int | None = None) -> dict[str, Any]:
    """`status` is the exit status where it is not `code`: that of another signal."""
    position = state.position
    row = {
        "repo": state.repo,
        "standing": code.word,
        "exit": status or int(code),
        "cycle": position.cycle,
        "ceiling": position.ceiling,
        "awaiting": position.awaiting,
        "because": because(state, code),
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
    return row


def error_row(lab: Lab, repo: str, error: LabError) -> dict[str, Any]:
    verb = ("logs", repo, "-follow") if error.code == Exit.BUSY else ("check",)
    return {
        "repo": repo,
        "standing": error.code.word,
        "exit": int(error.code),
        **dict.fromkeys(("cycle", "ceiling", "awaiting")),
        "because": str(error),
        "next": invoke(lab, *verb),
        "rejections": [],
    }


def launch_row(job: Job) -> dict[str, Any]:
    from lab.agents.readiness import billing

    plan = job.plan
    return {
        "phase": plan.phase,
        "run": list(plan.run) or None,
        "agent": job.agent,
        "model": job.model,
        "wall": format_duration(plan.wall),
        "billing": billing(job.state.settings, job.agent, job.model),
    }


def launch_text(job: Job) -> str:
    """Who does the phase, and under what wall."""
    plan = job.plan
    who = [f"command `{' '.join(plan.run)}`"] if plan.run else []
    if plan.uses_agent:
        who += [f"agent {job.agent}", *([f"model {job.model}"] if job.model else [])]
    return ", ".join((*who, f"wall {format_duration(plan.wall)}"))


def turn_text(turn: Turn, next_step: str | None = None) -> str:
    state, code = turn.state, turn.code
    position = state.position
    where = f"cycle {position.cycle} of {position.ceiling}"
    if code == Exit.ADVANCED and turn.attempt:
        return (
            f"{state.repo} advanced ({where}): {account(turn.attempt)} {position.awaiting} is next."
        )
    lines = [f"{state.repo} is {code.word} ({where}): {because(state, code)}"]
    lines += _evidence(state)
    invitation = _INVITATIONS.get(code, "To go on" if code == Exit.READY else "To try it again")
    return "\n".join((*lines, f"{invitation}: {next_step or next_command(state)}"))


def _evidence(state: State) -> list[str]:
    last = state.history.last
    if last is None or (state.position.standing == Exit.READY and last.outcome != BLOCKED):
        return []
    if last.outcome in (*REFUSALS, BLOCKED):
        folder = state.tree / last.folder
        logs = [shown(folder / name) for name in (STDOUT, STDERR) if not fault(folder / name)]
        return [
            f"Its log is {' and '.join(logs)}."
            if logs
            else f"It printed nothing; see {shown(folder)}."
        ]
    artifact = last.artifact and state.tree / last.artifact
    return [f"See {shown(artifact)}."] if artifact and not fault(artifact) else []
