"""The tests that `specify` held out: where they are kept, and whether they have been shown."""

from pathlib import Path
from typing import NamedTuple

from lab.core.plan import HELD_OUT
from lab.fleet.phases.phase import TicketPhase
from lab.formats import LabError
from lab.git.revision import Revision, stored_file
from lab.store.files import digest


class HeldOut(NamedTuple):
    """`files` are those that are still out of sight. `shown` are those that have failed."""

    files: dict[str, Path]
    shown: list[str]

    def added_to(self, commit: Revision, message: str = "add the held-out tests") -> Revision:
        blobs = {name: stored_file(commit.git, path) for name, path in self.files.items()}
        return commit.replaced(blobs, message)


def held_out(phase: TicketPhase) -> HeldOut:
    """Tests that `freeze` sends back are written again, and may leave the held-out ones be."""
    files: dict[str, tuple[Path, str]] = {}
    shown: list[str] = []
    for attempt in phase.history.attempts:
        if attempt.phase == "begin" or attempt.verdict == "RESPECIFY":
            files, shown = {}, []
        for name, sha256 in attempt.held_out.items():
            files[name] = phase.state.tree / attempt.folder / HELD_OUT / name, sha256
        for name in (*attempt.facts.get("shown", ()), *attempt.facts.get("returned", ())):
            files.pop(name, None)
        shown += attempt.facts.get("shown", ())
    for path, sha256 in files.values():
        if digest(path) != sha256:
            resume = phase.invoke("resume", "-from", "begin", "-why", "...")
            raise LabError(f"the held-out test at {path} is gone or changed. Go back: {resume}")
    return HeldOut({name: path for name, (path, _) in files.items()}, shown)
