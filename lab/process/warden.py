"""The process between a supervisor and its command.

It keeps the wall, writes the logs and ends every descendant. It outlives its supervisor just
long enough to do so, which is why even SIGKILL leaves nothing behind.
"""

import gc
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lab.core.ending import Ending, How
from lab.process import processes
from lab.process.command import Command
from lab.process.logfile import LogFile
from lab.process.processes import clock
from lab.process.signals import STOPS
from lab.store.files import CHUNK, remove
from lab.store.lock import inherited_locks, stamp

if TYPE_CHECKING:
    from psutil import Process

GRACE = 3.0
_INT_GRACE = 1.0
_KILL_PATIENCE = 2.0  # a process stuck in the kernel cannot be waited for without end
DISMISS, INTERRUPT = b"d", b"i"


def keep_watch(command: Command, orders: int, report: int) -> Ending:
    """Run `command` to its end. Only for a fresh fork, whose descriptors it rearranges."""
    gc.disable()  # an inherited object must not close a descriptor whose number was reused
    os.setsid()
    _close_all_but(orders, report, *inherited_locks())
    processes.adopt_orphans(True)
    return _Watch(command, orders).run()


def _close_all_but(*kept: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for fd in {0, 1, 2} - set(kept):
        os.dup2(null, fd)
    for name in os.listdir("/dev/fd"):
        if int(name) > 2 and int(name) not in kept:
            with suppress(OSError):
                os.close(int(name))


class _Watch:
    def __init__(self, command: Command, orders: int) -> None:
        self.command = command
        self.orders = orders
        self.poller = select.poll()
        self.pipes: dict[int, LogFile] = {}
        self.logs: list[LogFile] = []
        self.seen: set[Process] = set()
        self.told: How | None = None
        self.orphaned = False
        self.status: int | None = None
        self.pid = 0
        self.wakeup, ring = os.pipe()
        os.set_blocking(ring, False)
        signal.set_wakeup_fd(ring, warn_on_full_buffer=False)
        for number in (*STOPS, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for fd in (orders, self.wakeup):
            self.poller.register(fd, select.POLLIN)

    def run(self) -> Ending:
        started = clock()
        try:
            child = self.start()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            culprit = getattr(error, "filename", None) or self.command.argv[0]
            return Ending("unstartable", detail=f"{culprit}: {reason}")
        self.pid = child.pid
        try:
            how = self.wait(started + self.command.wall)
            seconds = clock() - started
        finally:
            stamp()
            self.end_everything()
        self.drain()
        if self.orphaned and self.command.scratch:
            remove(self.command.scratch)
        detail = next((log.error for log in self.logs if log.error), "")
        return Ending(how, self.status, round(seconds, 3), detail)

    def start(self) -> "subprocess.Popen[bytes]":
        command = self.command
        out = self.pipe_to(command.stdout)
        err = self.pipe_to(command.stderr) if command.stderr else out
        with open(command.stdin or os.devnull, "rb") as stdin:
            child = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env=command.env,
                stdin=stdin,
                stdout=out,
                stderr=err,
                start_new_session=True,  # or its `kill 0` would reach the warden
            )
        for fd in {out, err}:
            os.close(fd)
        return child

    def pipe_to(self, path: Path) -> int:
        self.logs.append(LogFile(path, self.command.secrets))
        read, write = os.pipe()
        os.set_blocking(read, False)
        self.pipes[read] = self.logs[-1]
        self.poller.register(read, select.POLLIN)
        return write

    def wait(self, deadline: float) -> How:
        looked = 0.0
        while True:
            self.reap()
            if self.told:
                return self.told
            if self.status is not None:
                return "exited" if self.status >= 0 else "signalled"
            if clock() >= deadline:
                return "stalled"
            if not processes.CAN_ADOPT and clock() - looked > 0.2:
                # Here an orphan goes to init, so it must be seen while it still has a parent.
                self.seen, looked = set(self.survivors()), clock()
            self.pump(min(deadline - clock(), 0.25))

    def pump(self, timeout: float) -> None:
        for fd, _ in self.poller.poll(max(timeout, 0) * 1000):
            data = os.read(fd, CHUNK)
            if not data:
                self.poller.unregister(fd)
            if fd == self.orders:
                self.orphaned = not data
                self.told = self.told or ("dismissed" if data[:1] == DISMISS else "interrupted")
            elif fd == self.wakeup:
                if set(data) & set(STOPS):
                    self.told = self.told or "signalled"
            elif data:
                self.pipes[fd].write(data)
            else:
                del self.pipes[fd]

    def reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def survivors(self) -> "list[Process]":
        return processes.alive({*processes.descendants(), *self.seen})

    def anyone_left(self) -> bool:
        return self.reap() or (not processes.CAN_ADOPT and bool(self.survivors()))

    def end_everything(self) -> None:
        deadline = clock() + GRACE
        if self.command.int_first and self.status is None:
            self.signal_and_wait(signal.SIGINT, clock() + _INT_GRACE)
        self.signal_and_wait(signal.SIGTERM, deadline)
        deadline = clock() + _KILL_PATIENCE
        while self.anyone_left() and clock() < deadline:
            self.signal_and_wait(signal.SIGKILL, clock() + 0.02)
        if not processes.CAN_ADOPT:
            with suppress(ProcessLookupError, PermissionError):  # macOS: EPERM for a dead group
                os.killpg(self.pid, signal.SIGKILL)

    def signal_and_wait(self, number: int, deadline: float) -> None:
        if self.anyone_left():
            processes.send(self.survivors(), number)
        while self.anyone_left() and clock() < deadline:
            self.pump(min(deadline - clock(), 0.05))

    def drain(self) -> None:
        # Never waits for a pipe's end: a process out of reach may hold it open for good.
        for fd, log in self.pipes.items():
            self.poller.unregister(fd)
            with suppress(BlockingIOError):
                log.write(os.read(fd, CHUNK))
        for log in self.logs:
            log.close()
        self.pump(0)  # to learn whether the supervisor is still there
