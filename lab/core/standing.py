"""Where a repository stands, in one word."""

from enum import StrEnum

from lab.core.record import BLOCKED, INTERRUPTED, Attempt
from lab.formats.codes import Exit
from lab.formats.errors import LabError


class Standing(StrEnum):
    """docs/loop.md says what each means."""

    # A position, from the ledger alone.
    READY = "ready"
    WAITING = "waiting"
    FINISHED = "finished"
    PARKED = "parked"
    UNUSABLE = "unusable"
    MISSING = "missing"
    STALLED = "stalled"
    # What one turn can add to that.
    ADVANCED = "advanced"
    BLOCKED = "blocked"
    INTERRUPTED = "interrupted"
    BUSY = "busy"
    ERROR = "error"
    USAGE = "usage"

    @property
    def exit(self) -> int:
        return 0 if self is Standing.ADVANCED else int(Exit[self.upper()])

    @staticmethod
    def of(error: LabError) -> "Standing":
        return Standing[error.code.name]

    def after(self, attempt: Attempt) -> "Standing":
        """Of the turn that has just recorded `attempt`, and so reached this position."""
        if attempt.outcome == INTERRUPTED:
            return Standing.INTERRUPTED
        if attempt.outcome == BLOCKED and self is not Standing.PARKED:
            return Standing.BLOCKED
        return Standing.ADVANCED if self is Standing.READY else self
