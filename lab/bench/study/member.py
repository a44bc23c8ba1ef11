"""A study is the ledgers whose repo.json names it: one for each run. All else is read from them.

Each consent holds the whole terms of its run, and a digest of the study's design. So a study is
whole when its runs agree on that digest, and are as many as the design has.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from lab.bench.arms.results import ARMS, ArmResult, result_of
from lab.bench.study.terms import WRITTEN, Analysis, Cell, Observation
from lab.core.planset import PlanSet
from lab.core.position import Standing
from lab.core.record import CONSENT
from lab.store import lock
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_state

PLANS, PHASE, SCENARIO_FILE = "study", "arm", "scenario.yaml"
T = TypeVar("T", "Provenance", "ArmTerms", Analysis)


class Provenance(NamedTuple):
    """Where a scenario comes from. `source` and `file` are stored as from the lab.

    `revision` is the commit as it was written, and `pin` what that meant at the first consent.
    An arm works at `commit`, which differs from `pin` if the scenario was mined, as the `rank`-th.
    `sha256` is of its file, and `essence` of all that bears on a run's result. Its `lineage`
    outlasts every edit. One that `has_left` the study's file is still in the study.
    """

    repository: str = ""
    name: str = ""
    origin: str = WRITTEN
    source: str = ""
    revision: str = ""
    pin: str = ""
    commit: str = ""
    rank: int = 0
    file: str = ""
    sha256: str = ""
    essence: str = ""
    lineage: str = ""
    has_left: bool = False

    @property
    def label(self) -> str:
        return self.file or self.name


class ArmTerms(NamedTuple):
    """Who answers. `tool` is the subject as lab.yaml has it, and `programs` its files' SHA-256."""

    subject: str = ""
    agent: str = ""
    agent_command: tuple[str, ...] = ()
    model: str | None = None
    tool: Mapping[str, Any] = {}
    programs: Mapping[str, str | None] = {}


class StudyRun:
    """One run, as its ledger has it. `key` is a digest of its scenario, its arm and its repeat."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.study, self.key = state.admission.study or "", str(state.admission.extra.get("key"))
        decisions = state.history.decisions
        self.consents = [d for d in decisions if d.kind == CONSENT and "design" in d.data]
        self.terms = self.consents[-1].data if self.consents else {}
        self.scenario = _read(Provenance, self.terms.get("scenario"))
        self.arm = _read(ArmTerms, self.terms.get("arm"))

    @property
    def analysis(self) -> Analysis:
        return _read(Analysis, self.terms.get("analysis"))

    @property
    def amendment(self) -> int:
        """How many consents to its study came before its own latest."""
        return int(self.terms.get("amendment", -1))

    @property
    def verdicts(self) -> list[str]:
        """One for each time that it has finished."""
        return [attempt.verdict for attempt in self.state.history.attempts if attempt.verdict]

    @property
    def is_live(self) -> bool:
        """Whether it is part of the study as that now is."""
        return bool(self.consents) and self.state.history.is_consented

    @property
    def is_finished(self) -> bool:
        return self.state.position.standing == Standing.FINISHED

    @cached_property
    def result(self) -> ArmResult | None:
        """From its sealed record, and not from the files beside its answer."""
        last = self.state.history.last
        if not (self.is_finished and last):
            return None
        return result_of(last.facts, str(last.facts.get("name")), self.state.settings.prices)

    @property
    def observation(self) -> Observation:
        state, result, last = self.state, self.result, self.state.history.last
        cell = cell_of(self.scenario, self.arm, self.terms.get("repeat", 1))
        folder = state.tree / last.folder / ARMS / result.name if result and last else None
        return Observation(cell, result, folder)


def cell_of(scenario: Provenance, arm: ArmTerms, repeat: int) -> Cell:
    place = scenario.repository, scenario.name, arm.subject, arm.model, repeat
    return Cell(*place, scenario.origin, scenario.commit)


def _read(kind: type[T], stored: object) -> T:
    data = stored if isinstance(stored, dict) else {}
    values: dict[str, Any] = {key: data[key] for key in kind._fields if key in data}
    lists: dict[str, Any] = {k: tuple(v) for k, v in values.items() if isinstance(v, list)}
    return kind(**(values | lists))


def digest_of(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def studies_of(states: Iterable[State]) -> dict[str, list[StudyRun]]:
    studies: dict[str, list[StudyRun]] = {}
    for run in (StudyRun(state) for state in states if state.admission.study):
        studies.setdefault(run.study, []).append(run)
    return studies


def read_runs(lab: Lab, study: str, settings: Settings) -> list[StudyRun]:
    """Those that were withdrawn too. Raises if one cannot be read, so that none is left out."""
    sets: dict[str, PlanSet] = {}
    repos = (repo for repo in lab.repos() if repo.startswith(f"{study}+"))
    return studies_of(read_state(lab, repo, settings, sets) for repo in repos).get(study, [])


def latest(runs: Iterable[StudyRun]) -> StudyRun | None:
    """The one whose consent speaks for the study."""
    live = (run for run in runs if run.is_live)
    return max(live, key=lambda run: run.amendment, default=None)


def home_of_study(study: str, repository: str = "") -> str:
    """The name of the folder with its lock, or with the clone of one of its repositories."""
    return f".study.{study}+{repository}" if repository else f".study.{study}"


def holding_study(lab: Lab, study: str) -> AbstractContextManager[bool]:
    return lock.hold(lab, home_of_study(study), study)
