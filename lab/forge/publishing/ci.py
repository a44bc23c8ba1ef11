"""Waiting for what CI says of a commit."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lab.forge.api import CiResult, Forge
from lab.formats import Exit, brief, counted, format_duration, listed
from lab.turn.progress import Tell

# No forge says that no check is coming, so silence for this long has to mean it.
SILENCE, LONGEST = 30.0, 2 * 3600.0
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 30.0


class CiVerdict(NamedTuple):
    state: Literal["green", "red", "pending", "none"]
    results: Sequence[CiResult]

    @property
    def exit(self) -> Exit:
        return {"red": Exit.FAILED, "pending": Exit.BLOCKED}.get(self.state, Exit.FINISHED)

    @property
    def told(self) -> str:
        if self.state == "none":
            return f"There is no CI: no check was reported within {format_duration(SILENCE)}."
        names = listed((brief(r.name, 80) for r in self.results if r.state == self.state), 10)
        if self.state == "green":
            return f"CI is green, with {counted(len(self.results), 'check')}: {names}."
        return f"CI is {'red' if self.state == 'red' else 'still running'}: {names}."


def verdict_of(results: Sequence[CiResult]) -> CiVerdict:
    for state in ("red", "pending", "green"):
        if any(result.state == state for result in results):
            return CiVerdict(state, results)
    return CiVerdict("none", results)


def await_ci(forge: Forge, commit: str, tell: Tell) -> CiVerdict:
    """Green counts once two looks agree, since one job may end before the next is reported."""
    waited, before = 0.0, None
    while True:
        now = verdict_of(forge.ci_results(commit))
        is_settled = now.state == "red" or (now.state == "green" and now == before)
        if is_settled or waited >= (SILENCE if now.state == "none" else LONGEST):
            return now
        if now.state != "green" and not (before and now.told == before.told):
            tell("Waiting for CI to report." if now.state == "none" else now.told)
        pause = _FIRST_PAUSE
        if now.state != "green":
            pause = min(pause + waited / 10, _LONGEST_PAUSE)
        time.sleep(pause)
        waited, before = waited + pause, now
