"""One launch, worked out from a repository's state without writing anything."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lab.core.cost import unenforceable
from lab.core.plan import Plan
from lab.core.planset import PlanSet
from lab.core.position import failures
from lab.core.prompt import Facts, compose
from lab.core.record import Attempt, attempt_file
from lab.formats import LabError, counted, decode, format_duration, limits, nearest
from lab.store.files import names_in, read_bytes, shown
from lab.store.lab import Lab
from lab.store.plansets import phase_names
from lab.store.protocol import Assignment, assign
from lab.store.settings import Settings
from lab.store.state import State


class Job(NamedTuple):
    """The launch that is owed. `number` is its try, and `cycle` is 1 for a `once` phase."""

    state: State
    plan: Plan
    cycle: int
    number: int
    agent: str
    model: str | None
    model_why: str | None

    @property
    def budget_left(self) -> float | None:
        budget, spent = self.state.settings.budget_usd, self.state.position.spent
        return None if budget is None else round(budget - (spent.cost_usd or 0), 9)

    @property
    def place(self) -> str:
        """Its folder, within the run tree."""
        return self.state.plans.folder(self.cycle, self.plan.phase, self.number)

    @property
    def folder(self) -> Path:
        return self.state.tree / self.place

    @property
    def checkout(self) -> Path:
        return self.state.lab.checkout(self.state.repo)

    @property
    def workplace(self) -> Path:
        """Where in the checkout it starts."""
        return self.checkout / self.state.admission.prefix

    @property
    def assignment(self) -> Assignment:
        state, plan = self.state, self.plan
        given = assign(state.repo, plan.phase, self.cycle, self.folder / plan.writes, self.model)
        if not plan.run:
            return given
        return given._replace(dir=state.lab.root, agent=self.agent, budget_usd=self.budget_left)

    def prompt(self) -> str:
        state, given, task = self.state, self.assignment, self.state.brief_file()
        found = {name: state.find(name) for name in self.plan.reads}
        facts = Facts(
            repo=state.repo,
            cycle=self.cycle,
            during=state.position.cycle,
            ceiling=state.position.ceiling,
            tree=str(state.tree),
            checkout=str(self.workplace),
            reads={name: str(path) if path else None for name, path in found.items()},
            artifact=str(given.artifact),
            verdict=str(given.verdict),
            brief=decode(read_bytes(task, limits.PLAN_BYTES), shown(task)) if task else "",
        )
        return compose(state.plans, self.plan, state.history, facts)

    def fields(self) -> dict[str, Any]:
        """The keys of its record that are known before it starts."""
        state, plan, during = self.state, self.plan, self.state.position.cycle
        peers = [a for a in state.history.attempts if a.during == during or a.cycle == self.cycle]
        optional = {
            "during": during if during != self.cycle else None,
            "run": list(plan.run) or None,
            "model_why": self.model_why if plan.uses_agent else None,
            "budget_usd": state.settings.budget_usd,
        }
        return {
            "cycle": self.cycle,
            "phase": plan.phase,
            "try": self.number,
            "step": max((len(peers), *(attempt.step or 0 for attempt in peers))) + 1,
            "anchor": state.history.anchor,
            "folder": self.place,
            "agent": self.agent if plan.uses_agent else None,
            "model": self.model if plan.uses_agent else None,
            "wall": format_duration(plan.wall),
            "wall_seconds": plan.wall,
            "base_commit": state.commit,
            "commit": state.commit,
            "plan_sha256": plan.sha256,
            "graph_sha256": state.plans.graph.sha256,
            **{key: value for key, value in optional.items() if value is not None},
        }


def next_job(state: State, agent: str | None = None, model: str | None = None) -> Job:
    """The launch of the phase that is owed. `agent` and `model` stand in for the remembered."""
    position = state.position
    plan = state.plans.plans[position.awaiting or ""]
    cycle = state.plans.cycle_of(plan.phase, position.cycle)
    refuse_wrong_phases(state.lab, state.settings, state.plans)
    if state.settings.budget_usd is not None and (attempt := unpriced(state)):
        raise LabError(unenforceable(f"{attempt.file} has tokens and no cost", attempt.model))
    chosen = agent or state.chosen("agent"), model or state.chosen("model")
    who, ladder = state.settings.cast(plan.phase, *chosen)
    return Job(state, plan, cycle, _next_try(state, cycle, plan.phase), who, *_rung(state, ladder))


def _rung(state: State, ladder: Sequence[str | None]) -> tuple[str | None, str | None]:
    """The model, and for a ladder why it is that rung."""
    if len(ladder) < 2:
        return ladder[0], None
    failed = failures(state.history, state.position.cycle)
    rung = min(failed, len(ladder) - 1)
    why = f"rung {rung + 1} of the ladder [{', '.join(map(str, ladder))}]"
    return ladder[rung], f"{why}, after {counted(failed, 'charged failure')}"


def _next_try(state: State, cycle: int, phase: str) -> int:
    tried = (a.number for a in state.history.attempts if (a.cycle, a.phase) == (cycle, phase))
    number = max(tried, default=0) + 1

    def taken(number: int) -> bool:
        folder = state.tree / state.plans.folder(cycle, phase, number)
        unused = not os.path.lexists(folder) or (folder.is_dir() and not names_in(folder))
        return not unused or os.path.lexists(state.tree / attempt_file(cycle, phase, number))

    while taken(number):
        number += 1
    return number


def refuse_wrong_phases(lab: Lab, settings: Settings, plans: PlanSet) -> None:
    # lab.yaml serves every plan set, so a name that this one lacks is wrong only as a near miss.
    for phase, node in settings.named_phases:
        match = phase not in plans.plans and nearest(phase, plans.plans, 0.8)
        if match and phase not in phase_names(lab):
            raise LabError(f'{node.where}: there is no phase "{phase}". Did you mean "{match}"?')
    for phase, node in settings.keys["agent_for"].mapping().items():
        if phase in plans.plans and not plans.plans[phase].uses_agent:
            raise LabError(f"{node.where}: {phase} is a command, and has no agent. Remove it here.")


def unpriced(state: State) -> Attempt | None:
    """The first attempt that a budget cannot count for want of a price."""
    # Only those that ran to their end: a CLI that reports costs prints none when it is killed.
    return next((a for a in state.history.attempts if a.verdict and a.usage.unpriced), None)
