"""What an arm's ending and its logs say of whether it can be scored."""

import os
from pathlib import Path

from lab.agents.kind import Call
from lab.bench.arms.results import ANSWER_BYTES
from lab.bench.arms.subject import Kit, subjects_of
from lab.bench.settings import read_subjects
from lab.core.ending import Run
from lab.core.plan import STDERR, STDOUT
from lab.formats import TRY_LATER, brief
from lab.process import signals
from lab.store.evidence import with_last_words
from lab.store.files import read_tail
from lab.turn.phase import Phase


def obstacle_of(run: Run, logs: Path) -> str | None:
    """Why the work could not be tried. Running it again at once would not help."""
    ending = run.ending
    if run.starved and not ending.ok:
        return run.starved
    if run.blocked or ending.how == "unstartable":
        return run.blocked or f"{ending.detail}. Check the agent's command."
    if ending.how == "exited" and ending.status == TRY_LATER:
        return with_last_words(f"it exited {TRY_LATER}", logs / STDERR) + ". Try again later."
    return None


def voidness(run: Run, kit: Kit | None, answer: bytes, call: Call) -> str | None:
    """Why its answer measures nothing."""
    ending, ended = run.ending, f"it {run.ending.told(call.wall)}"
    # An agent may answer a signal by exiting 0 with half of its answer.
    if ending.how == "interrupted" or signals.received():
        return "it was interrupted"
    if run.mcp_failed:
        return f"the MCP server {', '.join(run.mcp_failed)} did not start"
    if ending.how != "stalled":
        if run.failed:
            return f"it broke off: {brief(run.failed)}"
        if not ending.ok and ending.how != "dismissed":
            return with_last_words(ended, call.logs / STDERR)
    if kit and (failure := kit.failure()):
        return failure
    if not answer.strip():
        # A hung provider looks the same, and must not pass for a recall of 0.
        return f"{ended} and gave no answer"
    return None


def direct_calls(phase: Phase, logs: Path) -> int:
    """A baseline has no shim. It can only start a subject by its path, which its logs show."""
    located = subjects_of(phase.lab, phase.settings)
    agent = {Path(word).name for word in phase.agent.command}
    own = {
        os.fsencode(word)
        for key, subject in phase.settings.section(read_subjects).items()
        for word, written in zip(located[key].command, subject.command, strict=True)
        if (Path(word).name == subject.name or (word != written and "/" in written))
        and Path(word).name not in agent
        and os.path.isabs(word)
        and os.path.isfile(word)
    }
    said = b"".join(read_tail(logs / name, ANSWER_BYTES) for name in (STDOUT, STDERR))
    return max((said.count(word + b" ") for word in own), default=0)
