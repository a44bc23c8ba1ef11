"""INT, TERM and HUP: stop at once, or, inside `deferred`, as soon as it is safe."""

import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_received: int | None = None
_deferring = 0
_was_dropped = False
_orders: list[Callable[[], bool]] = []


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
    if _received is None and any(is_given() for is_given in _orders):
        return signal.SIGTERM
    return _received


def check() -> None:
    """Raise the signal that was deferred, if there is one."""
    global _was_dropped
    if number := received():
        _was_dropped = False
        raise Interrupted(number)


@contextmanager
def heeding(is_ordered: Callable[[], bool]) -> Iterator[None]:
    """Within it, an order to stop counts as a deferred TERM. The process itself goes on."""
    _orders.append(is_ordered)
    try:
        yield
    finally:
        _orders.pop()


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
