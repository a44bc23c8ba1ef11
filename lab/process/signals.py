"""INT, TERM and HUP: stop at once, or, inside `deferred`, as soon as it is safe."""

import select
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_received: int | None = None
_deferring = 0
_was_dropped = False


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.code = 128 + number


def install() -> None:
    for number in STOPS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, _note)
    sys.unraisablehook = _note_dropped


def _note(number: int, _frame: object) -> None:
    global _received, _was_dropped
    if _received is None or _was_dropped:  # a second signal must not cut the clean-up short
        _received, _was_dropped = number, False
        if not _deferring:
            raise Interrupted(number)


def _note_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finaliser raises. The next `check`, or the next signal, raises it."""
    global _was_dropped
    if isinstance(dropped.exc_value, Interrupted):
        _was_dropped = True
    else:
        sys.__unraisablehook__(dropped)


def received() -> int | None:
    return _received


def check() -> None:
    """Raise the signal that was deferred, if there is one."""
    global _was_dropped
    if _received is not None:
        _was_dropped = False
        raise Interrupted(_received)


@contextmanager
def deferred() -> Iterator[None]:
    """Only note a signal. `supervise` sees the note and ends its process; `check` raises it."""
    global _deferring
    _deferring += 1
    try:
        yield
    finally:
        _deferring -= 1


def check_unless_deferred() -> None:
    if not _deferring:
        check()


def ignore() -> None:
    """For the last moments of a process, whose work is done."""
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)


def is_readable(fd: int, seconds: float = 0) -> bool:
    """Also true once the other end is closed, which is how one process tells another to stop."""
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return bool(poller.poll(seconds * 1000))
