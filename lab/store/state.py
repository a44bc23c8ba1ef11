"""Everything that is known of one repository, read without writing or locking."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from lab.core.history import History
from lab.core.plan import PROMPT
from lab.core.planset import PlanSet
from lab.core.position import Position, Standing, locate
from lab.formats import LabError
from lab.store import ledger
from lab.store.admission import Admission, read_admission
from lab.store.edition import edition_of
from lab.store.files import digest, fault, names_in, shown
from lab.store.inflight import InFlight, read_inflight
from lab.store.lab import Lab
from lab.store.lock import is_held
from lab.store.plansets import load_plans, set_folder
from lab.store.settings import Settings, load_settings


class State(NamedTuple):
    """One repository as it was read. `inflight` is under way if `running`, or else was killed.

    `edition` is that of lab.yaml and the plans, once the driver has cleared them for a turn.
    """

    lab: Lab
    repo: str
    admission: Admission
    plans: PlanSet
    settings: Settings
    history: History
    position: Position
    inflight: InFlight | None = None
    running: bool = False
    edition: str = ""

    @property
    def tree(self) -> Path:
        return self.lab.tree(self.repo)

    @property
    def standing(self) -> Standing:
        """The position's, unless another crank holds the repository."""
        return Standing.BUSY if self.running else self.position.standing

    @property
    def commit(self) -> str | None:
        """Where the next phase starts."""
        recorded = (each.commit for each in reversed(self.history.events) if each.commit)
        return next(recorded, self.admission.commit)

    def chosen(self, key: Literal["agent", "model", "brief"]) -> str | None:
        """What a person last decided, else what was given at admission."""
        choices = (getattr(each, key) for each in (*self.history.decisions[::-1], self.admission))
        return next(filter(None, choices), None)

    @property
    def lack_of_source(self) -> str:
        return (
            f"{self.repo} was kept by hand, so the lab has no clone to launch a phase in. "
            f"Give it a source: sense-lab repo PATH -id {self.repo}"
        )

    def brief_file(self) -> Path | None:
        """The task that every phase is given, such as a ticket, as it was consented to."""
        if not (name := self.chosen("brief")):
            return None
        agreed = [d.brief_sha256 for d in self.history.decisions if d.brief_sha256]
        if agreed and agreed[-1] != digest(self.tree / name):
            spare = shown(ledger.spares(self.lab, self.repo) / name)
            raise LabError(
                f"{shown(self.tree / name)}: it is not as it was when consent was given. Restore "
                f"it from {spare}, and edit the original instead."
            )
        return self.tree / name

    def again(self) -> "State":
        """As it is now. An edit that broke lab.yaml or a plan is for the next launch to report."""
        with suppress(LabError):
            return self.under(*self.present_rules())
        return self.under(self.settings, self.plans)

    def under(self, settings: Settings, plans: PlanSet) -> "State":
        return read_state(self.lab, self.repo, settings, {self.admission.plans: plans})

    def present_rules(self) -> tuple[Settings, PlanSet]:
        settings = load_settings(self.lab, *self.lab.readers)
        if self.settings.root.given and not settings.root.given:
            raise LabError(
                f"{shown(self.lab.settings_file)} has become empty, or is gone. Put it back, or "
                "type the command again to go on without it."
            )
        return settings, _plans(self.lab, self.admission.plans)

    def sound_rules(self) -> tuple[Lab, Settings]:
        """To read its peers with: the present rules, or its own if an edit has broken those."""
        settings, plans = self.settings, self.plans
        with suppress(LabError):
            settings, plans = self.present_rules()
        return self.lab._replace(pinned=((self.admission.plans, plans),)), settings

    @property
    def is_outdated(self) -> bool:
        return bool(self.edition) and self.edition != edition_of(self.lab, self.admission.plans)

    def having(self, history: History) -> "State":
        """After the lock's holder has appended to the ledger."""
        position = position_of(self.tree, self.plans, self.settings, history)
        return self._replace(history=history, position=position)

    def notes(self) -> list[str]:
        """What is in the tree and does not count."""
        tree = f"{self.lab.root}/runs/{self.repo}"
        numbered = (name for name in names_in(tree) if name.isascii() and name.isdigit())
        return [
            f"{shown(tree)}/{name} is beyond cycle {self.position.cycle}, so it is ignored."
            for name in sorted(numbered, key=int)
            if int(name) > self.position.cycle
        ]

    def find(self, artifact: str) -> Path | None:
        """The latest artifact of that name that a verdict stands on, or that was kept by hand."""
        cycle = self.position.cycle
        writers = [plan.phase for plan in self.plans.plans.values() if plan.writes == artifact]
        written = (a for a in reversed(self.history.attempts) if a.verdict and a.phase in writers)
        latest = next(written, None)
        if latest is None or latest.during != cycle:
            for phase in writers:
                ran = self.history.ran(phase, self.plans.cycle_of(phase, cycle))
                if not ran and _kept_by_hand(self.tree, self.plans, cycle, phase):
                    return self.tree / self.plans.folder(cycle, phase) / artifact
        return self.tree / latest.artifact if latest and latest.artifact else None


def read_state(
    lab: Lab,
    repo: str,
    settings: Settings,
    sets: dict[str, PlanSet] | None = None,
    as_if: Admission | None = None,
) -> State:
    """`sets` saves reading a plan set again for each repository. `as_if` is not admitted yet."""
    tree = f"{lab.root}/runs/{repo}"
    launch, files = (None, ledger.record_files(tree)) if as_if else _records(lab, repo)
    # While an agent is or was at large in the tree, only the lab's spares are believed.
    base = ledger.spares(lab, repo) if launch else tree
    admission = as_if or read_admission(base)
    sets = {} if sets is None else sets
    if admission.plans not in sets:
        sets[admission.plans] = _plans(lab, admission.plans)
    plans = sets[admission.plans]
    history = ledger.read_history(base, files, plans, settings.prices)
    if not launch and not history.attempts and admission.commit:
        _require_never_launched(lab, repo)
    position = position_of(tree, plans, settings, history, launch)
    running = not as_if and is_held(lab, repo)
    return State(lab, repo, admission, plans, settings, history, position, launch, running)


def state_of(lab: Lab, repo: str, settings: Settings) -> State:
    """As `read_state`, for a name that a person typed."""
    lab.require(repo)
    return read_state(lab, repo, settings)


def spare_state(lab: Lab, repo: str, settings: Settings) -> State:
    """As the lab's spares have it, for a tree that cannot be read. No phase may be run on this."""
    spare = ledger.spares(lab, repo)
    admission = read_admission(spare)
    plans = _plans(lab, admission.plans)
    history = ledger.read_history(spare, ledger.record_files(spare), plans, settings.prices)
    position = position_of(lab.tree(repo), plans, settings, history)
    return State(lab, repo, admission, plans, settings, history, position)


def read_states(lab: Lab, settings: Settings) -> Iterator[tuple[str, State | LabError]]:
    """Every repository in the lab. One that cannot be read hides none of the others."""
    sets: dict[str, PlanSet] = {}
    for repo in lab.repos():
        try:
            yield repo, read_state(lab, repo, settings, sets)
        except LabError as error:
            yield repo, error
        except OSError as error:
            yield repo, LabError(f"{shown(error.filename)}: {error.strerror}. Check the folder.")


def position_of(
    tree: str | Path,
    plans: PlanSet,
    settings: Settings,
    history: History,
    launch: InFlight | None = None,
) -> Position:
    def kept_by_hand(cycle: int, phase: str) -> bool:
        artifact = f"{plans.folder(cycle, phase)}/{plans.plans[phase].writes}"
        predates = launch is None or artifact in launch.sizes
        return predates and _kept_by_hand(tree, plans, cycle, phase)

    with ledger.within(tree):
        return locate(plans, history, kept_by_hand, settings.budget_usd)


def _plans(lab: Lab, name: str) -> PlanSet:
    return dict(lab.pinned).get(name) or load_plans(set_folder(lab, name))


def _records(lab: Lab, repo: str) -> tuple[InFlight | None, list[str]]:
    if not (launch := read_inflight(lab, repo)):
        with suppress(LabError):
            return None, ledger.checked_files(lab, repo)
        # A whole launch may have come between the two looks. Its spare precedes its record.
        if not (launch := read_inflight(lab, repo)):
            return None, ledger.checked_files(lab, repo)
    return launch, ledger.record_files(ledger.spares(lab, repo))


def _kept_by_hand(tree: str | Path, plans: PlanSet, cycle: int, phase: str) -> bool:
    """Whether its artifact is there, in a folder to which the lab never wrote a prompt."""
    folder = f"{tree}/{plans.folder(cycle, phase)}"
    is_there = not fault(f"{folder}/{plans.plans[phase].writes}")
    return is_there and not os.path.lexists(f"{folder}/{PROMPT}")


def _require_never_launched(lab: Lab, repo: str) -> None:
    tree = lab.tree(repo)
    prompt = min((*tree.glob(f"*/{PROMPT}"), *tree.glob(f"*/*/{PROMPT}")), default=None)
    if prompt and not is_held(lab, repo):
        raise LabError(
            f"{shown(tree)}/attempts: the records are gone, though {shown(prompt.parent)} was "
            f"launched. Restore them from a copy. To start afresh, remove {shown(tree)}."
        )
