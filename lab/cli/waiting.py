"""`-wait`: sleeping until a blocked launch is worth trying again."""

import sys
import time

from lab.cli.output import note
from lab.formats.duration import format_duration

FIRST, LONGEST, BOUND = 5.0, 15 * 60.0, 8 * 3600.0
MOST_TRIES = 40
_SLACK = 1.0  # so that a clock slightly ahead of the provider's does not try too soon


class Waiter:
    """One run of blocked launches."""

    def __init__(self) -> None:
        self.tries = 0
        self.waited = 0.0

    def pause(self, retry_at: float | None) -> float | None:
        """How long to sleep: until the stated reset, else twice as long as last time."""
        backoff = min(FIRST * 2**self.tries, LONGEST)
        until_reset = (retry_at or 0) - time.time()
        seconds = until_reset + _SLACK if until_reset > 0 else backoff
        if self.waited + seconds > BOUND or self.tries >= MOST_TRIES:
            return None
        self.tries += 1
        self.waited += seconds
        return seconds

    def sleep(self, retry_at: float | None) -> bool:
        """False if it gives up instead."""
        bound = f"{format_duration(BOUND)} or {MOST_TRIES} tries"
        seconds = self.pause(retry_at)
        if seconds is None:
            note(f"Giving up: -wait waits at most {bound} for one phase.")
            return False
        note(f"Waiting {format_duration(round(seconds))} to try again (giving up after {bound}).")
        _count_down(seconds)
        return True


def _count_down(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    on_terminal = sys.stderr.isatty()
    step = 1 if on_terminal else 60
    while (left := deadline - time.monotonic()) > 0:
        line = f"Trying again in {format_duration(max(1, round(left)))}"
        if on_terminal:
            print(f"\r{line:<32}", end="", file=sys.stderr, flush=True)
        elif left < seconds - 1:
            note(line)
        time.sleep(min(step, left))
    if on_terminal:
        print(file=sys.stderr)
