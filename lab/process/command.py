"""What the supervisor is asked to run."""

from pathlib import Path
from typing import NamedTuple


class Reach(NamedTuple):
    """What a sandboxed command may touch, beyond reading the machine.

    `needed` is kept readable where it would be hidden only for being temporary or private.
    """

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    needed: tuple[Path, ...] = ()

    def plus(self, other: "Reach") -> "Reach":
        return Reach(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


class Command(NamedTuple):
    """One process to start. Logs are appended to; without `stderr`, both streams go to `stdout`.

    `scratch` is removed if the supervisor dies. With `reach` it runs in the sandbox, and needs a
    `scratch`. `int_first` sends INT before TERM, for a program that reports its totals on INT.
    """

    argv: tuple[str, ...]
    cwd: Path
    env: dict[str, str]
    wall: float
    stdout: Path
    stderr: Path | None = None
    stdin: Path | None = None
    secrets: tuple[str, ...] = ()
    scratch: Path | None = None
    reach: Reach | None = None
    int_first: bool = False
