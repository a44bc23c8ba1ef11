"""Running `notify`. It is the user's own command, so it gets their whole environment."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

from lab.formats import brief, format_duration
from lab.process import signals
from lab.process.environment import resolve_argv
from lab.store.lab import Lab
from lab.store.lock import outwait
from lab.store.settings import Settings

WALL = 30.0


def notify(lab: Lab, settings: Settings, line: str) -> str | None:
    """Returns what went wrong."""
    # Files and not pipes, so that it need not read, and what it leaves running holds nothing up.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said, signals.deferred():
        given.write(f"{line}\n".encode())
        given.seek(0)
        argv = resolve_argv(settings.notify, lab.root)
        child = subprocess.Popen(
            argv, cwd=lab.root, stdin=given, stdout=said, stderr=said, start_new_session=True
        )
        outwait(lambda: child.poll() is not None or bool(signals.received()), WALL)
        if child.poll() is None:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            return f"was ended, as it may take {format_duration(WALL)} at most"
        said.seek(0)
        words = brief(said.read(4096).decode(errors="replace"), 300)
    return (
        f"exited with status {child.returncode}{f': {words}' if words else ''}"
        if child.returncode
        else None
    )
