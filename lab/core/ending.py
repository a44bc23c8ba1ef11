"""How a process ended, and what came of a launch."""

import signal
from typing import Literal, NamedTuple

from lab.core.cost import FREE, Usage
from lab.formats import format_duration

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


class Run(NamedTuple):
    """What came of one launch, of an agent or of a command.

    `blocked` is why the work could not be tried, with the remedy, and `retry_at` a Unix time.
    A `lasting` block is one that waiting will not mend. `failed` is an agent's own word that it
    broke off, whatever its exit status. `answer` is its final message, or None for an agent that
    prints plain text. `starved` says that a disk was full when it ended, `leaked` names the files
    to which it added a credential, and `denied` those that its own CLI would not let it write.
    """

    ending: Ending
    usage: Usage = Usage()
    model: str | None = None
    blocked: str | None = None
    retry_at: float | None = None
    failed: str | None = None
    answer: str | None = None
    sandboxed: bool = False
    secrets: tuple[str, ...] = ()
    mcp_failed: tuple[str, ...] = ()
    starved: str | None = None
    leaked: tuple[str, ...] = ()
    lasting: bool = False
    denied: tuple[str, ...] = ()


def never_started(why: str, lasting: bool = False) -> Run:
    return Run(Ending("unstartable"), FREE, blocked=why, lasting=lasting)
