"""A process's output on disk: redacted, and capped to its start and its end."""

import os
from collections.abc import Iterable
from pathlib import Path

from lab.core.redact import Redactor
from lab.formats import limits


class LogFile:
    def __init__(self, path: Path, secrets: Iterable[str]) -> None:
        self.path = path
        self.fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
        self.redactor = Redactor(secrets)
        self.room = limits.LOG_HEAD_BYTES
        self.tail = bytearray()
        self.dropped = 0
        self.error = ""

    def write(self, chunk: bytes) -> None:
        self._keep(self.redactor.feed(chunk))

    def close(self) -> None:
        self._keep(self.redactor.finish())
        if self.dropped:
            self._put(f"\n[sense-lab: output truncated, {self.dropped:,} bytes cut]\n".encode())
        self._put(bytes(self.tail))
        os.close(self.fd)

    def _keep(self, data: bytes) -> None:
        head = data[: self.room]
        self.room -= len(head)
        self._put(head)
        self.tail += data[len(head) :]
        if (excess := len(self.tail) - limits.LOG_TAIL_BYTES) > 0:
            del self.tail[:excess]
            self.dropped += excess

    def _put(self, data: bytes) -> None:
        # On a full disk the pipe is still drained, or the process would hang on it.
        try:
            while data and not self.error:
                data = data[os.write(self.fd, data) :]
        except OSError as error:
            self.error = f"{self.path.name} could not be written: {error.strerror}"
