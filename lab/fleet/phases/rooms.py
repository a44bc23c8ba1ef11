"""The clean rooms of a ticket's phase: confined as its agent is, and ended before its wall."""

import time

from lab.agents.confinement import absent_sandbox, confinement, confining_agent
from lab.core.plan import SETUP_LOG
from lab.fleet.phases.phase import TicketPhase
from lab.formats import LabError
from lab.gates.memory import Memory
from lab.gates.room import Fittings, Rooms
from lab.process.command import Reach
from lab.process.locks import Floor
from lab.store.lab import INTERNAL
from lab.turn.held_out import out_of_sight
from lab.turn.progress import note_setup
from lab.turn.setup import setup_of


def rooms_for(phase: TicketPhase) -> Rooms:
    lab, settings, state, clone = phase.lab, phase.settings, phase.state, phase.checkout.clone
    agent = confining_agent(state)
    if absent := absent_sandbox(agent):
        raise LabError(absent)
    reach = confinement(lab, settings, agent)
    reach = reach and reach.plus(Reach(readable=(clone,), hidden=out_of_sight(state)))
    log, name = phase.folder / SETUP_LOG, phase.checkout.folder.name
    # Short of the wall, so that the phase can still say what happened.
    until = time.monotonic() + 0.9 * state.plans.plans[phase.assignment.phase].wall
    # Not the branch's tip: what is merged there is an agent's work, which nobody has accepted.
    setup = setup_of(state, reach, base=phase.branch.pin)
    fittings = Fittings(setup, log, name, until=until, tell=note_setup)
    floor = Floor(lab.root / INTERNAL / ".judging.lock")
    return Rooms(fittings, Memory(clone.with_name("results")), floor)
