"""Showing that `setup` runs, which can take longer than an agent does."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lab.agents.monitor import Progress
from lab.formats import brief, format_duration
from lab.store.files import read_tail

Tell = Callable[[str], None]
# A phase is a process of its own, so it tells its launcher through the file that this names.
NOTE = "LAB_SETUP_NOTE"
_FIRST_LINE, _LONGEST_SILENCE = 10.0, 300.0


def note_setup(title: str) -> None:
    """An empty `title` says that it has ended."""
    with suppress(OSError, KeyError):
        Path(os.environ[NOTE]).write_bytes(title.encode(errors="replace"))


def noted_setup(note: Path) -> str:
    return read_tail(note, 4096).decode(errors="replace")


def setting_up(progress: Progress) -> str:
    text = f"running {brief(progress.setup, 80)}"
    if progress.seconds < 1:
        return text
    return f"{text}, {format_duration(int(progress.seconds))} into the phase"


class Pacer:
    """When a line is due: as the first `setup` starts, after ten seconds, and ever more rarely."""

    def __init__(self) -> None:
        self.due, self.has_begun = _FIRST_LINE, False

    def is_due(self, progress: Progress) -> bool:
        if progress.setup and not self.has_begun:
            self.has_begun = True
            return True
        if progress.seconds < self.due:
            return False
        self.due = progress.seconds + min(2 * progress.seconds, _LONGEST_SILENCE)
        return True


class SetupLines:
    """The watch of a turn among many. It leaves out what agents do."""

    def __init__(self, title: str, tell: Tell) -> None:
        self.title, self.tell, self.pacer = title, tell, Pacer()

    def __call__(self, progress: Progress) -> None:
        if progress.setup and self.pacer.is_due(progress):
            self.tell(f"{self.title}: {setting_up(progress)}")
