"""The tests that `specify` held out: where they are kept, and whether they have been shown."""

from pathlib import Path
from typing import NamedTuple

from lab.core.plan import HELD_OUT
from lab.fleet.phases.phase import TicketPhase
from lab.formats import LabError
from lab.git.revision import Revision
from lab.store.files import digest


class HeldOut(NamedTuple):
    """`files` are those that are still out of sight. `shown` are those that have failed."""

    files: dict[str, Path]
    shown: list[str]

    def added_to(self, commit: Revision, message: str = "add the held-out tests") -> Revision:
        whole = commit.adding(self.files, message)
        return Revision(whole.git, whole.commit, commit.name) if self.files else commit


def held_out(phase: TicketPhase) -> HeldOut:
    """Those of the last `specify`, which cannot see any earlier ones."""
    author, attempts = phase.member.last("begin", "specify"), phase.history.attempts
    if not (author and author.held_out):
        return HeldOut({}, [])
    if any(later.facts.get("shown") for later in attempts[attempts.index(author) :]):
        return HeldOut({}, list(author.held_out))
    folder = phase.state.tree / author.folder / HELD_OUT
    for name, sha256 in author.held_out.items():
        if digest(folder / name) != sha256:
            resume = phase.invoke("resume", "-from", "specify", "-why", "...")
            raise LabError(f"the held-out {folder / name} is gone or changed. Go back: {resume}")
    return HeldOut({name: folder / name for name in author.held_out}, [])
