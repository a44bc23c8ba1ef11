"""How a supervised process ended."""

import signal
from typing import Literal, NamedTuple

from lab.formats.duration import format_duration

How = Literal["exited", "signalled", "stalled", "unstartable", "interrupted", "dismissed"]


class Ending(NamedTuple):
    """How one process ended. `dismissed` means that its supervisor had what it needed.

    `status` is the exit status, or minus the signal. `detail` says why it could not be started,
    or why its log could not be written.
    """

    how: How
    status: int | None = None
    seconds: float = 0.0
    detail: str = ""

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.status == 0

    def told(self, wall: float) -> str:
        """In words that complete "it ..."."""
        if self.how == "exited":
            return f"exited with status {self.status}"
        if self.how == "stalled":
            return f"ran past its {format_duration(wall)} wall"
        if self.how == "unstartable":
            return f"could not be started: {self.detail}"
        if self.how == "signalled":
            number = abs(self.status or signal.SIGTERM)
            name = signal.strsignal(number) if number < signal.NSIG else "unknown"
            return f"died by signal {number} ({name})"
        return f"was {self.how}"
