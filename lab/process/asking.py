"""Asking a program of the user's for a secret, which must not pass through a file."""

import os
import subprocess

_WALL = 30


def printed_by(*argv: str) -> str:
    """Empty if it is absent, fails or hangs."""
    try:
        done = subprocess.run(argv, input=b"", capture_output=True, timeout=_WALL, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout).strip()
