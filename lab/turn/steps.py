"""Saying what a launch waits for when no agent runs: `setup`, or a gate."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lab.agents.monitor import Progress
from lab.formats import brief, format_duration
from lab.store.files import read_tail

Tell = Callable[[str], None]
# A phase is a process of its own, so it lists its steps in its TMPDIR for its launcher to read.
_FILE = "steps"
_FIRST_LINE, _LONGEST_SILENCE = 10.0, 300.0


def note_step(step: str) -> None:
    with suppress(OSError, KeyError), open(Path(os.environ["TMPDIR"], _FILE), "ab") as file:
        file.write(brief(step).encode(errors="replace") + b"\n")


def noted_steps(scratch: Path) -> list[str]:
    return read_tail(scratch / "tmp" / _FILE, 1 << 20).decode(errors="replace").splitlines()


class Pacer:
    """When a line is due: as the first `setup` starts, after ten seconds, and ever more rarely."""

    def __init__(self) -> None:
        self.due, self.has_begun = _FIRST_LINE, False

    def is_due(self, progress: Progress) -> bool:
        if progress.step.startswith("setup") and not self.has_begun:
            self.has_begun = True
            return True
        if progress.seconds < self.due:
            return False
        self.due = progress.seconds + min(2 * progress.seconds, _LONGEST_SILENCE)
        return True


class StepLines:
    """The watch of a turn among many. It leaves out what agents do."""

    def __init__(self, title: str, tell: Tell) -> None:
        self.title, self.tell, self.pacer = title, tell, Pacer()

    def __call__(self, progress: Progress) -> None:
        if progress.step and self.pacer.is_due(progress):
            so_far = f", after {format_duration(int(progress.seconds))}" * (progress.seconds >= 1)
            self.tell(f"{self.title}: running {progress.step}{so_far}")
