"""Exit codes, each with one meaning in every verb, and the error that carries one."""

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


class LabError(Exception):
    """Problems that a person can mend, each the fact and then the remedy. Outcomes are returned."""

    def __init__(self, *problems: str, code: Exit = Exit.ERROR) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
        self.code = code
