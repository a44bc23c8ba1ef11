"""Turns on a Dask cluster that shares the lab's file system.

A task holds the lab's path and an id, and nothing else. It takes whatever turn the ledger says is
owed, under the repository's lock, so it is safe for Dask to run a lost task again.
"""

import logging
import os
import selectors
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.formats.wording import brief
from lab.process.environment import own_argv
from lab.store.lab import Lab
from lab.store.lock import is_held, outwait
from lab.turn.worker import Ended, heard

_CONNECT, _LOOK = 10, 0.2
_LET_GO = 15  # how long a turn that was told to stop may keep its lock


class Cluster:
    def __init__(self, lab: Lab, address: str, tell: Callable[[str], None]) -> None:
        try:
            self.dask: Any = import_module("distributed")
        except ImportError:
            raise LabError("-on needs Dask. Install it: pip install 'sense-lab[cluster]'") from None
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self.client = self.dask.Client(address, timeout=_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LabError(
                f"no Dask scheduler answers at {address} ({brief(str(error))}). "
                "Start one with `dask scheduler`, and write its address as tcp://HOST:PORT."
            ) from None
        self.lab, self.address = lab, address
        self.futures: dict[str, Any] = {}
        if not self.client.nthreads():
            tell(f"{address} has no worker yet. Waiting for one: dask worker {address}")

    def start(self, repo: str) -> None:
        self._require_connected()
        self.futures[repo] = self.client.submit(turn_task, str(self.lab.root), repo, pure=False)

    def wait(self, seconds: float) -> list[Ended]:
        deadline = time.monotonic() + seconds
        while not (done := [repo for repo, future in self.futures.items() if future.done()]):
            self._require_connected()
            if time.monotonic() >= deadline:
                break
            time.sleep(0.02)
        return [self._collect(repo) for repo in done]

    def close(self) -> None:
        self.client.close()  # the scheduler then cancels this client's tasks
        _await_release(self.lab, *self.futures)

    def _require_connected(self) -> None:
        if self.client.status != "running":
            raise LabError(
                f"the Dask scheduler at {self.address} is gone. The same command goes on.",
                code=Exit.BLOCKED,
            )

    def _collect(self, repo: str) -> Ended:
        future = self.futures.pop(repo)
        if future.status == "error" and not isinstance(future.exception(), self.dask.KilledWorker):
            return Ended(
                repo,
                Exit.BLOCKED,
                f"a worker could not run {repo}: {brief(str(future.exception()), 400)}. Each needs "
                f"this version of sense-lab, and the lab at {self.lab.root}.",
            )
        with suppress(self.dask.KilledWorker, self.dask.CancelledError, OSError):
            # A result that was lost with its worker is never waited for: the ledger has it.
            return heard(repo, future.result(timeout=_CONNECT))
        return heard(repo, b"")


def turn_task(root: str, repo: str) -> bytes:
    """Runs in a worker's thread. The turn inherits the worker's environment and credentials."""
    worker = import_module("distributed").get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    os.stat(Path(root, "runs"))
    _await_release(Lab(Path(root)), repo)
    ours, theirs = socket.socketpair()
    with ours, theirs, selectors.PollSelector() as selector:
        argv = (*own_argv("lab.turn.worker"), root, repo)
        with subprocess.Popen(argv, cwd=root, stdin=theirs.fileno(), start_new_session=True):
            theirs.close()
            selector.register(ours, selectors.EVENT_READ)
            while not selector.select(_LOOK):
                # Dask cannot stop a thread, so the thread has to notice.
                if task.state != "executing" or worker.status.name.startswith("clos"):
                    ours.shutdown(socket.SHUT_WR)
                    break
            with ours.makefile("rb") as answer:
                return answer.read()


def _await_release(lab: Lab, *repos: str) -> None:
    outwait(lambda: not any(is_held(lab, repo) for repo in repos), _LET_GO)
