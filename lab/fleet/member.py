"""A fleet is the repositories whose repo.json names it. All else is read from their ledgers."""

import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from lab.core.planset import PlanSet
from lab.core.position import Standing
from lab.core.record import CONSENT, Attempt, Decision
from lab.formats import LabError
from lab.store import lock
from lab.store.admission import read_admission
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_state

PLANS = "ticket"
WITHDRAW, ACCEPT = "withdraw", "accept"


class Terms(NamedTuple):
    """What a ticket's last consent holds of its header, and where its files are from the lab."""

    title: str = ""
    needs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    tests: str = ""
    folder: str = ""
    follow_ups: str = ""


class Member:
    """One ticket of a fleet, as its ledger has it. `consent` is the last one."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.fleet = str(state.admission.extra["fleet"])
        self.id = state.repo.removeprefix(f"{self.fleet}.")
        self.consent = self.decided(CONSENT)
        self.withdrawn = self.decided(CONSENT, WITHDRAW) is not self.consent
        self.consented = self.consent is not None and not self.withdrawn
        self.terms = _terms(self.consent.data) if self.consent else Terms()
        self.title = self.terms.title or self.id

    @property
    def suites(self) -> dict[str, str]:
        """The test suites that its project had when the fleet was pinned."""
        found = self.state.admission.extra.get("suites")
        return {name: str(text) for name, text in found.items()} if type(found) is dict else {}

    @property
    def merged(self) -> bool:
        return self.state.position.standing == Standing.FINISHED

    @property
    def accepted(self) -> bool:
        decision = self.decided(ACCEPT)
        last = self.state.history.last
        return bool(self.merged and decision and last and decision.after == last.file)

    @property
    def under_way(self) -> bool:
        begun = any(attempt.verdict for attempt in self.state.history.attempts)
        return begun and self.consented and self.state.position.standing == Standing.READY

    @property
    def needs_no_test(self) -> bool:
        specified = self.last("specify")
        return bool(specified and specified.verdict == "NO-TEST")

    @property
    def benign(self) -> list[str]:
        """Why each suspect change was let through."""
        attempts = self.state.history.attempts
        return [a.table or "no reason was given" for a in attempts if a.verdict == "BENIGN"]

    def decided(self, *kinds: str) -> Decision | None:
        return next((d for d in reversed(self.state.history.decisions) if d.kind in kinds), None)

    def last(self, *phases: str) -> Attempt | None:
        """The latest verdict of any of `phases`."""
        attempts = reversed(self.state.history.attempts)
        return next((a for a in attempts if a.phase in phases and a.verdict), None)


def _terms(stored: Mapping[str, Any]) -> Terms:
    found: dict[str, Any] = {}
    for key, default in Terms._field_defaults.items():
        value = tuple(map(str, stored[key])) if type(stored.get(key)) is list else stored.get(key)
        found[key] = value if isinstance(value, type(default)) else default
    return Terms(**found)


def is_ticket(state: State) -> bool:
    return "fleet" in state.admission.extra


def fleets_of(states: Iterable[State]) -> dict[str, dict[str, Member]]:
    fleets: dict[str, dict[str, Member]] = {}
    for member in map(Member, filter(is_ticket, states)):
        fleets.setdefault(member.fleet, {})[member.id] = member
    return fleets


def read_fleet(lab: Lab, name: str, settings: Settings) -> dict[str, Member]:
    """Its tickets by id. Empty if the lab has no such fleet."""
    repos = (repo for repo in lab.repos() if repo.startswith(f"{name}."))
    sets: dict[str, PlanSet] = {}
    return fleets_of(read_state(lab, repo, settings, sets) for repo in repos).get(name, {})


def fleet_names(lab: Lab) -> list[str]:
    names = set()
    for repo in lab.repos():
        try:
            names.add(read_admission(lab.tree(repo)).extra.get("fleet"))
        except (LabError, OSError):
            continue  # `status` reports it
    return sorted(name for name in names if isinstance(name, str))


def home_of(fleet: str) -> str:
    """The name of the folder with its clone and locks. No repository's id starts with a dot."""
    return f".fleet.{fleet}"


def holding_fleet(lab: Lab, fleet: str) -> AbstractContextManager[bool]:
    """One `fleet` or `accept` at a time."""
    return lock.hold(lab, home_of(fleet), fleet)


def branch_of(fleet: str) -> str:
    """With a dash for whatever git refuses in a name."""
    return "lab/" + re.sub(r"[\s~^:?*\[\\]|@\{|\.(?=\.|lock$|$)", "-", fleet)
