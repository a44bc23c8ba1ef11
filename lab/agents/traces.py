"""Clearing away what an agent left that must not be kept."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from lab.agents.kind import Call
from lab.formats.limits import MIB
from lab.store.files import scrub, scrub_file

# In source code, a shorter value may well be there for another reason.
_UNMISTAKABLE = 16


def clear_traces(call: Call, secrets: tuple[str, ...], since: float) -> None:
    """Mask `secrets` in its folder, and in the checkout's files that changed after `since`."""
    scrub(call.assignment.folder, secrets)
    long = [secret for secret in secrets if len(secret) >= _UNMISTAKABLE]
    walked = os.walk(call.checkout) if long and not call.checkout.is_symlink() else ()
    for path in (Path(parent, name) for parent, _, names in walked for name in names):
        with suppress(OSError):
            found = path.lstat()
            if stat.S_ISREG(found.st_mode) and found.st_ctime >= since and found.st_size < 64 * MIB:
                scrub_file(path, long)
    for name in call.agent.kind.litter:
        with suppress(OSError):
            (call.assignment.folder / name).rmdir()
