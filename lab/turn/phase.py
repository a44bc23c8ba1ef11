"""The command's side of the phase protocol, for the `run:` phases that ship with the lab."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from lab.agents.settings import agent_named
from lab.formats import TRY_LATER
from lab.process import signals
from lab.store.lab import Lab
from lab.store.protocol import Verdict, outside_a_phase, read_assignment
from lab.store.state import read_state
from lab.store.trespass.rules import as_launched
from lab.turn.invocation import invoke


class Blocked(NamedTuple):
    """The work cannot be tried. `reason` is the fact and the remedy, `retry_at` a Unix time.

    Waiting will not mend one that is `lasting`.
    """

    reason: str
    retry_at: float | None = None
    lasting: bool = False


class Phase:
    """This process, as a phase. `state` is the repository as it stood when it was launched."""

    def __init__(self) -> None:
        self.assignment = given = read_assignment()
        if given.dir is None:
            raise outside_a_phase()
        self.repo = given.repo
        self.lab, self.settings = as_launched(Lab(given.dir), given.repo)
        self.name, self.cycle, self.model = given.phase, given.cycle, given.model
        self.artifact, self.folder = given.artifact, given.folder
        self.state = read_state(self.lab, self.repo, self.settings)
        self.history = self.state.history
        self.agent = agent_named(self.settings, given.agent)

    def invoke(self, verb: str, *flags: str) -> str:
        """A command about this repository that works from any folder."""
        return invoke(self.lab, verb, self.repo, *flags)

    def serve(self, work: Callable[[], Verdict | Blocked]) -> int:
        """Do `work`, and return the exit status.

        A signal is deferred, so that the spend can be reported; after one, no verdict is written.
        """
        with signals.deferred():
            said = work()
        signals.check()
        if isinstance(said, Blocked):
            print(said.reason, file=sys.stderr)
            self.assignment.report(
                blocked=said.reason, retry_at=said.retry_at, lasting=said.lasting
            )
            return TRY_LATER
        self.assignment.answer(said)
        return 0
