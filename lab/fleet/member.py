"""A fleet is the repositories whose repo.json names it. All else is read from their ledgers."""

import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.planset import PlanSet
from lab.core.position import Standing
from lab.core.record import CONSENT, Attempt, Decision
from lab.formats import LabError, brief, suggest
from lab.git.checkout import checkout_of
from lab.git.source import Source, stored_source
from lab.store import lock
from lab.store.admission import read_admission
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_state, spare_state
from lab.turn.invocation import invoke_fleet

PLANS, UMBRELLA = "ticket", "umbrella"
UPDATE = "update"
HANDOVERS = ACCEPT, PUBLISH = "accept", "publish"


class Terms(NamedTuple):
    """What a ticket's last consent holds of its header, and where its files are from the lab."""

    title: str = ""
    needs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    tests: str = ""
    folder: str = ""
    follow_ups: str = ""
    issue: str = ""


class Member:
    """One ticket of a fleet, as its ledger has it. `consent` and `update` are the last ones.

    One whose ledger has an `error` is known from the lab's spares, and takes no turn.
    """

    def __init__(self, state: State, error: str | None = None) -> None:
        self.state, self.error = state, error
        self.fleet = str(state.admission.extra["fleet"])
        self.id = state.repo.removeprefix(f"{self.fleet}.")
        self.consent = self.state.history.decided(CONSENT)
        self.update = self.state.history.decided(UPDATE)
        self.withdrawn = state.history.withdrawal is not None
        self.consented = state.history.is_consented
        self.terms = _terms(self.consent.data) if self.consent else Terms()
        self.title = self.terms.title or self.id

    @property
    def pin(self) -> str:
        """The source's commit that the fleet's branch starts from."""
        return str(self.update.data.get("pin") if self.update else self.state.admission.commit)

    @property
    def suites(self) -> dict[str, str]:
        """The test suites that its project had when the fleet was pinned."""
        found = (self.update.data if self.update else self.state.admission.extra).get("suites")
        return {name: str(text) for name, text in found.items()} if type(found) is dict else {}

    @property
    def is_from_first_release(self) -> bool:
        """Its consent was then given without a default suite or an umbrella check in view."""
        return "suites" not in self.state.admission.extra

    @property
    def merged(self) -> bool:
        return self.state.position.standing == Standing.FINISHED

    @property
    def merges(self) -> list[Attempt]:
        """Also those into the branch as it was before an update."""
        return [attempt for attempt in self.state.history.attempts if attempt.verdict == "MERGED"]

    @property
    def is_done(self) -> bool:
        """Whether it is merged, or needs nobody's word to be merged again after an update."""
        return self.merged or bool(self.merges and self.is_sound)

    @property
    def is_sound(self) -> bool:
        """Whether it owes a phase, or would but for a stop, which says nothing of its work."""
        return self.state.position.owes or self.state.position.cause == "stop"

    @property
    def accepted(self) -> bool:
        """Also by being published."""
        return self._ends_with(self.state.history.decided(*HANDOVERS)) or self.landed

    @property
    def accepted_commit(self) -> str | None:
        """Its own commit in the user's repository."""
        last = self.state.history.decided(*HANDOVERS)
        return last.data.get("own") if last and self.accepted else None

    @property
    def landed(self) -> bool:
        """Whether the pin itself holds its work."""
        return self._ends_with(self.update)

    def may_publish(self, address: str) -> bool:
        """Whether its consent covers `fleet -publish` to that repository."""
        return bool(self.consent and self.consent.data.get("publish") == address)

    def _ends_with(self, decision: Decision | None) -> bool:
        last = self.state.history.last
        return bool(self.merged and decision and last and decision.after == last.file)

    @property
    def place(self) -> int | None:
        """Its place in the line, if an update took it off the branch and it is not back yet."""
        line = self.update.data.get("back") if self.update and not self.merged else None
        return line.index(self.id) if type(line) is list and self.id in line else None

    @property
    def is_redoing(self) -> bool:
        """Whether its work passed, and then did not fit what was merged before it."""
        merge = self.last("begin", "merge")
        return bool(merge and merge.phase == "merge" and merge.verdict != "MERGED")

    @property
    def changed(self) -> set[str] | None:
        """The paths of its change as it was last verified. None if they are not on record."""
        verified = (a.facts for a in reversed(self.state.history.attempts) if "changed" in a.facts)
        paths = next(verified, {}).get("changed")
        return set(paths) if type(paths) is list else None

    @property
    def under_way(self) -> bool:
        is_ready = self.state.position.standing == Standing.READY and not self.error
        return self.state.history.has_begun and self.consented and is_ready

    @property
    def prefix(self) -> str:
        return self.state.admission.prefix

    @property
    def source(self) -> Source:
        """The repository, or the folder in it, that the fleet was given."""
        return stored_source(self.state.lab, self.state.admission.source or "")

    @property
    def repository(self) -> Source:
        return self.source.above(self.prefix)

    @property
    def places(self) -> list[Path]:
        """The folders that its agents may name, the innermost first."""
        checkout = checkout_of(self.state).folder
        return [checkout, self.state.lab.root, *filter(None, [self.repository.path])]

    def moved_facts(self, old: str, new: str) -> dict[str, object]:
        """What to record when its base changes. Its briefing names the base."""
        facts = (event.facts.get("briefing") for event in reversed(self.state.history.events))
        last = next((each for each in facts if type(each) is dict and "implement" in each), {})
        return {"base": new, "briefing": {k: str(v).replace(old, new) for k, v in last.items()}}

    @property
    def needs_no_test(self) -> bool:
        specified = self.last("specify")
        return bool(specified and specified.verdict == "NO-TEST")

    @property
    def benign(self) -> list[str]:
        """Why each suspect change was let through."""
        return _acquitting(self.state.history.attempts)

    @property
    def acquittals(self) -> list[str]:
        """Those of its work as it now is."""
        since = takewhile(lambda a: a.phase != "implement", reversed(self.state.history.attempts))
        return [f"A suspect change was adjudicated BENIGN: {why}" for why in _acquitting(since)]

    def last(self, *phases: str) -> Attempt | None:
        """The latest verdict of any of `phases`."""
        attempts = reversed(self.state.history.attempts)
        return next((a for a in attempts if a.phase in phases and a.verdict), None)


def _acquitting(attempts: Iterable[Attempt]) -> list[str]:
    return [a.table or "no reason was given" for a in attempts if a.verdict == "BENIGN"]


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
    fleet: dict[str, Member] = {}
    sets: dict[str, PlanSet] = {}
    for repo in (repo for repo in lab.repos() if repo.startswith(f"{name}.")):
        try:
            state, error = read_state(lab, repo, settings, sets), None
        except LabError as found:
            state, error = _from_spares(lab, repo, settings, found), str(found)
        if state.admission.extra.get("fleet") == name:
            member = Member(state, error)
            fleet[member.id] = member
    return fleet


def _from_spares(lab: Lab, repo: str, settings: Settings, error: LabError) -> State:
    """The others need to know whether a damaged ticket was merged."""
    with suppress(LabError):
        if (state := spare_state(lab, repo, settings)).admission.source:  # else there are none
            return state
    raise error


def fleet_names(lab: Lab) -> list[str]:
    names = set()
    for repo in lab.repos():
        try:
            names.add(read_admission(lab.tree(repo)).extra.get("fleet"))
        except (LabError, OSError):
            continue  # `status` reports it
    return sorted(name for name in names if isinstance(name, str))


def fleet_named(lab: Lab, typed: str) -> str:
    """A person may also type its folder or its file."""
    known = fleet_names(lab)
    fleet = typed if typed in known else Path(typed).name.removesuffix(".md")
    if fleet not in known:
        raise LabError(f'{shown(lab.runs)} has no fleet "{brief(fleet)}". {suggest(fleet, known)}')
    return fleet


def last_published(fleet: Mapping[str, Member]) -> Mapping[str, Any]:
    """What its latest `publish` recorded. Empty if there was none."""
    found = (member.state.history.decided(PUBLISH) for member in fleet.values())
    latest = max(filter(None, found), key=lambda decision: decision.time or "", default=None)
    return latest.data if latest else {}


def fleet_command(lab: Lab, name: str, fleet: Mapping[str, Member]) -> str:
    return invoke_fleet(lab, name, (member.state.history for member in fleet.values()))


def home_of(fleet: str) -> str:
    """The name of the folder with its clone and locks. No repository's id starts with a dot."""
    return f".fleet.{fleet}"


def holding_fleet(lab: Lab, fleet: str) -> AbstractContextManager[bool]:
    """One `fleet`, `accept` or `publish` at a time."""
    return lock.hold(lab, home_of(fleet), fleet)


def branch_of(fleet: str) -> str:
    """With a dash for whatever git refuses in a name."""
    return "lab/" + re.sub(r"[\s~^:?*\[\\]|@\{|\.(?=\.|lock$|$)", "-", fleet)
