"""From a study's runs to pairs, and from pairs to one figure for each unit. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from lab.bench.arms.results import ArmResult
from lab.bench.study.signflip import fewest_units
from lab.bench.study.terms import Cell, Observation

SCENARIO, REPOSITORY = "scenario", "repository"

# A run's figure, or None where it is not known.
Measure = Callable[[ArmResult], float | None]


class Match(NamedTuple):
    """One scenario, model and repeat under two subjects. A run that has not finished is None."""

    cell: Cell
    baseline: ArmResult | None
    subject: ArmResult | None


class Means(NamedTuple):
    """One pair's figures, or their means over a scenario or a repository."""

    baseline: float
    subject: float

    @property
    def difference(self) -> float:
        return self.subject - self.baseline


def unit_of(cells: Iterable[Cell]) -> tuple[str, int]:
    """The unit of a study with these runs, and how many of them it has."""
    scenarios = {(cell.repository, cell.scenario) for cell in cells}
    repositories = {repository for repository, _ in scenarios}
    if len(repositories) >= fewest_units():
        return REPOSITORY, len(repositories)
    return SCENARIO, len(scenarios)


def matches_of(
    runs: Sequence[Observation], model: str | None, baseline: str, subject: str
) -> list[Match]:
    """In order of repository, scenario and repeat, whatever the order of `runs`."""
    cells: dict[tuple[str, str, int], Cell] = {}
    results: dict[tuple[tuple[str, str, int], str], ArmResult | None] = {}
    for run in runs:
        if run.cell.model == model and run.cell.subject in (baseline, subject):
            place = run.cell.repository, run.cell.scenario, run.cell.repeat
            cells[place] = run.cell
            results[place, run.cell.subject] = run.result
    return [
        Match(cells[place], results.get((place, baseline)), results.get((place, subject)))
        for place in sorted(cells)
    ]


def by_scenario(matches: Iterable[Match], measure: Measure) -> dict[tuple[str, str], Means]:
    """By repository and scenario, over the repeats in which both runs have the figure."""
    repeats = defaultdict(list)
    for match in matches:
        if match.baseline is None or match.subject is None:
            continue
        baseline, subject = measure(match.baseline), measure(match.subject)
        if baseline is not None and subject is not None:
            repeats[match.cell.repository, match.cell.scenario].append(Means(baseline, subject))
    return {scenario: mean_of(figures) for scenario, figures in repeats.items()}


def by_unit(matches: Iterable[Match], measure: Measure, unit: str) -> list[Means]:
    scenarios = by_scenario(matches, measure)
    if unit == SCENARIO:
        return list(scenarios.values())
    repositories = defaultdict(list)
    for (repository, _), figures in scenarios.items():
        repositories[repository].append(figures)
    return [mean_of(figures) for figures in repositories.values()]


def mean_of(figures: Sequence[Means]) -> Means:
    baselines, subjects = zip(*figures, strict=True)
    return Means(fmean(baselines), fmean(subjects))
