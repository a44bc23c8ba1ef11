"""From a study's runs to its comparisons. Pure."""

from typing import NamedTuple

SCENARIO, REPOSITORY = "scenario", "repository"


class Estimate(NamedTuple):
    """The subject's mean less the baseline's, over `units`. With no unit there are no figures.

    An end of the 95% `interval` is None where the units are too few to give it one.
    """

    units: int
    baseline: float | None
    subject: float | None
    difference: float | None
    interval: tuple[float | None, float | None]
    p: float
    p_uncorrected: float


class ScenarioPair(NamedTuple):
    """One scenario's metric in both arms, averaged over its repeats. None if no pair is left."""

    repository: str
    scenario: str
    origin: str
    baseline: float | None
    subject: float | None
    dropped: int


class ArmSummary(NamedTuple):
    """One side of a comparison, over the pairs that count, apart from `void`.

    `unresolved` is the share of its citations that do not resolve or are ambiguous. `called` of
    its `runs` called a subject.
    """

    runs: int
    void: int
    recall: float | None
    precision: float | None
    f1: float | None
    near: int
    unresolved: float | None
    called: int
    out_of_clock: int


class Comparison(NamedTuple):
    """`needed` is about how many units in all would decide one that is inconclusive.

    `dropped` counts the pairs that had a void arm. `spend` has the estimates for `cost_usd`,
    `tokens` and `seconds`, each a run's.
    """

    model: str | None
    baseline: str
    subject: str
    metric: str
    unit: str
    estimate: Estimate
    outcome: str
    needed: int | None
    dropped: int
    spend: dict[str, Estimate]
    sides: tuple[ArmSummary, ArmSummary]
    pairs: list[ScenarioPair]
