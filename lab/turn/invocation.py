"""Commands that work as printed, from the folder the user is in."""

import math
import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from shlex import quote

from lab.core.history import History
from lab.core.record import CONSENT, LIMITS
from lab.formats import format_duration
from lab.store.files import shown
from lab.store.lab import Lab


def invoke(lab: Lab, *words: str) -> str:
    """`sense-lab` and `words`, quoted for a shell, with -lab where it is needed."""
    name, lab_flag = _surroundings(str(lab.root))
    typed = " ".join('"..."' if word == "..." else quote(word) for word in words)
    return f"{name} {typed}{lab_flag}"


def invoke_fleet(lab: Lab, name: str, tickets: Iterable[History], *flags: str) -> str:
    """The command that runs a fleet. It repeats `-for`, which is forgotten once the time is up."""
    decisions = sorted((d for each in tickets for d in each.decisions), key=lambda d: d.time or "")
    folder = next(filter(None, (d.data.get("folder") for d in reversed(decisions))), name)
    seconds = next((d.for_seconds for d in reversed(decisions) if d.kind == LIMITS), None)
    named = () if os.path.basename(folder).removesuffix(".md") == name else ("-id", name)
    shown_folder = shown(lab.root / folder)
    return invoke(lab, "fleet", shown_folder, *named, *limit_flags(None, seconds), *flags)


def invoke_study(lab: Lab, name: str, run: History, *flags: str) -> str:
    """The command that runs a study, by the ledger of one of its runs."""
    consent = run.decided(CONSENT)
    file = lab.root / str(consent.data.get("file") if consent else f"{name}.yaml")
    named = () if file.stem == name else ("-id", name)
    timed = limit_flags(None, run.stop.for_seconds if run.stop else None)
    return invoke(lab, "study", as_argument(file), *named, *timed, *flags)


def limit_flags(budget: float | None, seconds: float | None) -> list[str]:
    amount = None if budget is None else "none" if budget == math.inf else f"{budget:.12g}"
    return as_flags(budget=amount, **{"for": seconds and format_duration(seconds)})


def as_flags(**values: object) -> list[str]:
    """The words that give those of these flags that have a value."""
    words = []
    for name, value in values.items():
        if value:
            words += [f"-{name}"] if value is True else [f"-{name}", str(value)]
    return words


@cache
def _surroundings(root: str) -> tuple[str, str]:
    here = os.path.realpath(".") == root
    elsewhere = os.path.realpath(os.environ.get("SENSE_LAB_DIR") or ".") != root
    return program(), f" -lab {quote(as_argument(root))}" if elsewhere or not here else ""


def as_argument(path: str | Path) -> str:
    """So that it is taken for neither a flag nor a home."""
    name = shown(path)
    return f"./{name}" if name[0] in "-~" else name


def program() -> str:
    if any(os.access(os.path.join(folder, "sense-lab"), os.X_OK) for folder in os.get_exec_path()):
        return "sense-lab"
    script = os.path.join(os.path.dirname(sys.executable), "sense-lab")
    if not os.access(script, os.X_OK):
        return f"{quote(sys.executable)} -P -m lab"
    return quote(shown(script) if "/" in shown(script) else script)
