"""Whom a name means to `stop` and `tell`: a repository, or every ledger of a fleet or study.

A stop must arrive even while lab.yaml or a ledger is broken, so neither has to be readable.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from lab.core.planset import PlanSet
from lab.core.position import Standing
from lab.fleet.member import fleet_names, home_of
from lab.formats import LabError, brief, suggest
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import State, read_state
from lab.turn.request import admission_of


class Addressee(NamedTuple):
    """`state` is None if it cannot be read just now."""

    repo: str
    by_fleet: bool
    state: State | None

    @property
    def can_stop(self) -> bool:
        if not (state := self.state):
            return True
        stop = state.history.stop
        # The stop of one ticket outlasts that of its fleet, and one for a limit.
        outlasts = stop and not self.by_fleet and not stop.needs_resume
        return bool(state.position.owes or outlasts) and not state.history.withdrawal

    @property
    def can_hear(self) -> bool:
        """A fleet's name leaves out the tickets that are over."""
        if not (self.by_fleet and (state := self.state)):
            return True
        return state.position.standing != Standing.FINISHED and not state.history.withdrawal


def addressees(lab: Lab, name: str) -> list[Addressee]:
    repos = [repo for repo in lab.repos() if repo == name or _is_of(lab, repo, name)]
    if not repos:
        known = [*fleet_names(lab), *lab.repos()]
        remedy = suggest(name, known) if known else "Check -lab and SENSE_LAB_DIR."
        if os.path.exists(name):
            remedy = "Give its id, as `status` shows it. A ticket has none before your consent."
        raise LabError(
            f'{shown(lab.runs)} has no repository, fleet or study "{brief(name)}". {remedy}'
        )
    sets: dict[str, PlanSet] = {}

    def state(repo: str) -> State | None:
        with suppress(LabError):
            return read_state(lab, repo, load_settings(lab), sets)
        return None

    return [Addressee(repo, repo != name, state(repo)) for repo in repos]


def _is_of(lab: Lab, repo: str, name: str) -> bool:
    with suppress(LabError):
        if repo.startswith(name):
            admission = admission_of(lab, repo)
            return admission.clone == home_of(name) or admission.study == name
    return False
