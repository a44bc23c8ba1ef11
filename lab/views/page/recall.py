"""Baseline against tool, for each attempt that ran arms."""

from collections.abc import Iterator
from typing import NamedTuple

from lab.agents.kinds import kind_of
from lab.bench.arms.results import TOOL, ArmResult, results_in
from lab.core.record import Attempt
from lab.store.state import State


class Chart(NamedTuple):
    """One attempt's arms, and every gold row that one of them knew."""

    attempt: Attempt
    arms: list[ArmResult]
    gold: list[str]
    offline: bool


def charts(state: State) -> Iterator[Chart]:
    # Only a command runs arms. What an agent leaves in its own folder measures nothing.
    for attempt in (attempt for attempt in state.history.attempts if attempt.by_command):
        if arms := results_in(state.tree / attempt.folder, state.settings.prices):
            arms.sort(key=lambda arm: (arm.pair, arm.arm == TOOL))  # they run in a random order
            gold = dict.fromkeys(row for arm in arms for row in arm.gold)
            agents = (attempt.agent, *(arm.agent for arm in arms))
            offline = not all(kind_of(agent).has_model for agent in agents)
            yield Chart(attempt, arms, list(gold), offline)


def marks(arm: ArmResult) -> str:
    is_tool = arm.arm == TOOL
    found = {
        "out of clock": arm.out_of_clock,
        "reused": arm.reused_from,
        "never called the tool": is_tool and arm.calls == 0,
        "called the tool": not is_tool and arm.calls,
    }
    return ", ".join(mark for mark, holds in found.items() if holds)
