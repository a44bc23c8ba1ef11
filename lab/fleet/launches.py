"""How often a ticket will still launch an agent, for the person who is asked to consent."""

from typing import NamedTuple

from lab.fleet.intake import Intake
from lab.fleet.review import reviewers
from lab.store.state import State


class Launches(NamedTuple):
    """The `usual` is for work that passes at once."""

    usual: int
    most: int


def launches_ahead(intake: Intake, id: str) -> Launches:
    plans, graph = intake.plans, intake.plans.graph
    usual = [graph.start, *reviewers(plans)]
    usual += ["specify"] if intake.tickets[id].tests == "new" else []
    cycles = intake.ceiling or graph.ceiling
    if id in intake.members and not intake.is_edited(id):
        state = intake.members[id].state
        if not (cycles := _cycles_left(state, intake.repairs)):
            return Launches(0, 0)
        position, verdicts = state.position, (a for a in state.history.attempts if a.verdict)
        now = position.cycle if position.awaiting else None
        done = {a.phase for a in verdicts if a.during == now or a.phase in graph.once}
        usual = [phase for phase in usual if phase not in done or phase == position.awaiting]
    # Every phase may use all its tries, in every redo of every cycle.
    phases = sum(plan.uses_agent for plan in plans.plans.values())
    return Launches(len(usual), cycles * phases * graph.tries * (graph.redos + 1))


def _cycles_left(state: State, repairs: int | None) -> int:
    """With the one under way, once this command has lifted what it lifts."""
    position, stop = state.position, state.history.stop
    more = (
        0 if repairs is None else repairs + 1 - (state.history.ceiling or state.plans.graph.ceiling)
    )
    further = max(0, position.ceiling + more - position.cycle)
    if position.cause == "ceiling":
        return further
    is_lifted = position.cause == "stop" and stop and not stop.needs_resume
    return further + 1 if position.owes or is_lifted else 0
