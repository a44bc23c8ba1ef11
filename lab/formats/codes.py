"""Exit codes. Each has one meaning, in every verb."""

from enum import IntEnum


class Exit(IntEnum):
    ERROR = 1
    USAGE = 2
    FINISHED = 3
    PARKED = 4
    WAITING = 5
    UNUSABLE = 6
    MISSING = 7
    STALLED = 8
    READY = 9
    BUSY = 10
    BLOCKED = 11
    FAILED = 12
    DRIFT = 13
    REJECTED = 14
    SUSPECT = 15
    INTERRUPTED = 130


# EX_TEMPFAIL: how an agent or a command says that the work could not be tried.
TRY_LATER = 75
