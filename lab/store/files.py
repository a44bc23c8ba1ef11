"""File operations that neither hang on a pipe nor leave half a file."""

import errno
import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lab.core.redact import Redactor
from lab.formats import LabError, limits

CHUNK = 1 << 20
_SMALL = 4096
_DEEP = 256
_NO_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS, errno.EXDEV, errno.EMLINK)
_KINDS = {stat.S_IFDIR: "a folder", stat.S_IFLNK: "a link", stat.S_IFIFO: "a pipe"}


def shown(path: str | Path) -> str:
    """`path` as a person in the current folder would type it."""
    try:
        return str(path).removeprefix(os.getcwd().rstrip("/") + "/")
    except OSError:
        return str(path)


def fault(path: str | Path) -> str | None:
    """Why `path` is not a regular file with something in it: "absent", "a pipe", "empty"."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):  # a record may name what no file can be called
        return "absent"
    if not stat.S_ISREG(found.st_mode):
        return _KINDS.get(stat.S_IFMT(found.st_mode), "not a regular file")
    if not os.access(path, os.R_OK):
        return "unreadable"
    return None if found.st_size else "empty"


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The whole of a regular file of at most `limit` bytes."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise LabError(
            f"{shown(path)}: {error.strerror}. Check the path and its permissions."
        ) from None
    try:
        try:  # `status` reads thousands of small files, which need no second system call
            start = os.read(fd, _SMALL)
        except OSError:
            start = b""
        if 0 < len(start) < _SMALL and len(start) <= limit:
            return start
        found = os.fstat(fd)
        if not stat.S_ISREG(found.st_mode):
            raise LabError(f"{shown(path)}: this is not a regular file. Put a file there.")
        if found.st_size > limit:
            raise LabError(
                f"{shown(path)}: too large: over the limit of {limit:,} bytes. Shorten it."
            )
        return os.pread(fd, found.st_size, 0)
    finally:
        os.close(fd)


def read_tail(path: Path, size: int) -> bytes:
    """The last `size` bytes of a regular file, or nothing if there is no such file."""
    if fault(path):
        return b""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read(size)


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file that the lab can do without. Empty if there is none to read."""
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(read_tail(path, limits.RECORD_BYTES)), dict):
            return data
    return {}


def names_in(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def digest(path: str | Path) -> str | None:
    """The SHA-256 of a regular file, or None."""
    if fault(path) not in (None, "empty"):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def publish(path: Path, data: bytes, staging: Path) -> None:
    """Create `path` whole or not at all, by way of `staging`. Fails if it exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(staging)
    _create(staging, data)
    try:
        os.link(staging, path)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        _create(path, data)
    finally:
        staging.unlink()
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # not every file system can sync a folder
            os.fsync(folder)
    finally:
        os.close(folder)


def publish_once(path: Path, separator: str, data: bytes, staging: Path) -> Path:
    """Where `data` then is: at `path`, or if another file is there, under a number after it."""
    place, number = path, 1
    while os.path.lexists(place) and read_tail(place, len(data) + 1) != data:
        number += 1
        place = path.with_stem(f"{path.stem}{separator}{number}")
    if not os.path.lexists(place):
        publish(place, data, staging)
    return place


def replace(path: Path, data: bytes) -> None:
    """Put `data` at `path`, so that a reader sees the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = path.with_name(f".{path.name}.{os.getpid()}")
    remove(staging)
    _create(staging, data)
    staging.replace(path)


@contextmanager
def staging_folder(path: Path) -> Iterator[Path]:
    """A place to build what is then renamed into view. Whatever is left there is removed."""
    remove(path)
    path.mkdir(parents=True)
    try:
        yield path
    finally:
        remove(path)


def _create(path: Path, data: bytes) -> None:
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        with open(fd, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(fd)
    except OSError as error:
        path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def unlock(folder: str | Path) -> None:
    """Give a folder back the permissions that an agent took from it."""
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        with suppress(OSError):
            os.chmod(folder, os.stat(folder).st_mode | stat.S_IRWXU)


def open_up(root: Path) -> list[Path]:
    """Make all under `root` usable by its owner, and list its regular files."""
    files, pending = [], [] if root.is_symlink() else [str(root)]
    while pending:
        unlock(folder := pending.pop())
        with suppress(OSError), os.scandir(folder) as listing:
            for item in listing:
                if item.is_dir(follow_symlinks=False):
                    pending.append(item.path)
                elif item.is_file(follow_symlinks=False):
                    if not os.access(item, os.R_OK):
                        os.chmod(item, item.stat().st_mode | stat.S_IRUSR)
                    files.append(Path(item))
    return files


def remove(path: str | Path) -> None:
    """Remove whatever is at `path`, however deep or read-only. A link is never followed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            _remove_folder(str(path))
        else:
            os.unlink(path)


def _remove_folder(root: str) -> None:
    # shutil.rmtree recurses, and stops at a read-only folder.
    pending, emptied = [root], []
    while pending:
        unlock(folder := pending.pop())
        emptied.append(folder)
        for item in list(os.scandir(folder)):
            if not item.is_dir(follow_symlinks=False):
                os.unlink(item)
            elif len(folder) < len(root) + _DEEP:
                pending.append(item.path)
            else:  # moved up, before its path grows too long to name
                unlock(item.path)
                pending.append(f"{root}/{os.urandom(8).hex()}")
                os.rename(item, pending[-1])
    for folder in reversed(emptied):
        os.rmdir(folder)


def scrub(folder: Path, secrets: Iterable[str]) -> None:
    """Mask `secrets` in every regular file under `folder`."""
    secrets = tuple(secrets)
    for path in open_up(folder) if secrets else ():
        if not fault(path):
            scrub_file(path, secrets)


def scrub_file(path: Path, secrets: Sequence[str]) -> None:
    probe = Redactor(secrets)
    with path.open("rb") as file:
        while not probe.found and (chunk := file.read(CHUNK)):
            probe.feed(chunk)
        if not probe.found:
            return
        file.seek(0)
        path.unlink()  # a new file, because the old one may be a hard link to one of the user's
        redactor = Redactor(secrets)
        with path.open("xb") as clean:
            while chunk := file.read(CHUNK):
                clean.write(redactor.feed(chunk))
            clean.write(redactor.finish())
        path.chmod(stat.S_IMODE(os.fstat(file.fileno()).st_mode))


def move(source: Path, target: Path) -> None:
    import shutil

    target.parent.mkdir(parents=True, exist_ok=True)
    remove(target)
    shutil.move(source, target)


def copy(source: Path, target: Path) -> None:
    import shutil

    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
