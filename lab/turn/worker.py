"""One turn of the crank in a process of its own, which ends when the one that asked for it does.

The two share a socket. The answer goes back through it, and its closing is the order to stop.
"""

import fcntl
import json
import os
import signal
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from lab.core.position import Standing
from lab.crank import Crank, Turn
from lab.formats import LabError
from lab.process import signals
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.driver import failed_turn
from lab.turn.launcher import Launcher
from lab.turn.progress import SetupLines, Tell

_SAID = 20_000


class Answer(NamedTuple):
    """What only the worker knows of its turn."""

    standing: Standing
    error: str | None = None
    recorded: bool = False
    unsandboxed: str | None = None


def heard(before: State, answer: bytes) -> Turn:
    """The turn that a worker's `answer` tells of, with the state after it."""
    try:
        state = before.again()
    except LabError as error:
        return failed_turn(before, error)
    if not answer.endswith(b"\n"):
        return Turn(
            Standing.INTERRUPTED, state, error=f"the process that ran {state.repo} was lost."
        )
    said = Answer(*json.loads(answer))
    attempt = state.history.last if said.recorded else None
    return Turn(Standing(said.standing), state, attempt, said.error, unsandboxed=said.unsandboxed)


def serve_turn(lab: Lab, repo: str, edition: str, socket: int, tell: Tell = lambda _: None) -> None:
    with signals.deferred():
        _stop_when_closed(socket)
        answer = _take(lab, repo, edition, tell)
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        with suppress(OSError):
            os.write(socket, json.dumps(answer).encode() + b"\n")


def _take(lab: Lab, repo: str, edition: str, tell: Tell) -> Answer:
    def view(job: Job) -> "nullcontext[SetupLines]":
        return nullcontext(SetupLines(f"{repo}: {job.plan.phase}", tell))

    try:
        signals.check()
        turn = Crank(lab, Launcher(view), edition=edition).advance(repo)
    except signals.Interrupted:
        return Answer(Standing.INTERRUPTED, f"{repo} was interrupted.")
    except LabError as error:
        return Answer(Standing.of(error), str(error)[:_SAID])
    except OSError as error:
        return Answer(Standing.ERROR, f"{repo}: {error}. Mend that, then try again.")
    return Answer(turn.standing, None, turn.attempt is not None, turn.unsandboxed)


def _stop_when_closed(socket: int) -> None:
    # By a signal, because the supervisor forks and so a watching thread is not safe.
    def look(*_: object) -> None:
        if signals.is_readable(socket):
            signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGIO, look)
    fcntl.fcntl(socket, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(socket, fcntl.F_SETFL, fcntl.fcntl(socket, fcntl.F_GETFL) | os.O_ASYNC)
    look()


if __name__ == "__main__":
    signals.install()
    serve_turn(Lab(Path(sys.argv[1])), sys.argv[2], sys.argv[3], sys.stdin.fileno())
