"""Driving many repositories, each turn in a process of its own."""

from contextlib import closing
from typing import NamedTuple

from lab.agents.confinement import missed_sandbox
from lab.agents.settings import read_agents
from lab.core.position import Standing
from lab.crank import Turn
from lab.process import signals
from lab.store import lock
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_states
from lab.turn.allowance import Allowance, cost_of
from lab.turn.cluster import Cluster
from lab.turn.driver import ALL_NIGHT, NEVER, Audience, Driver, Schedule
from lab.turn.forks import Forks


class Pace(NamedTuple):
    """The flags -jobs, -on and -wait."""

    jobs: int | None
    on: str | None
    wait: bool


def executor_on(lab: Lab, address: str | None, audience: Audience) -> "closing[Cluster | Forks]":
    return closing(Cluster(lab, address, audience.note) if address else Forks(audience.note))


def turn_all(
    lab: Lab,
    settings: Settings,
    audience: Audience,
    schedule: Schedule,
    pace: Pace,
    allowance: Allowance,
) -> int:
    """`repo -all`. Returns the lowest exit code of a repository that is not finished."""
    states, busy, standings = [], [], set()
    for repo, state in read_states(lab, settings):
        if isinstance(state, State) and not state.running:
            states.append(state)
        else:
            busy += [state] if isinstance(state, State) else []
            error = lock.busy(repo) if isinstance(state, State) else state
            audience.error(repo, error)
            if not (isinstance(state, State) and state.admission.advisory):
                standings.add(Standing.of(error))
    if not (states or busy or standings):
        audience.note("This lab has no repository yet. Admit one with `sense-lab repo PATH`.")
    if not pace.on:  # a worker speaks for its own machine
        for missed in _missed_sandboxes(settings, states):
            audience.note_once(missed)
    allowance = allowance._replace(besides=cost_of(busy))
    patience = ALL_NIGHT if pace.wait else NEVER
    with executor_on(lab, pace.on, audience) as executor:
        driver = Driver(
            allowance.renewed(states), audience, patience, schedule, allowance=allowance
        )
        driver.run(executor, pace.jobs)
    signals.check()
    for repo, state in driver.states.items():
        turn = driver.given_up.get(repo) or Turn(state.position.standing, state)
        if not state.admission.advisory:
            standings.add(turn.standing)
        if repo not in driver.last:
            audience.turn(turn)
    # One that is still ready is a ticket held back by another, whose standing says why.
    stopped = standings - {Standing.FINISHED, Standing.READY}
    return min((standing.exit for standing in stopped), default=Standing.FINISHED.exit)


def _missed_sandboxes(settings: Settings, states: list[State]) -> list[str]:
    ready = (state for state in states if state.position.standing == Standing.READY)
    names = {settings.cast(p, s.chosen("agent"), None)[0] for s in ready for p in s.plans.plans}
    agents = (agent for name, agent in settings.section(read_agents).items() if name in names)
    return list(filter(None, map(missed_sandbox, agents)))
