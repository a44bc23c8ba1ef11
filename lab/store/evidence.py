"""Reading what a launch left in its folder, whatever an agent has put there."""

import os
from pathlib import Path

from lab.core.guard import Left
from lab.core.plan import STDERR, STDOUT, VERDICT
from lab.formats import limits
from lab.store.files import fault, read_tail

_WORDS = 600
_NEXT_TO_NOTHING = 64 * 1024


def left_in(folder: Path, artifact: str) -> Left:
    # One byte more than the limit is enough to be refused for it.
    verdict = read_tail(folder / VERDICT, limits.VERDICT_BYTES + 1)
    words = last_words(folder / STDERR) or _unless_events(last_words(folder / STDOUT))
    faults = fault(folder / VERDICT), fault(folder / artifact)
    return Left(verdict, *faults, words, is_full(folder))


def last_words(log: Path) -> str:
    """The last lines of a log, as one line."""
    lines = read_tail(log, 8 * _WORDS).decode(errors="replace").strip().splitlines()
    said = " ".join(" ".join(lines[-3:]).split())
    return said if len(said) <= _WORDS else "..." + said[-_WORDS:]


def with_last_words(fact: str, log: Path) -> str:
    said = last_words(log)
    return f'{fact} ("{said}")' if said else fact


def _unless_events(words: str) -> str:
    """A CLI's stream of JSON events is no reason to give a person; `logs` renders it."""
    return "" if words.endswith("}") and '"type"' in words else words


def is_full(folder: Path, least: int = 0) -> bool:
    """Whether its disk lacks room for `least` bytes, in files of an ordinary size."""
    space, least = os.statvfs(folder), max(least, _NEXT_TO_NOTHING)
    lacks_bytes = space.f_blocks > 0 and space.f_bavail * space.f_frsize < least
    return lacks_bytes or (space.f_files > 0 and space.f_favail < least // _NEXT_TO_NOTHING)
