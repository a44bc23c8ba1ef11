"""Running pairs of arms: one at a time, within the money, and none that has already finished."""

import hashlib
import json
import shutil
from pathlib import Path

from attrs import evolve

from lab.agents.readiness import obstacles
from lab.bench.arms.arm import Order, launch
from lab.bench.arms.prompt import arm_prompt
from lab.bench.arms.results import (
    ARMS,
    BASELINE,
    PROMPT,
    RESULT,
    TOOL,
    ArmResult,
    Pair,
    is_intact,
    load_result,
    save_result,
)
from lab.bench.arms.subject import subject_obstacles, subject_of
from lab.bench.scenario import Scenario
from lab.bench.scoring.paths import Paths
from lab.core.record import UNUSABLE
from lab.git.pin import Pin
from lab.store.files import shown
from lab.turn.phase import Blocked, Phase

PAID_RUNS = 40
BENCH_PAIRS = 2


def launches(folder: Path) -> list[ArmResult | None]:
    """Every paid run under `folder`. None stands for one that was killed without a result."""
    results = (load_result(prompt.parent) for prompt in folder.glob(f"**/{ARMS}/*/{PROMPT}"))
    return [result for result in results if result is None or result.paid]


def budget_left(phase: Phase) -> float | None:
    if phase.budget_usd is None:
        return None
    spent = sum(run.cost_usd or 0 for run in launches(phase.folder) if run)
    return max(0, round(phase.budget_usd - spent, 9))


def trial_obstacles(phase: Phase) -> list[str]:
    agent = obstacles(phase.lab, phase.settings, phase.agent, phase.model)
    return agent + subject_obstacles(subject_of(phase.lab, phase.settings), phase.agent)


def shortage(phase: Phase, needed: int) -> str | None:
    used = len(launches(phase.lab.tree(phase.repo)))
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
        self.commit = pin.commit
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
            (phase.agent, phase.settings.agent(phase.agent).command, phase.model),
            # Mending a subject's command is no reason to pay for the baseline again.
            subject._replace(where="") if arm == TOOL else subject.name,
        )
        digest = hashlib.sha256(json.dumps(terms).encode()).hexdigest()
        return Order(
            arm,
            pair,
            prompt,
            digest,
            self.wall,
            scenario,
            subject,
            self.paths,
            self.index,
            self.commit,
        )

    def _reuse(self, order: Order, name: str) -> ArmResult | None:
        """Only from tries since the last verdict: a person who goes back wants new runs."""
        phase = self.phase
        for attempt in reversed(phase.history.attempts):
            if (attempt.cycle, attempt.phase) != (phase.cycle, phase.name):
                break
            if attempt.verdict or attempt.outcome == UNUSABLE or not attempt.folder:
                break
            tree = phase.lab.tree(phase.repo)
            for folder in (
                found.parent for found in (tree / attempt.folder).glob(f"{ARMS}/*/{RESULT}")
            ):
                result = load_result(folder)
                if result and result.terms == order.terms and is_intact(folder, result):
                    origin = result.reused_from or str(folder.relative_to(tree))
                    copy = evolve(result, name=name, paid=False, reused_from=origin)
                    # The result goes first, so that a kill cannot leave what looks like a paid run.
                    save_result(target := phase.folder / ARMS / name, copy)
                    ignore = shutil.ignore_patterns(RESULT)
                    shutil.copytree(folder, target, ignore=ignore, dirs_exist_ok=True)
                    print(f"{name}: reused from {origin}", flush=True)
                    return copy
        return None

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
            figures = f"cited {result.cited} of {result.total}"
            print(
                f"{folder.name}: {f'void: {result.because}' if result.void else figures}",
                flush=True,
            )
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
        for run in filter(None, launches(self.phase.folder)):
            if run.cost_usd is None and (run.input_tokens or run.output_tokens):
                return (
                    f"The budget cannot be enforced: {run.name} reported tokens but no cost. "
                    f"Give the model {run.model or 'default'} a price under `prices:` in lab.yaml."
                )
        return None if left else "The budget is spent. Raise budget_usd in lab.yaml."
