"""The spawner that the crank is handed. `-show` loads this, so launching is imported late."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from lab.crank import Result
from lab.formats.errors import LabError
from lab.store.inflight import InFlight
from lab.store.job import Job
from lab.store.state import State

if TYPE_CHECKING:
    from lab.agents.call import Watch

View = Callable[[Job], AbstractContextManager["Watch | None"]]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Processes:
    """Runs jobs for real. `view` is entered for the length of each."""

    def __init__(self, view: View = lambda _job: nullcontext()) -> None:
        self.view = view

    def now(self) -> str:
        return now()

    def scratch(self) -> str:
        from lab.process.environment import new_scratch

        return str(new_scratch())

    def check(self, job: Job) -> None:
        state = job.state
        if not state.admission.source:
            raise LabError(
                f"{state.repo} was kept by hand, so the lab has no clone to launch "
                f"{job.plan.phase} in. Give it a source: sense-lab repo PATH -id {state.repo}"
            )
        if job.plan.uses_agent and job.budget_left is not None:
            from lab.agents.readiness import require_prices

            require_prices(state.settings, job.agent, job.model)

    def launch(self, job: Job, scratch: str) -> Result:
        from lab.turn.launcher import launch

        with self.view(job) as watch:
            return launch(job, scratch, watch)

    def keep_edits(self, job: Job, named: str | None) -> str:
        from lab.turn.launcher import keep_edits

        return keep_edits(job, named)

    def salvage(self, state: State, launch: InFlight) -> Result:
        from lab.turn.launcher import salvage

        return salvage(state, launch)
