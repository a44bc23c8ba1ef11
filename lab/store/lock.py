"""One crank per repository. The kernel holds the locks, so a dead holder leaves none behind.

There are three. `crank.lock` is a record lock, which `status` can test without taking it.
`warden.lock` is an flock that child processes inherit: after a crank is killed, the next one
waits on it until the old warden has ended the old agent. `errand.lock` says that the holder is
only delivering a letter. That is waited out, or a `tell` between two turns could end a night.
"""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import sleep  # noqa: TID251 - waits for a lock; decides nothing

from lab.formats import Exit, LabError
from lab.store.lab import INTERNAL, Lab

FILES = _CRANK, _WARDEN, _ERRAND = "crank.lock", "warden.lock", "errand.lock"
_PATIENCE, _NAP = 10.0, 0.02

# Closing any descriptor of a file drops this process's record lock on it, so one that is held
# here is never opened again.
_held: set[str] = set()
_inherited: set[int] = set()
_errands: set[str] = set()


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
    """Whether another crank holds `repo`. Writes nothing."""
    path = _crank_lock(lab, repo)
    return path not in _held and _is_locked(path) and _after_errand(path, lambda: _is_locked(path))


def _is_locked(path: str) -> bool:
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


def is_ours(lab: Lab, repo: str) -> bool:
    return _crank_lock(lab, repo) in _held


def busy(repo: str) -> LabError:
    return LabError(f"{repo} is busy: another crank holds it. Let that one end.", code=Exit.BUSY)


@contextmanager
def hold(lab: Lab, repo: str, name: str = "") -> Iterator[bool]:
    """Hold `repo`, or raise the busy error. The holder may ask again, and is then told True."""
    path = _crank_lock(lab, repo)
    if path in _held:
        yield True
        return
    folder = lab.make_internal(repo)
    with open(path, "a+b") as crank, open(folder / _WARDEN, "a+b") as warden:
        inherited, take = warden.fileno(), partial(_take, crank.fileno(), path)
        if not (take() or _after_errand(path, take)) or not outwait(
            lambda: flocked(inherited), _PATIENCE
        ):
            raise busy(name or repo)
        _held.add(path)
        _inherited.add(inherited)
        try:
            yield False
        finally:
            _held.discard(path)
            _inherited.discard(inherited)


@contextmanager
def errand(lab: Lab, repo: str) -> Iterator[None]:
    """Around a short `hold`."""
    path = _crank_lock(lab, repo)
    with open(lab.make_internal(repo) / _ERRAND, "a+b") as file:
        if not outwait(lambda: flocked(file.fileno()), _PATIENCE):
            raise busy(repo)
        _errands.add(path)
        try:
            yield
        finally:
            _errands.discard(path)


def _after_errand(path: str, look: Callable[[], bool]) -> bool:
    """`look` at the crank's lock, at a moment when no other process is on an errand."""
    errand = os.path.join(os.path.dirname(path), _ERRAND)
    if path in _errands or not os.access(errand, os.R_OK):
        return look()
    with open(errand, "rb") as file:
        outwait(lambda: flocked(file.fileno(), shared=True), _PATIENCE)
        return look()


def _crank_lock(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/{_CRANK}"


def _take(fd: int, path: str) -> bool:
    try:
        os.lockf(fd, os.F_TLOCK, 0)
        # A refused admission removes its lock file; a lock on the removed one guards nothing.
        return os.path.samestat(os.fstat(fd), os.stat(path))
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False


def flocked(fd: int, shared: bool = False) -> bool:
    """Take the flock on `fd`, if it is free."""
    try:
        fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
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
