"""What a launch is told, and what it writes back: the LAB_* variables, the verdict, LAB_USAGE."""

import json
import os
from collections import ChainMap
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.cost import Price, quantity, usage_of
from lab.core.plan import USAGE, VERDICT
from lab.formats import Exit, LabError, json_lines, limits
from lab.store.files import read_tail


class Verdict(NamedTuple):
    """What a phase says. With `edits: true`, a command may name the `commit` to record.

    A command's `facts` are kept in its record, for later phases.
    """

    verdict: str
    table: str
    anchor: str | None = None
    commit: str | None = None
    facts: dict[str, Any] | None = None


class Assignment(NamedTuple):
    """The LAB_* variables as a value: each field is the variable of its name.

    `dir`, `agent` and `budget_usd` are for a `run:` command alone.
    """

    repo: str
    phase: str
    cycle: int
    artifact: Path
    verdict: Path
    usage: Path
    model: str | None = None
    arm: str | None = None
    dir: Path | None = None
    agent: str | None = None
    budget_usd: float | None = None

    @property
    def folder(self) -> Path:
        return self.artifact.parent

    def variables(self) -> dict[str, str]:
        values = self._asdict() | {"model": self.model or ""}
        if self.budget_usd is not None:
            values["budget_usd"] = f"{self.budget_usd:.9f}".rstrip("0").rstrip(".")
        return {f"LAB_{key.upper()}": str(v) for key, v in values.items() if v is not None}

    def answer(self, said: Verdict) -> None:
        identity = {"phase": self.phase, "repo": self.repo, "cycle": self.cycle}
        self.verdict.write_text(json.dumps(identity | said._asdict()))

    def report(self, **row: object) -> None:
        with self.usage.open("a") as file:
            file.write(json.dumps(row) + "\n")


def assign(repo: str, phase: str, cycle: int, artifact: Path, model: str | None) -> Assignment:
    files = artifact, artifact.with_name(VERDICT), artifact.with_name(USAGE)
    return Assignment(repo, phase, cycle, *files, model)


def read_assignment() -> Assignment:
    """This process's own."""
    readers = str, str, int, Path, Path, Path, str, str, Path, str, float
    values: dict[str, Any] = {}
    for key, read in zip(Assignment._fields, readers, strict=True):
        if text := os.environ.get(f"LAB_{key.upper()}"):
            values[key] = read(text)
        elif key not in Assignment._field_defaults:
            raise outside_a_phase()
    return Assignment(**values)


def outside_a_phase() -> LabError:
    return LabError(
        "this verb is for the crank to start, and needs the variables that it sets. "
        "Use `sense-lab repo` instead.",
        code=Exit.USAGE,
    )


class UsageLog:
    """The lines of LAB_USAGE. A `run:` command may also say there why it is `blocked` and until
    when, whether its agents were `sandboxed`, and in which folder the latest keeps its `logs`."""

    def __init__(self, file: Path, price: Price | None) -> None:
        rows = json_lines(read_tail(file, limits.USAGE_BYTES))
        spends = (row for row in rows if row.keys() & {"cost_usd", "input_tokens", "output_tokens"})
        self.spent = [usage_of(row).priced(price) for row in spends]
        confined = [row["sandboxed"] is True for row in rows if row.get("sandboxed") is not None]
        self.sandboxed = bool(confined) and all(confined)
        resets = (quantity(row.get("retry_at")) for row in rows)
        self.retry_at = max(filter(None, resets), default=None)
        latest = ChainMap(*reversed(rows))
        self.lasting = latest.get("lasting") is True
        self.blocked, self.logs = str(latest.get("blocked", "")), str(latest.get("logs", ""))
