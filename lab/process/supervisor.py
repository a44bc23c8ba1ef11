"""Run one command under a wall, and leave no process of it behind."""

import json
import os
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from lab.core.ending import Ending
from lab.process import processes, sandbox, signals
from lab.process.command import Command
from lab.process.processes import clock
from lab.process.warden import DISMISS, GRACE, INTERRUPT, keep_watch

# Called a few times a second with the seconds used. Returning True dismisses the command.
Tick = Callable[[float], bool | None]

_TICK = 0.2
_PATIENCE = GRACE + 2  # how long a warden may take to report once its command must end


def supervise(command: Command, tick: Tick | None = None) -> Ending:
    """A signal ends the command; inside `signals.deferred` the ending is then `interrupted`.

    Supervise one command at a time in a process; use more processes for more.
    """
    if command.reach is None:
        return _under_warden(command, tick)
    assert command.scratch, "the sandbox needs a folder for its note"
    note = command.scratch / "status"
    ending = _under_warden(sandbox.confined(command, command.reach, note), tick)
    return sandbox.true_ending(command, ending, note)


def _under_warden(command: Command, tick: Tick | None) -> Ending:
    """The warden is a fork, because a new interpreter would cost more than the rest of a turn."""
    if signals.received():
        return Ending("interrupted")
    their_orders, orders = os.pipe()
    report, their_report = os.pipe()
    processes.adopt_orphans(True)  # in case the command kills its warden
    started = clock()
    with signals.deferred():
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals.STOPS)
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                warden = os.fork()
            if warden == 0:
                _be_warden(command, their_orders, their_report)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(their_orders)
            os.close(their_report)
        answer = b""
        try:
            answer = _await_report(command, tick, orders, report)
        finally:
            os.close(orders)
            if not answer:
                _end_without_report(warden, report)
            os.waitpid(warden, 0)
            os.close(report)
            processes.adopt_orphans(False)
    signals.check_unless_deferred()
    if not answer:
        seconds = round(clock() - started, 3)
        return Ending("stalled" if seconds >= command.wall else "signalled", -9, seconds)
    ending = Ending(*json.loads(answer))
    if ending.how == "signalled" and signals.received():
        # A shutdown signals every process at once: the command did not die by itself.
        return Ending("interrupted", ending.status, ending.seconds)
    return ending


def _be_warden(command: Command, orders: int, report: int) -> NoReturn:
    try:
        try:
            ending = keep_watch(command, orders, report)
        except Exception as error:
            ending = Ending("unstartable", detail=f"the warden failed: {error!r}")
        os.write(report, json.dumps(ending).encode())
    finally:
        os._exit(0)


def _await_report(command: Command, tick: Tick | None, orders: int, report: int) -> bytes:
    started = clock()
    deadline = started + command.wall + _PATIENCE
    told = False
    while not signals.is_readable(report, _TICK):
        if clock() > deadline:
            return b""
        done = tick(clock() - started) if tick else False
        if not told and (done or signals.received()):
            told, deadline = True, min(deadline, clock() + _PATIENCE)
            with suppress(BrokenPipeError):
                os.write(orders, INTERRUPT if signals.received() else DISMISS)
    return os.read(report, 1 << 16)


def _end_without_report(warden: int, report: int) -> None:
    """The warden was killed or stopped, or a tick raised. Finish its work if it does not."""
    os.kill(warden, signal.SIGCONT)
    if signals.is_readable(report, _PATIENCE) and os.read(report, 1 << 16):
        return
    os.kill(warden, signal.SIGKILL)
    deadline = clock() + GRACE
    while (strays := processes.strays(warden)) and clock() < deadline:
        processes.send(strays, signal.SIGKILL)
        time.sleep(0.01)
        for stray in strays:
            with suppress(ChildProcessError):
                os.waitpid(stray.pid, os.WNOHANG)
