"""The values that a study is made of."""

from pathlib import Path
from typing import NamedTuple

from lab.bench.arms.results import ArmResult
from lab.core.cost import Usage
from lab.core.position import Standing

METRICS = ("f1", "recall", "precision")
OUTCOMES = HELPS, HURTS, EQUIVALENT, INCONCLUSIVE = "helps", "hurts", "equivalent", "inconclusive"
# Where a scenario comes from. One from the loop was chosen for its gap, and flatters the subject.
WRITTEN, MINED, CHOSEN = "written", "mined", "chosen for its gap"


class Analysis(NamedTuple):
    """What is compared, and how. The first of `subjects` is what the others are compared with.

    A model of None is the agent's own choice.
    """

    subjects: tuple[str, ...] = ()
    models: tuple[str | None, ...] = (None,)
    metric: str = METRICS[0]
    margin: float = 0.05


class Cell(NamedTuple):
    """One run's place in a study. No two of its repositories or scenarios share a name."""

    repository: str
    scenario: str
    subject: str
    model: str | None = None
    repeat: int = 1
    origin: str = WRITTEN
    commit: str = ""


class Observation(NamedTuple):
    """One run as its ledger has it. `result` is None until it has finished.

    `folder` holds its answer and logs.
    """

    cell: Cell
    result: ArmResult | None = None
    folder: Path | None = None


class StudyRow(NamedTuple):
    """Where a study stands. `spent` includes runs that are no longer part of it.

    `notes` must be shown with its result, as that its terms were changed once runs had finished.
    """

    study: str
    standing: Standing
    because: str
    next: str
    analysis: Analysis
    runs: list[Observation]
    spent: Usage
    agent: str
    notes: list[str]
    measures_no_model: bool = False
