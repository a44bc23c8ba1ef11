"""One crank per repository. The kernel holds the locks, so a dead holder leaves none behind.

There are two. `crank.lock` is a record lock, which `status` can test without taking it.
`warden.lock` is an flock that child processes inherit: after a crank is killed, the next one
waits on it until the old warden has ended the old agent.
"""

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep  # noqa: TID251 - waits for a lock; decides nothing

from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.store.lab import INTERNAL, Lab

FILES = _CRANK, _WARDEN = "crank.lock", "warden.lock"
_PATIENCE, _NAP = 10.0, 0.02

# Closing any descriptor of a file drops this process's record lock on it, so one that is held
# here is never opened again.
_holders: dict[str, int] = {}
_inherited: set[int] = set()


def inherited_locks() -> tuple[int, ...]:
    return tuple(_inherited)


def stamp() -> None:
    """Note, by the file system's clock, that the agent's time is over."""
    for fd in _inherited:
        with suppress(OSError):
            os.utime(fd)


def stamp_of(lab: Lab, repo: str) -> int:
    try:
        return (lab.internal(repo) / _WARDEN).stat().st_mtime_ns
    except OSError:
        return 0


def is_held(lab: Lab, repo: str) -> bool:
    """Whether another crank holds `repo`. Takes nothing and writes nothing."""
    path = _crank_lock(lab, repo)
    if path in _holders:
        return _holders[path] != threading.get_ident()
    try:
        fd = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        os.lockf(fd, os.F_TEST, 0)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    finally:
        os.close(fd)
    return False


def busy(repo: str) -> LabError:
    return LabError(f"{repo} is busy: another crank holds it. Let that one end.", code=Exit.BUSY)


@contextmanager
def hold(lab: Lab, repo: str) -> Iterator[bool]:
    """Hold `repo`, or raise the busy error. The holder may ask again, and is then told True."""
    path = _crank_lock(lab, repo)
    if _holders.get(path) == threading.get_ident():
        yield True
        return
    if _holders.setdefault(path, threading.get_ident()) != threading.get_ident():
        raise busy(repo)
    try:
        folder = lab.make_internal(repo)
        with _opened(Path(path)) as crank, _opened(folder / _WARDEN) as warden:
            if not _take(crank, path) or not outwait(lambda: flocked(warden), _PATIENCE):
                raise busy(repo)
            _inherited.add(warden)
            try:
                yield False
            finally:
                _inherited.discard(warden)
    finally:
        del _holders[path]


def _crank_lock(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/{_CRANK}"


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield fd
    finally:
        os.close(fd)


def _take(fd: int, path: str) -> bool:
    try:
        os.lockf(fd, os.F_TLOCK, 0)
        # A refused admission removes its lock file; a lock on the removed one guards nothing.
        return os.path.samestat(os.fstat(fd), os.stat(path))
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False


def flocked(fd: int) -> bool:
    """Take the flock on `fd`, if it is free."""
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def outwait(is_free: Callable[[], bool], seconds: float) -> bool:
    """Poll for a lock, since a wait in the kernel would not end on a signal that is deferred."""
    while not is_free():
        if seconds <= 0:
            return False
        sleep(_NAP)
        seconds -= _NAP
    return True
