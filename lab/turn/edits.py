"""Taking up what a person changes in lab.yaml or the plans while a command runs.

A file that is being saved may be broken, or valid and incomplete. So after a change nothing is
launched until the files have been still for a moment, and are sound.
"""

import time
from collections.abc import Iterable

from lab.core.planset import PlanSet
from lab.formats import LabError, format_duration
from lab.store.edition import edition_of
from lab.store.job import next_job
from lab.store.settings import Settings
from lab.store.state import State
from lab.turn.progress import Tell

STILL, TO_MEND = 2.0, 60.0


class Edits:
    """For each plan set: the rules that are `in_force`, and when the latest edition was `seen`."""

    def __init__(self, states: Iterable[State], tell: Tell) -> None:
        self.in_force: dict[str, tuple[Settings, PlanSet]] = {
            state.admission.plans: (state.settings, state.plans) for state in states
        }
        self.seen: dict[str, tuple[str, float]] = {}
        self.tell = tell
        self.told: set[str] = set()

    def cleared(self, state: State) -> State | None:
        """`state` with the edition to launch under, or None for not yet.

        Raises for a mistake that was not mended in time.
        """
        name = state.admission.plans
        edition = edition_of(state.lab, name)
        if name not in self.seen or self.seen[name][0] != edition:
            self.seen[name] = edition, time.monotonic()
        still = time.monotonic() - self.seen[name][1]
        try:
            rules = state.present_rules()
            if rules != self.in_force[name]:
                if still < STILL:
                    return None
                state = state.under(*rules)
                if state.position.owes:
                    next_job(state)
                self.in_force[name] = rules
                self._tell(edition, "lab.yaml or a plan has changed. Launches follow it from now.")
        except LabError as error:
            if still >= TO_MEND:
                raise
            if still >= STILL:
                wait = f"Waiting at least {format_duration(TO_MEND)} for that to be mended."
                self._tell(edition, f"{error}\nNothing is launched meanwhile. {wait}")
            return None
        return state._replace(edition=edition)

    def _tell(self, edition: str, text: str) -> None:
        if edition not in self.told:
            self.told.add(edition)
            self.tell(text)
