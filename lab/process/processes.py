"""Finding and signalling descendants. A process is reached by its id, never by its name."""

import ctypes
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

CAN_ADOPT = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None)


def clock() -> float:
    """Seconds on a clock that nobody can set."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def adopt_orphans(wanted: bool) -> None:
    """Have orphaned descendants become this process's children, where the system can."""
    if CAN_ADOPT:
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(wanted), 0, 0, 0)


def descendants(of: "Process | None" = None, recursive: bool = True) -> "list[Process]":
    import psutil  # slow to import, and most launches leave nothing to look for

    with suppress(psutil.Error):
        return (of or psutil.Process()).children(recursive=recursive)
    return []


def alive(processes: "Iterable[Process]") -> "list[Process]":
    import psutil

    living = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def send(processes: "Iterable[Process]", number: int) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):  # psutil refuses a pid that another process has since taken
            process.send_signal(number)


def strays(warden: int) -> "list[Process]":
    """What this process adopted from `warden`: younger children in other sessions, and theirs."""
    import psutil

    born = psutil.Process(warden).create_time()
    found = []
    for child in descendants(recursive=False):
        with suppress(psutil.Error, OSError):
            if child.create_time() >= born and os.getsid(child.pid) != os.getsid(0):
                found += [child, *descendants(child)]
    return [stray for stray in found if stray.pid != warden]
