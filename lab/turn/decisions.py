"""Recording what a person decides."""

from contextlib import AbstractContextManager

from lab.agents.settings import agent_named
from lab.core.record import RESUME
from lab.core.resume import reopen
from lab.crank import Crank
from lab.process import signals
from lab.store.lab import Lab
from lab.store.ledger import append_decision
from lab.store.state import State
from lab.turn.launcher import Launcher


def decide(state: State, kind: str, why: str, **keys: object) -> None:
    """Hold the lock, with no launch left open."""
    fields = {"kind": kind, "why": why, **keys, "time": Launcher.now()}
    append_decision(state.lab, state.repo, state.history, fields)


def holding(lab: Lab, repo: str) -> AbstractContextManager[State]:
    """Hold a repository in order to decide on it."""
    lab.require(repo)
    return Crank(lab, Launcher()).holding(repo)


def chosen(agent: str | None, model: str | None) -> dict[str, str]:
    return {key: value for key, value in (("agent", agent), ("model", model)) if value}


def resume(
    state: State, why: str, cycles: int | None, back_to: str | None, choices: dict[str, str]
) -> bool:
    """Returns whether it does more than record `why`."""
    agent_named(state.settings, choices.get("agent"))
    opened = reopen(state.plans, state.history, state.position, cycles, back_to)
    with signals.deferred():
        decide(state, RESUME, why, **opened, **choices)
    return bool(opened["opens"] or choices or cycles)
