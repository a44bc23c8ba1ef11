"""`-budget` and `-for`: how much a fleet, a study or a whole lab may spend, and for how long."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from lab.core.cost import dollars, unenforceable
from lab.core.record import BUDGET, GO_ON, PRICE, STOP, TIME, Attempt
from lab.formats import LabError, format_duration
from lab.store import inbox
from lab.store.job import unpriced
from lab.store.state import State
from lab.turn.steering import catch_up, recorded

FLAG = "-budget"


class Limit(NamedTuple):
    """One that has been reached. `why` is the fact and the remedy."""

    kind: str
    why: str


class Allowance(NamedTuple):
    """`budget` is for all that the ledgers hold, so that a kill does not renew it.

    `seconds` count from the Unix time `since`. `besides` was spent by those that take no turn.
    `group` is the verb whose ledgers share it, `fleet` or `study`, unless the whole lab's do.
    """

    budget: float | None = None
    seconds: float = 0
    since: float = 0
    besides: float = 0
    group: str = ""

    @property
    def deadline(self) -> float:
        return self.since + self.seconds

    @property
    def deadline_text(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(self.deadline))
        return f"{when} (-for {format_duration(self.seconds)})"

    @property
    def is_overdue(self) -> bool:
        return bool(self.seconds) and time.time() >= self.deadline

    @property
    def terms(self) -> dict[str, float | None]:
        """As a record has them."""
        return {"budget_usd": self.budget, "for_seconds": self.seconds or None}

    def reached(self, states: Collection[State]) -> Limit | None:
        if self.budget is not None:
            if (spent := round(self.besides + cost_of(states), 9)) >= self.budget:
                whose = self.group or "lab"
                fact = f"the {whose}'s budget of {dollars(self.budget)} is spent ({dollars(spent)})"
                return Limit(BUDGET, f"{fact}. The same command with a larger {FLAG} goes on.")
            for state in states:
                if attempt := unpriced(state):
                    fact = f"{state.repo}/{attempt.file} has tokens and no cost"
                    return Limit(PRICE, unenforceable(fact, attempt.model, FLAG))
        if self.is_overdue:
            fact = f"the time is up (-for {format_duration(self.seconds)})"
            return Limit(TIME, f"{fact}. The same command goes on.")
        return None

    def spares(self, state: State) -> bool:
        """The lab's own phases cost nothing, so work that is paid for is still judged and merged.

        Only advice is also handed over after the deadline.
        """
        plan = state.plans.plans.get(state.position.awaiting or "")
        is_free = plan and plan.is_the_labs and not plan.uses_agent
        is_in_time = state.admission.advisory or not self.is_overdue
        return bool(is_free and is_in_time and state.history.attempts)

    def blind_spot(self, attempt: Attempt) -> str | None:
        """What to say if a budget, this one or `budget_usd`, cannot see what a launch spent."""
        usage, has_budget = attempt.usage, (self.budget, attempt.budget_usd) != (None, None)
        is_unseen = usage.partial or (usage.cost_usd is None and not usage.tokens)
        if has_budget and is_unseen and attempt.verdict and attempt.agent:
            return (
                f"The agent {attempt.agent} did not report all that it spent, and a budget counts "
                "only what is reported."
            )
        return None

    def halted(self, state: State, limit: Limit) -> State:
        """Parked, so that its ledger says why the night ended."""
        keys = {"limit": limit.kind, "whole_fleet": bool(self.group), **self.terms}
        return recorded(state, STOP, limit.why, **keys)

    def renewed(self, states: Iterable[State]) -> list[State]:
        """`states`, free of the stops that this command lifts."""
        states = list(map(self._caught_up, states))
        limit = self.reached(states)
        return [self._lifted(state, limit) for state in states]

    def _caught_up(self, state: State) -> State:
        """What a killed launch spent counts too, and a letter may hold a stop to lift."""
        is_uncounted = state.inflight and self.budget is not None
        if is_uncounted or inbox.letters(state.lab, state.repo):
            with suppress(LabError):  # its turn will say what is wrong
                catch_up(state.lab, state.repo)
                return state.again()
        return state

    def _lifted(self, state: State, limit: Limit | None) -> State:
        stop = state.history.stop
        # A group lifts all but the stop of one member. `repo -all` lifts only its own.
        if not stop or stop.needs_resume or (stop.whole_fleet and not self.group):
            return state
        if limit and limit.why == stop.why:
            return state
        command = self.group or "repo -all"
        return recorded(state, GO_ON, f"`{command}` was run again.")


def cost_of(states: Iterable[State]) -> float:
    return sum(state.position.spent.cost_usd or 0 for state in states)
