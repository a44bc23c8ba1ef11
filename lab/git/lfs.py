"""The lab's own git filter for LFS: pointers to content and back, from folders on this machine.

git-lfs would read the tree's .lfsconfig, and download what it lacks. git runs this file as a
program, with no site-packages, and only once a path has `filter=lfs`. The protocol is under
"Long Running Filter Process" in gitattributes(5).
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO

POINTER_BYTES = 1024
_VERSION = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(
    rb"version https://\S+\s+((?:ext-.*\n)*)oid sha256:([0-9a-f]{64})\s+size \d+\s*"
)
_PACKET_BYTES = 65516
_FLUSH = b"0000"


def pointer(oid: str, size: int) -> bytes:
    return _VERSION + f"oid sha256:{oid}\nsize {size}\n".encode()


def is_pointer(data: bytes) -> bool:
    return len(data) < POINTER_BYTES and bool(_POINTER.fullmatch(data))


def content_of(git_dir: Path, data: bytes) -> Path | None:
    """The file that the pointer `data` stands for, if this repository or a lender has it."""
    found = _POINTER.fullmatch(data)
    if not found or found[1]:  # the object is then in the form that some extension gave it
        return None
    places = (_place(each, found[2].decode()) for each in _with_lenders(git_dir))
    return next(filter(os.path.isfile, places), None)


def _place(git_dir: Path, oid: str) -> Path:
    return git_dir / "lfs" / "objects" / oid[:2] / oid[2:4] / oid


def _with_lenders(git_dir: Path, depth: int = 6) -> Iterator[Path]:
    yield git_dir
    alternates = git_dir / "objects/info/alternates"
    if depth and os.path.isfile(alternates):
        for line in alternates.read_bytes().splitlines():
            objects = (git_dir / "objects" / os.fsdecode(line)).resolve()
            yield from _with_lenders(objects.parent, depth - 1)


def _convert(git_dir: Path, is_smudge: bool, given: IO[bytes]) -> IO[bytes]:
    size = given.tell()
    given.seek(0)
    start = given.read(POINTER_BYTES)
    given.seek(0)
    if is_pointer(start):
        content = content_of(git_dir, start) if is_smudge else None
        return content.open("rb") if content else given
    if is_smudge or not size:
        return given
    oid = hashlib.file_digest(given, "sha256").hexdigest()  # type: ignore[call-overload]
    if not content_of(git_dir, pointer(oid, size)):
        _keep(given, _place(git_dir, oid))
    return BytesIO(pointer(oid, size))


def _keep(content: IO[bytes], place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    staging = place.with_name(f".{os.urandom(8).hex()}")
    content.seek(0)
    try:
        with staging.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        staging.replace(place)
    finally:
        staging.unlink(missing_ok=True)


def _received() -> Iterator[bytes]:
    """The packets up to the next flush."""
    while size := int(sys.stdin.buffer.read(4) or _FLUSH, 16):
        yield sys.stdin.buffer.read(size - 4)


def _send(packets: Iterator[bytes] | list[bytes]) -> None:
    for packet in packets:
        sys.stdout.buffer.write(b"%04x%b" % (len(packet) + 4, packet))
    sys.stdout.buffer.write(_FLUSH)
    sys.stdout.buffer.flush()


def _serve(git_dir: Path) -> None:
    list(_received())
    _send([b"git-filter-server\n", b"version=2\n"])
    list(_received())
    _send([b"capability=clean\n", b"capability=smudge\n"])
    while request := list(_received()):
        with tempfile.SpooledTemporaryFile(1 << 24) as given:
            for packet in _received():
                given.write(packet)
            with _convert(git_dir, b"command=smudge\n" in request, given) as answer:
                _send([b"status=success\n"])
                _send(iter(partial(answer.read, _PACKET_BYTES), b""))
                _send([])


if __name__ == "__main__":
    try:
        _serve(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"an LFS file cannot be read or stored: {error}")
