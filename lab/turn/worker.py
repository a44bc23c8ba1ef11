"""One turn of the crank in a process of its own, which ends when the one that asked for it does.

The two share a socket. The answer goes back through it, and its closing is the order to stop.
"""

import fcntl
import json
import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.crank import Crank
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.process import signals
from lab.store.lab import Lab
from lab.turn.spawner import Processes

_SAID = 20_000


class Ended(NamedTuple):
    """`error` is set if the turn could not be taken. `recorded` says that it left a record."""

    repo: str
    code: Exit
    error: str | None = None
    recorded: bool = False


def heard(repo: str, answer: bytes) -> Ended:
    try:
        code, error, recorded = json.loads(answer)
    except ValueError:
        return Ended(repo, Exit.INTERRUPTED, f"the process that ran {repo} was lost.")
    return Ended(repo, Exit(code), error, recorded)


def serve_turn(lab: Lab, repo: str, socket: int) -> None:
    with signals.deferred():
        _stop_when_closed(socket)
        ended = _take(lab, repo)
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        with suppress(OSError):
            os.write(socket, json.dumps(ended[1:]).encode())


def _take(lab: Lab, repo: str) -> Ended:
    try:
        signals.check()
        turn = Crank(lab, Processes()).advance(repo)
    except signals.Interrupted:
        return Ended(repo, Exit.INTERRUPTED, f"{repo} was interrupted.")
    except LabError as error:
        return Ended(repo, error.code, str(error)[:_SAID])
    except OSError as error:
        return Ended(repo, Exit.ERROR, f"{repo}: {error}. Mend that, then try again.")
    return Ended(repo, turn.code, recorded=turn.attempt is not None)


def _stop_when_closed(socket: int) -> None:
    # By a signal, because the supervisor forks and so a watching thread is not safe.
    def look(*_: object) -> None:
        poller = select.poll()
        poller.register(socket, select.POLLIN)
        if poller.poll(0):
            signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGIO, look)
    fcntl.fcntl(socket, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(socket, fcntl.F_SETFL, fcntl.fcntl(socket, fcntl.F_GETFL) | os.O_ASYNC)
    look()


if __name__ == "__main__":
    signals.install()
    serve_turn(Lab(Path(sys.argv[1])), sys.argv[2], sys.stdin.fileno())
