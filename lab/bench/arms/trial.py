"""Running pairs of arms: one at a time, within the money, and none that has already finished."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from lab.agents.call import obstacles
from lab.bench.arms.arm import Order, launch
from lab.bench.arms.prompt import arm_prompt
from lab.bench.arms.results import (
    ARMS,
    BASELINE,
    RESULT,
    TOOL,
    ArmResult,
    Pair,
    arm_folders,
    cost_of,
    is_intact,
    load_result,
    save_result,
)
from lab.bench.arms.subject import absent_programs, subject_of
from lab.bench.scenario import Scenario
from lab.bench.scoring.paths import Paths
from lab.core.cost import unenforceable
from lab.core.plan import PROMPT
from lab.core.record import UNUSABLE
from lab.git.pin import Pin
from lab.store.files import shown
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


def trial_obstacles(phase: Phase) -> list[str]:
    agent, subject = phase.agent, subject_of(phase.lab, phase.settings)
    found = obstacles(phase.lab, agent, phase.model) + absent_programs(phase.lab, subject)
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


class Trial:
    def __init__(
        self, phase: Phase, scenario: Scenario, pin: Pin, index: Path, wall: float
    ) -> None:
        self.phase = phase
        self.scenario = scenario
        self.paths = Paths(pin.files)
        self.index = index
        self.wall = wall
        self.subject = subject_of(phase.lab, phase.settings)

    def run(self, pairs: int) -> list[Pair] | Blocked:
        if found := trial_obstacles(self.phase):
            return Blocked("\n".join(found))
        results = []
        for pair in range(1, pairs + 1):
            for arm in (BASELINE, TOOL):
                order, name = self._order(arm, pair), arm if pairs == 1 else f"{arm}-{pair}"
                result = self._reuse(order, name) or self._run(order, name)
                if isinstance(result, Blocked):
                    return result
                results.append(result)
        return list(map(Pair, results[::2], results[1::2]))

    def _order(self, arm: str, pair: int) -> Order:
        phase, scenario, subject = self.phase, self.scenario, self.subject
        steps = (step.prompt for step in scenario.steps)
        prompt = arm_prompt(steps, subject.hint if arm == TOOL else "")
        terms = (
            (arm, pair, prompt, [row.at for row in scenario.gold], self.wall),
            (phase.agent.name, phase.agent.command, phase.model),
            # Mending a subject's command is no reason to pay for the baseline again.
            subject._replace(where="") if arm == TOOL else subject.name,
        )
        digest = hashlib.sha256(json.dumps(terms).encode()).hexdigest()
        known = self.wall, scenario, subject, self.paths, self.index
        return Order(arm, pair, prompt, digest, *known)

    def _reuse(self, order: Order, name: str) -> ArmResult | None:
        for folder in self._earlier_arms():
            result = load_result(folder, self.phase.settings.prices)
            if result.terms == order.terms and is_intact(folder, result):
                origin = result.reused_from or str(folder.relative_to(self.phase.state.tree))
                copy = evolve(result, name=name, paid=False, reused_from=origin)
                # The result goes first, so that a kill cannot leave what looks like a paid run.
                save_result(target := self.phase.folder / ARMS / name, copy)
                ignore = shutil.ignore_patterns(RESULT)
                shutil.copytree(folder, target, ignore=ignore, dirs_exist_ok=True)
                print(f"{name}: reused from {origin}", flush=True)
                return copy
        return None

    def _earlier_arms(self) -> Iterator[Path]:
        """Only from tries since the last verdict: a person who goes back wants new runs."""
        phase = self.phase
        for attempt in reversed(phase.history.attempts):
            is_this_phase = (attempt.cycle, attempt.phase) == (phase.cycle, phase.name)
            if not is_this_phase or attempt.verdict or attempt.outcome == UNUSABLE:
                return
            yield from arm_folders(phase.state.tree / attempt.folder)

    def _run(self, order: Order, name: str) -> ArmResult | Blocked:
        reasons = []
        for folder in (self.phase.folder / ARMS / each for each in (name, f"{name}.rerun")):
            left = budget_left(self.phase)
            if lack := self._lack_of_money(left) or shortage(self.phase, 1):
                return Blocked(f"The {order.arm} arm was not launched. {lack}")
            print(f"{folder.name}: running", flush=True)
            result = launch(self.phase, order, folder, left)
            if isinstance(result, Blocked):
                return result
            how = f"cited {result.cited} of {result.total}"
            print(f"{folder.name}: {f'void: {result.because}' if result.void else how}", flush=True)
            if not result.void:
                return result
            reasons.append(str(result.because))
        return Blocked(
            f"The {order.arm} arm was void twice, so there is no result: "
            f"{'; then '.join(dict.fromkeys(reasons))}. Its logs are in {shown(folder)}. "
            "Mend the cause; the next try reuses the arms that finished."
        )

    def _lack_of_money(self, left: float | None) -> str | None:
        if left is None:
            return None
        for run in launches(self.phase, self.phase.folder):
            if run.usage.unpriced:
                return unenforceable(f"{run.name} has tokens and no cost", run.model)
        return None if left else "The budget is spent. Raise budget_usd in lab.yaml."
