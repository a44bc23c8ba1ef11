"""What must hold of any lab after any kills."""

import os
import signal
from collections import Counter
from contextlib import suppress

import psutil

SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def died_of(number, code, err):
    # Before the lab's handlers are in place, Python itself answers an INT, with status 1.
    return code in (-number, 128 + number) or "KeyboardInterrupt" in err


def common_faults(world, repos, log, excused=()):
    """`log` has a line for each launch, written by the agent: its repository and its folder."""
    launches = Counter(log.read_text().splitlines())
    yield from (f"launched twice: {launch}" for launch, count in launches.items() if count > 1)
    recorded = {f"{repo} {record['folder']}" for repo in repos for record in world.records(repo)}
    yield from (f"no record: {launch}" for launch in launches.keys() - recorded)
    if (audit := world.cli("audit")).code:
        yield audit.text
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE and process.cwd().startswith(
                str(world.root)
            ):
                yield f"survivor: {process.pid} {process.cmdline()}"
    left = (name for name in os.listdir(world.tmp) if name not in excused)
    yield from (f"left in the temporary folder: {name}" for name in left)
