"""The launches that a fleet has ahead of it, for the person who is asked to consent."""

from contextlib import suppress
from typing import NamedTuple

from lab.agents.access import require_price
from lab.fleet.intake import Intake
from lab.fleet.review import reviewers
from lab.fleet.umbrella import is_ripe, on_the_branch, read_umbrella
from lab.formats import LabError
from lab.store.state import State
from lab.turn.allowance import FLAG


class Launches(NamedTuple):
    """The `usual` is for work that passes at once."""

    usual: int
    most: int


def launches_ahead(intake: Intake) -> Launches:
    each = [_of_ticket(intake, id) for id in intake.unmerged]
    closing = all(launches.most for launches in each) and _umbrella_is_owed(intake)
    return Launches(
        sum(one.usual for one in each) + closing, sum(one.most for one in each) + closing
    )


def require_prices(intake: Intake) -> None:
    """For -budget, before anything is spent."""
    for cast in intake.casts().values():
        for agent, ladder in cast:
            for model in ladder:
                require_price(agent, model, intake.settings, FLAG)


def _of_ticket(intake: Intake, id: str) -> Launches:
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
    agents = {phase for phase, plan in plans.plans.items() if plan.uses_agent}
    advisers = agents.intersection(graph.after_failures)
    most = cycles * len(agents - advisers) * graph.tries * (graph.redos + 1)
    asked = [p for p in advisers if id in intake.members or cycles > graph.after_failures[p]]
    return Launches(len(usual), most + len(asked))


def _umbrella_is_owed(intake: Intake) -> bool:
    """Once the tickets that are left have been merged."""
    merged = on_the_branch(intake.members)
    known = [intake.members.get(id) for id in (*(member.id for member in merged), *intake.unmerged)]
    is_owed = len(known) > 1 and not all(m and m.is_from_first_release for m in known)
    if is_owed and not intake.unmerged:
        with suppress(LabError):  # the fleet's row says what is wrong
            last = read_umbrella(intake.lab, intake.name, intake.settings)
            is_owed = is_ripe(intake.members) and not (last and last.has_read(merged))
    return is_owed


def _cycles_left(state: State, repairs: int | None) -> int:
    """With the one under way, once this command has lifted what it lifts."""
    position, stop = state.position, state.history.stop
    ceiling = position.ceiling if repairs is None else repairs + 1 + state.history.added_cycles
    further = max(0, ceiling - position.cycle)
    if position.cause == "ceiling":
        return further
    is_lifted = position.cause == "stop" and stop and not stop.needs_resume
    return further + 1 if position.owes or is_lifted else 0
