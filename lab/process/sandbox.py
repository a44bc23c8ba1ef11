"""Running a command inside bubblewrap."""

import ctypes
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from lab.core.ending import Ending
from lab.formats import brief
from lab.process.command import Command, Reach
from lab.process.mounts import Mode, mounts
from lab.store.files import read_tail

_BASE = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"),
)
# bubblewrap passes no signal on, and kills everything if it gets one. So it ignores INT and TERM,
# which the warden sends to each descendant anyway.
_OUTSIDE = ("/bin/sh", "-c", 'trap "" INT TERM; exec "$@"', "sandbox")
# It also reports signal 9 as exit 137, and its own failure as exit 1. This notes what happened.
_INSIDE = """
import os, sys, _signal as s
note, argv = open(sys.argv[1], "w", 1), sys.argv[2:]
try:
    pid = os.posix_spawnp(
        argv[0], argv, os.environ, setsigdef=(s.SIGINT, s.SIGTERM, s.SIGPIPE, s.SIGXFSZ))
except OSError as error:
    note.write(f"{argv[0]}: {error.strerror}\\n")
    sys.exit(127)
note.write("started\\n")
status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
note.write(f"{status}\\n")
sys.exit(status if status >= 0 else 128 - status)
"""
_NEW_USER_AND_MOUNTS = 0x10020000


@cache
def unavailable() -> str | None:
    """Why there can be no sandbox here. A container often has bubblewrap and forbids its use."""
    if not (program := shutil.which("bwrap")):
        return "bubblewrap (bwrap) is not on PATH"
    try:
        tried = subprocess.run(
            [program, *_BASE, "/bin/sh", "-c", ":"],
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap could not be run ({brief(str(error))})"
    said = brief(tried.stderr.decode(errors="replace")) or f"exit {tried.returncode}"
    return f"bubblewrap does not work here ({said})" if tried.returncode else None


def can_isolate() -> bool:
    """Whether Linux would let another program make a sandbox as bubblewrap does."""
    if shutil.which("bwrap"):
        return not unavailable()
    if not (child := os.fork()):
        os._exit(ctypes.CDLL(None).unshare(_NEW_USER_AND_MOUNTS) != 0)
    return os.waitpid(child, 0)[1] == 0


def confined(command: Command, reach: Reach, note: Path) -> Command:
    """`command` inside bubblewrap. It writes its true ending to `note`, which it must reach."""
    plan = mounts(command, reach)
    argv = [*_OUTSIDE, os.path.abspath(shutil.which("bwrap") or "bwrap"), *_BASE]
    for path, mode in plan:
        argv += _mount(path, mode)
    for path, mode in plan:
        if mode == "hide" and path.is_dir():
            argv += ["--remount-ro", str(path)]
    argv += ["--chdir", os.path.realpath(command.cwd), "--"]
    argv += [sys.executable, "-I", "-S", "-c", _INSIDE, str(note), *command.argv]
    return command._replace(argv=tuple(argv))


def true_ending(command: Command, ending: Ending, note: Path) -> Ending:
    """How the command itself ended, given how bubblewrap did."""
    if ending.how != "exited":
        return ending
    noted = read_tail(note, 4096).decode(errors="replace").splitlines()
    if noted[:1] != ["started"] and ending.status:
        said = noted or [read_tail(command.stderr or command.stdout, 1000).decode(errors="replace")]
        return Ending("unstartable", detail=f"in the sandbox, {brief(said[0])}")
    number = (ending.status or 0) - 128
    if number > 0 and noted[-1] != str(ending.status):
        return ending._replace(how="signalled", status=-number)
    return ending


def _mount(path: Path, mode: Mode) -> tuple[str, ...]:
    place = str(path)
    if mode in ("hide", "blank"):
        return ("--tmpfs", place) if path.is_dir() else ("--dev-bind", os.devnull, place)
    if path.is_symlink():
        return "--symlink", os.readlink(path), place
    return "--bind" if mode == "write" else "--ro-bind-try", place, place
