"""Running pairs of arms: one at a time, within the money, and none that has already finished."""

import os
import shutil
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from attrs import evolve

from lab.agents.call import obstacles
from lab.agents.kind import Agent
from lab.bench.arms.arm import Order, launch
from lab.bench.arms.results import (
    ARMS,
    BASELINE,
    RESULT,
    TOOL,
    ArmResult,
    arm_folders,
    cost_of,
    is_intact,
    load_result,
    save_result,
    scored,
)
from lab.bench.arms.subject import absent_programs
from lab.bench.settings import Subject
from lab.core.cost import unenforceable
from lab.core.plan import PROMPT
from lab.core.record import UNUSABLE
from lab.store.files import shown
from lab.store.lab import Lab
from lab.turn.phase import Blocked, Phase

PAID_RUNS = 40
BENCH_PAIRS = 2


def launches(phase: Phase, folder: Path | None = None) -> list[ArmResult]:
    """Every paid run under `folder`, or in the whole run tree."""
    prompts = (folder or phase.state.tree).glob(f"**/{ARMS}/*/{PROMPT}")
    results = (load_result(prompt.parent, phase.settings.prices) for prompt in prompts)
    return [result for result in results if result.paid]


def budget_left(phase: Phase) -> float | None:
    if phase.assignment.budget_usd is None:
        return None
    spent = cost_of(launches(phase, phase.folder)).cost_usd or 0
    return max(0, round(phase.assignment.budget_usd - spent, 9))


def trial_obstacles(lab: Lab, agent: Agent, model: str | None, subject: Subject) -> list[str]:
    found = obstacles(lab, agent, model) + absent_programs(lab, subject)
    if subject.mcp and not subject.command and not agent.kind.speaks_mcp:
        found.append(
            f"{subject.where}: the {agent.name} agent does not speak MCP. "
            "Give the subject a `command`, or choose another agent."
        )
    return found


def shortage(phase: Phase, needed: int) -> str | None:
    used = len(launches(phase))
    if used + needed <= PAID_RUNS:
        return None
    return (
        f"{phase.repo} has used {used} of the {PAID_RUNS} paid runs that a repository gets in its "
        f"lifetime, and needs {needed} more. To start afresh, admit its source under a new -id."
    )


def running_order(seed: str, pairs: int) -> list[tuple[str, int]]:
    """Each arm and its pair. A lot decides who goes first, and then the two take turns at it."""
    arms = [BASELINE, TOOL]
    if sha256(os.fsencode(seed)).digest()[0] % 2:
        arms.reverse()
    order = []
    for pair in range(1, pairs + 1):
        order += [(arm, pair) for arm in arms]
        arms.reverse()
    return order


def run_pairs(first: Order, pairs: int) -> list[ArmResult] | Blocked:
    """Both arms of each pair, on the terms of the `first` arm, in the order in which they ran."""
    phase = first.phase
    if found := trial_obstacles(phase.lab, phase.agent, phase.model, first.subject):
        return Blocked("\n".join(found), lasting=True)
    gold = sorted(row.at for row in first.scenario.gold)
    seed = " ".join((phase.repo, str(phase.cycle), phase.name, *gold))
    results = []
    for arm, pair in running_order(seed, pairs):
        name = arm if pairs == 1 else f"{arm}-{pair}"
        result = run_arm(first._replace(arm=arm, pair=pair), name)
        if isinstance(result, Blocked):
            return result
        if result.void:
            logs = shown(phase.folder / ARMS / result.name)
            return Blocked(
                f"The {arm} arm was void twice, so there is no result: {result.because}. "
                f"Its logs are in {logs}. "
                "Mend the cause; the next try reuses the arms that finished."
            )
        results.append(result)
    return results


def run_arm(order: Order, name: str) -> ArmResult | Blocked:
    """One that has finished is reused. A void one runs once more, and may then be void again."""
    return _reuse(order, name) or _run(order, name)


def _reuse(order: Order, name: str) -> ArmResult | None:
    phase = order.phase
    for folder in _earlier_arms(phase):
        result = load_result(folder, phase.settings.prices)
        if result.terms == order.terms and is_intact(folder, result):
            origin = result.reused_from or str(folder.relative_to(phase.state.tree))
            result = scored(folder, result, order.scenario.gold, order.code)
            copy = evolve(result, name=name, paid=False, reused_from=origin)
            # The result goes first, so that a kill cannot leave what looks like a paid run.
            save_result(target := phase.folder / ARMS / name, copy)
            ignore = shutil.ignore_patterns(RESULT)
            shutil.copytree(folder, target, ignore=ignore, dirs_exist_ok=True)
            print(f"{name}: reused from {origin}", flush=True)
            return copy
    return None


def _earlier_arms(phase: Phase) -> Iterator[Path]:
    """Only from tries since the last verdict: a person who goes back wants new runs."""
    for attempt in reversed(phase.history.attempts):
        is_this_phase = (attempt.cycle, attempt.phase) == (phase.cycle, phase.name)
        if not is_this_phase or attempt.verdict or attempt.outcome == UNUSABLE:
            return
        yield from arm_folders(phase.state.tree / attempt.folder)


def _run(order: Order, name: str) -> ArmResult | Blocked:
    phase, reasons = order.phase, []
    for folder in (phase.folder / ARMS / each for each in (name, f"{name}.rerun")):
        left = budget_left(phase)
        if lack := _lack_of_money(phase, left) or shortage(phase, 1):
            return Blocked(f"The {order.arm} arm was not launched. {lack}", lasting=True)
        print(f"{folder.name}: running", flush=True)
        result = launch(order, folder, left)
        if isinstance(result, Blocked):
            return result
        told = (
            f"void: {result.because}" if result.void else f"cited {result.cited} of {result.total}"
        )
        print(f"{folder.name}: {told}", flush=True)
        if not result.void:
            return result
        reasons.append(str(result.because))
        void = evolve(result, because="; then ".join(dict.fromkeys(reasons)))
    return void


def _lack_of_money(phase: Phase, left: float | None) -> str | None:
    if left is None:
        return None
    for run in launches(phase, phase.folder):
        if run.usage.unpriced:
            return unenforceable(f"{run.name} has tokens and no cost", run.model)
    return None if left else "The budget is spent. Raise budget_usd in lab.yaml."
