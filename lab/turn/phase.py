"""The command's side of the phase protocol, for the `run:` phases that ship with the lab."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

from lab.core.cost import Usage
from lab.core.history import History
from lab.core.position import Position
from lab.formats.codes import TRY_LATER, Exit
from lab.formats.errors import LabError
from lab.process import signals
from lab.store.admission import Admission
from lab.store.lab import Lab
from lab.store.settings import Settings, load_settings
from lab.store.state import State, read_state
from lab.turn.invocation import invoke


class Verdict(NamedTuple):
    """`extra` holds further keys for the document. With `edits: true`, `commit` there names a
    commit in the lab's clone to record instead of the checkout's changes."""

    verdict: str
    table: str
    anchor: str | None = None
    extra: Mapping[str, Any] = {}


class Blocked(NamedTuple):
    """`reason` is the fact and the remedy, on one line. `retry_at` is a Unix time."""

    reason: str
    retry_at: float | None = None


@frozen
class Phase:
    """`state` is the repository as it stood when this attempt was launched."""

    state: State
    name: str
    cycle: int
    artifact: Path
    checkout: Path
    agent: str
    model: str | None
    budget_usd: float | None

    @property
    def lab(self) -> Lab:
        return self.state.lab

    @property
    def repo(self) -> str:
        return self.state.repo

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def admission(self) -> Admission:
        return self.state.admission

    @property
    def history(self) -> History:
        return self.state.history

    @property
    def position(self) -> Position:
        return self.state.position

    @property
    def folder(self) -> Path:
        return self.artifact.parent

    def read(self, artifact: str) -> Path | None:
        return self.state.find(artifact)

    def spend(self, usage: Usage, **extra: Any) -> None:
        _report({**usage.as_data(), **extra})

    def invoke(self, *words: str) -> str:
        """A command about this repository that works from any folder."""
        verb, *rest = words
        ordered = (verb, self.repo, *rest) if verb == "resume" else (*words, self.repo)
        return invoke(self.lab, *ordered)


def serve(function: Callable[[Phase], Verdict | Blocked]) -> int:
    """Run `function` as the phase that the LAB_* variables describe. Returns the exit status.

    A signal is deferred, so that the phase can report its spend; after one, no verdict is written.
    """
    phase = _this_phase()
    with signals.deferred():
        result = function(phase)
    signals.check()
    if isinstance(result, Blocked):
        if result.retry_at:
            _report({"retry_at": result.retry_at})
        # The lab takes a blocked phase's reason from the last lines of its stderr.
        print("\n\n\n" + " ".join(result.reason.split()), file=sys.stderr)
        return TRY_LATER
    identity = {"phase": phase.name, "repo": phase.repo, "cycle": phase.cycle}
    said = {"verdict": result.verdict, "table": result.table, "anchor": result.anchor}
    Path(os.environ["LAB_VERDICT"]).write_text(json.dumps({**identity, **said, **result.extra}))
    return 0


def _this_phase() -> Phase:
    env = os.environ
    if any(f"LAB_{key}" not in env for key in ("DIR", "REPO", "PHASE", "CYCLE", "ARTIFACT")):
        raise LabError(
            "this verb is for a plan's `run:` line, and needs the variables that the crank sets. "
            "Use `sense-lab repo` instead.",
            code=Exit.USAGE,
        )
    lab = Lab(Path(env["LAB_DIR"]))
    return Phase(
        state=read_state(lab, env["LAB_REPO"], load_settings(lab)),
        name=env["LAB_PHASE"],
        cycle=int(env["LAB_CYCLE"]),
        artifact=Path(env["LAB_ARTIFACT"]),
        checkout=Path.cwd(),
        agent=env.get("LAB_AGENT", ""),
        model=env.get("LAB_MODEL") or None,
        budget_usd=float(env["LAB_BUDGET_USD"]) if env.get("LAB_BUDGET_USD") else None,
    )


def _report(row: Mapping[str, Any]) -> None:
    with open(os.environ["LAB_USAGE"], "a") as file:
        file.write(json.dumps(row) + "\n")
