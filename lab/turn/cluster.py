"""Turns on a Dask cluster that shares the lab's file system.

A task holds the lab's path, an id and the edition of the rules. It takes whatever turn the ledger
says is owed, under the repository's lock, so it is safe for Dask to run a lost task again.
"""

import logging
import os
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from lab.core.position import Standing
from lab.crank import Turn
from lab.formats import Exit, LabError, brief
from lab.process import signals
from lab.process.environment import own_argv
from lab.store.lab import Lab
from lab.store.lock import is_held, outwait
from lab.store.state import State
from lab.turn.worker import heard

_CONNECT, _LOOK, _ROLL_CALL = 10, 0.2, 1.0
_LET_GO = 15  # how long a turn that was told to stop may keep its lock


class Cluster:
    width: int | None = None  # its workers' threads set the limit

    def __init__(self, lab: Lab, address: str, tell: Callable[[str], None]) -> None:
        try:
            self.dask: Any = import_module("distributed")
        except ImportError:
            raise LabError("-on needs Dask. Install it: pip install 'dask[distributed]'") from None
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self.client = self.dask.Client(address, timeout=_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LabError(
                f"no Dask scheduler answers at {address} ({brief(str(error))}). "
                "Start one with `dask scheduler`, and write its address as tcp://HOST:PORT."
            ) from None
        self.lab, self.address, self.tell = lab, address, tell
        self.turns: dict[Any, State] = {}
        self.has_workers, self.counted = bool(self.client.nthreads()), time.monotonic()
        if not self.has_workers:
            tell(f"{address} has no worker yet. Waiting for one: dask worker {address}")

    def start(self, state: State) -> None:
        self._require_connected()
        future = self.client.submit(
            turn_task, str(self.lab.root), state.repo, state.edition, pure=False
        )
        self.turns[future] = state

    def wait(self, seconds: float) -> list[Turn]:
        self._count_workers()
        deadline = time.monotonic() + seconds
        while not (done := [future for future in self.turns if future.done()]):
            self._require_connected()
            if time.monotonic() >= deadline:
                break
            time.sleep(0.02)
        return list(map(self._collect, done))

    def close(self) -> None:
        self.client.close()  # the scheduler then cancels this client's tasks
        _await_release(self.lab, *(state.repo for state in self.turns.values()))

    def _count_workers(self) -> None:
        """Dask keeps a task until a worker comes, and says nothing."""
        if time.monotonic() - self.counted < _ROLL_CALL:
            return
        self._require_connected()
        had_workers = self.has_workers
        with suppress(OSError):  # the scheduler is busy, or will be found gone
            self.has_workers = bool(self.client.nthreads(callback_timeout=_ROLL_CALL))
        self.counted = time.monotonic()
        if had_workers and not self.has_workers:
            self.tell(
                f"{self.address} has lost its last worker, so nothing runs. Nothing is charged. "
                f"Waiting for another: dask worker {self.address}"
            )
        elif self.has_workers and not had_workers:
            self.tell(f"{self.address} has a worker now. Going on.")

    def _require_connected(self) -> None:
        if self.client.status != "running":
            raise LabError(
                f"the Dask scheduler at {self.address} is gone. The same command goes on.",
                code=Exit.BLOCKED,
            )

    def _collect(self, future: Any) -> Turn:
        state, answer = self.turns.pop(future), b""
        if future.status == "error" and not isinstance(future.exception(), self.dask.KilledWorker):
            error = (
                f"a worker could not run {state.repo}: {brief(str(future.exception()), 400)}. Each "
                f"needs this version of sense-lab, and the lab at {self.lab.root}."
            )
            return Turn(Standing.BLOCKED, state, error=error)
        with suppress(self.dask.KilledWorker, self.dask.CancelledError, OSError):
            # A result that was lost with its worker is never waited for: the ledger has it.
            answer = future.result(timeout=_CONNECT)
        return heard(state, answer)


def turn_task(root: str, repo: str, edition: str) -> bytes:
    """Runs in a worker's thread. The turn inherits the worker's environment and credentials."""
    worker = import_module("distributed").get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    os.stat(Path(root, "runs"))
    _await_release(Lab(Path(root)), repo)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        argv = (*own_argv("lab.turn.worker"), root, repo, edition)
        with subprocess.Popen(argv, cwd=root, stdin=theirs.fileno(), start_new_session=True):
            theirs.close()
            while not signals.is_readable(ours.fileno(), _LOOK):
                # Dask cannot stop a thread, so the thread has to notice.
                if task.state != "executing" or worker.status.name.startswith("clos"):
                    ours.shutdown(socket.SHUT_WR)
                    break
            with ours.makefile("rb") as answer:
                return answer.read()


def _await_release(lab: Lab, *repos: str) -> None:
    outwait(lambda: not any(is_held(lab, repo) for repo in repos), _LET_GO)
