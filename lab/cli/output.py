"""What the verbs print goes through here, so that no agent's text can drive the terminal."""

import errno
import json
import os
import select
import sys
from typing import Any, TextIO

from lab.formats import plain

_closed: list[TextIO] = []


def say(text: str = "") -> None:
    """The result, on stdout."""
    _write(sys.stdout, plain(text))


def note(text: str) -> None:
    """Progress and problems, on stderr."""
    _write(sys.stderr, plain(text))


def emit(*rows: Any) -> None:
    """One line of JSON for each of `rows`."""
    if rows:
        _write(sys.stdout, "\n".join(map(json.dumps, rows)))


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text + "\n")
        stream.flush()
    except OSError as error:
        _closed.append(stream)
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has left (`| head`, a closed terminal) changes no outcome. A full disk does.
        if stream is sys.stdout and error.errno not in (errno.EPIPE, errno.EIO):
            raise


def reader_left() -> bool:
    """Whether stdout has been closed at its other end, for a verb that would print without end."""
    poller = select.poll()
    poller.register(1, 0)
    return sys.stdout in _closed or bool(poller.poll(0))
