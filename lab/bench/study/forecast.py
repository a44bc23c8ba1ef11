"""What lies ahead of a study: what it is likely to cost, and what stands in its way."""

import shutil
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from lab.agents.access import require_price
from lab.bench.arms.results import ARMS, RESULT, load_result
from lab.bench.arms.subject import REPO_MAP
from lab.bench.arms.trial import trial_obstacles
from lab.bench.study.changes import changes_in
from lab.bench.study.design import Design, Planned
from lab.bench.study.member import cell_of
from lab.bench.study.report import left_text
from lab.bench.study.terms import Observation, StudyRow
from lab.core.cost import total
from lab.core.position import Standing
from lab.turn.allowance import FLAG, Allowance


class Forecast(NamedTuple):
    """`likely_cost_usd` is that of the runs `to_run`, going by as many `earlier_runs`."""

    to_run: int
    likely_cost_usd: float | None
    earlier_runs: int
    budget_usd: float | None
    changes: list[str]


def forecast_of(design: Design, allowance: Allowance) -> Forecast:
    ahead, budget = design.to_run, design.budget(allowance)
    return Forecast(len(ahead), *_likely_cost(design, ahead), budget, changes_in(design))


def row_ahead(design: Design, standing: Standing, because: str, step: str) -> StudyRow:
    """The study as it would stand once consented to."""
    runs = []
    for each in design.planned:
        cell = cell_of(each.question.provenance, each.arm, each.repeat)
        run = design.by_key.get(each.key)
        runs.append(run.observation._replace(cell=cell) if run else Observation(cell))
    left = [q.provenance.name for q in design.questions if q.provenance.has_left]
    return StudyRow(
        design.name,
        standing,
        because,
        step,
        design.file.analysis,
        runs,
        total(run.state.position.spent for run in design.runs),
        design.agent.name,
        [left_text(left)] if left else [],
        not design.agent.kind.has_model,
    )


def _likely_cost(design: Design, ahead: list[Planned]) -> tuple[float | None, int]:
    """By the lab's earlier arms of the same agent and model."""
    if not (ahead and design.agent.kind.has_model):
        return 0, 0
    files = design.lab.runs.glob(f"*/*/*/{ARMS}/*/{RESULT}")
    results = (load_result(file.parent, design.settings.prices) for file in files)
    earlier = [r for r in results if r.agent == design.agent.name and r.paid and not r.void]
    likely, seen = 0.0, 0
    for model in {each.arm.model for each in ahead}:
        usages = (result.usage for result in earlier if model in (None, result.model))
        costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
        if not costs:
            return None, 0
        likely += fmean(costs) * sum(each.arm.model == model for each in ahead)
        seen += len(costs)
    return round(likely, 6), seen


def require_prices(design: Design, allowance: Allowance) -> None:
    flag = "" if allowance.budget is None else FLAG
    for model in dict.fromkeys(each.arm.model for each in design.to_run):
        require_price(design.agent, model, design.settings, flag)


def obstacles_to(design: Design) -> list[str]:
    """All that would block a run, found before the first is paid for."""
    found = []
    for model, name in dict.fromkeys((each.arm.model, each.arm.subject) for each in design.to_run):
        subject = design.subjects.get(name, REPO_MAP)
        found += trial_obstacles(design.lab, design.agent, model, subject)
    return list(dict.fromkeys(found))


def leaks(design: Design) -> Iterator[str]:
    """An arm's PATH is cleared of the subjects' names, and cannot be of every program."""
    names = {subject.name for subject in design.subjects.values()}
    for key, arm in design.by_subject.items():
        program, *arguments = arm.tool.get("command") or [""]
        if program not in names and "/" not in program and not arguments and shutil.which(program):
            yield (
                f"Every arm can run `{program}`, the program of {key}, since it is on PATH. "
                f"Give that subject `name: {program}`, and only its own arms can."
            )
