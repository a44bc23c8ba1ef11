"""Where a repository stands: a function of the graph, the run tree and the records.

The position routes from the last record. Earlier ones are only counted.
"""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Literal, NamedTuple

from lab.core.cost import Usage, dollars, total
from lab.core.graph import Graph
from lab.core.history import History
from lab.core.plan import AGAIN, AUTO, FINISH, PARK, REDO
from lab.core.planset import PlanSet
from lab.core.record import BLOCKED, INTERRUPTED, REFUSALS, RESUME, UNCHARGED, Attempt, Decision
from lab.formats import Exit, LabError, brief, counted

# Whether a phase's artifact is in this cycle's folder though the lab never launched it.
KeptByHand = Callable[[int, str], bool]
ParkCause = Literal["tries", "budget", "ceiling", "route", "stop"]
_TABLE_WIDTH = 700


class Standing(StrEnum):
    """Where a repository stands, in one word. docs/loop.md says what each means."""

    # A position, from the ledger alone.
    READY = "ready"
    WAITING = "waiting"
    FINISHED = "finished"
    PARKED = "parked"
    UNUSABLE = "unusable"
    MISSING = "missing"
    STALLED = "stalled"
    # What one turn can add to that.
    ADVANCED = "advanced"
    BLOCKED = "blocked"
    INTERRUPTED = "interrupted"
    BUSY = "busy"
    ERROR = "error"
    USAGE = "usage"

    @property
    def exit(self) -> int:
        return 0 if self is Standing.ADVANCED else int(Exit[self.upper()])

    @staticmethod
    def of(error: LabError) -> "Standing":
        return Standing[error.code.name]


class Position(NamedTuple):
    """Where a repository stands. `awaiting` is the phase that is owed, or that `resume` would try.

    `gist` is `because` for a reader who already sees that phase. `cause` is the kind of park.
    """

    standing: Standing
    cycle: int
    ceiling: int
    awaiting: str | None
    because: str
    gist: str
    cause: ParkCause | None = None
    rejections: tuple[Attempt, ...] = ()
    spent: Usage = Usage()

    @property
    def owes(self) -> bool:
        """Whether a phase is to run next, by itself or by hand."""
        return self.standing in (Standing.READY, Standing.WAITING)

    @property
    def stopped(self) -> bool:
        """Whether it stands until a person's `resume`."""
        return not self.owes and self.standing != Standing.FINISHED

    def after(self, attempt: Attempt) -> Standing:
        """Of the turn that has just recorded `attempt`, and so reached this position."""
        if attempt.outcome == INTERRUPTED and self.cause != "stop":
            return Standing.INTERRUPTED
        if attempt.outcome == BLOCKED and self.standing != Standing.PARKED:
            return Standing.BLOCKED
        return Standing.ADVANCED if self.standing == Standing.READY else self.standing

    def parked(self, cause: ParkCause, because: str) -> "Position":
        """With its phase still awaited."""
        return self._replace(standing=Standing.PARKED, because=because, gist=because, cause=cause)


def locate(
    plans: PlanSet,
    history: History,
    kept_by_hand: KeptByHand = lambda _cycle, _phase: False,
    budget: float | None = None,
) -> Position:
    last = next((e for e in reversed(history.events) if isinstance(e, Attempt) or e.goes_to), None)
    position = _Router(plans, history, kept_by_hand).leave(last)
    spent = total(attempt.usage for attempt in history.attempts)
    # The budget at the last launch counts too, so that this park also stands until `resume`.
    budgets = [budget, last.budget_usd if isinstance(last, Attempt) else None]
    limit = min((amount for amount in budgets if amount is not None), default=None)
    if position.owes and limit is not None and (spent.cost_usd or 0) >= limit:
        because = (
            f"the budget of {dollars(limit)} is spent ({dollars(spent.cost_usd or 0)}). "
            "Raise budget_usd in lab.yaml, then resume."
        )
        position = position.parked("budget", because)
    if position.owes and (stop := history.stop):
        what = "its fleet" if stop.whole_fleet else "it"
        said = f": {brief(stop.why).rstrip('.')}" if stop.why else ""
        because = stop.why if stop.limit else f"a person stopped {what}{said}."
        position = position.parked("stop", because)
    rejections = tuple(filter(plans.is_rejection, history.attempts))
    return position._replace(rejections=rejections, spent=spent)


def failures(history: History, cycle: int) -> int:
    """How many cycles before `cycle` were spent on the task as it now reads."""
    return cycle - _present_task(history)[0]


def opening(graph: Graph, history: History, cycle: int) -> str:
    """The first phase of a cycle that follows a failed one."""
    first, attempts = _present_task(history)
    asked = {attempt.phase for attempt in attempts if attempt.outcome not in UNCHARGED}
    due = (phase for phase, count in graph.after_failures.items() if cycle - first >= count)
    return next((phase for phase in due if phase not in asked), graph.start)


def _present_task(history: History) -> tuple[int, list[Attempt]]:
    """The cycle in which it began, and its attempts. Consent to a new text starts afresh."""
    first, text, attempts = 1, None, list[Attempt]()
    for event in history.events:
        if isinstance(event, Attempt):
            attempts.append(event)
        elif event.brief_sha256 not in (None, text):
            first, text, attempts = event.goes_to[0] if event.goes_to else 1, event.brief_sha256, []
    return first, attempts


def account(attempt: Attempt) -> str:
    """What came of an attempt, in a sentence."""
    return f"{attempt.phase} {_deed(attempt)}"


def _deed(attempt: Attempt) -> str:
    table = brief(attempt.table, _TABLE_WIDTH)
    if attempt.outcome and attempt.by_lab:  # the lab writes a whole sentence about the phase
        deed = table.removeprefix(f"{attempt.phase} ")
    else:
        deed = f"said {attempt.verdict}" if attempt.verdict else f"was {attempt.outcome}"
        deed += f": {table}" if table else ""
    return deed if deed.endswith((".", "!", "?")) else f"{deed}."


class _Router:
    def __init__(self, plans: PlanSet, history: History, kept_by_hand: KeptByHand) -> None:
        self.plans = plans
        self.graph = plans.graph
        self.history = history
        self.kept_by_hand = kept_by_hand
        self.ceiling = history.ceiling_for(self.graph.ceiling) + history.added_cycles
        self.passed: set[tuple[int, str]] = set()

    def leave(self, last: Attempt | Decision | None) -> Position:
        if last is None:
            return self.follow(1, "", self.graph.first, "")
        if isinstance(last, Decision):
            cycle, phase = last.goes_to or (1, self.graph.first)
            if phase == FINISH:
                return self.follow(cycle, "", FINISH, brief(last.why))
            self.require_known(last, phase)
            said = (
                "A person resumed it"
                if last.kind == RESUME
                else f"Its last record is the {last.kind}"
            )
            return self.owe(cycle, phase, f"{said}: {brief(last.why)}")
        self.require_known(last, last.phase)
        cycle, told = last.during, account(last)
        if last.outcome in UNCHARGED:
            uncharged = "Nothing was charged." if last.outcome == BLOCKED else ""
            return self.owe(cycle, last.phase, f"{told} {uncharged}")
        if target := self.plans.route(last):
            return self.follow(cycle, last.phase, target, told)
        if last.outcome in REFUSALS:
            standing = Standing(last.outcome)
            return Position(standing, cycle, self.ceiling, last.phase, told, _deed(last))
        raise LabError(
            f'{last.file}: the graph has no route for "{brief(last.result, 60)}" from '
            f"{last.phase}. Give the plan set that verdict and its route again."
        )

    def require_known(self, record: Attempt | Decision, phase: str) -> None:
        if phase not in self.graph.routes:
            raise LabError(
                f'{record.file}: the graph has no phase "{brief(phase, 60)}". '
                "Give the plan set that phase again."
            )

    def follow(self, cycle: int, origin: str, target: str, told: str) -> Position:
        while True:
            if target == FINISH:
                return Position(Standing.FINISHED, cycle, self.ceiling, None, told, told)
            if target in (AGAIN, PARK) and cycle >= self.ceiling:
                closing = self.graph.at_ceiling
                if target == AGAIN and closing not in (None, origin):
                    target = closing or target
                elif target == AGAIN or (origin == closing and self.ran_out(cycle)):
                    spent = f"the ceiling of {counted(self.ceiling, 'cycle')} is spent."
                    return self.park(cycle, "ceiling", f"{spent} {told}")
            if target == PARK:
                return self.park(cycle, "route", told)
            if target == REDO and self.redos(cycle) > self.graph.redos:
                spent = f"the {counted(self.graph.redos, 'redo')} of cycle {cycle} ran out."
                return self.park(cycle, "route", f"{spent} {told}")
            if target == AGAIN:
                cycle, target = cycle + 1, opening(self.graph, self.history, cycle + 1)
            elif target == REDO:
                target = self.graph.start
            if not self.counts_as_done(cycle, target):
                return self.within_tries(cycle, target, told)
            self.passed.add((cycle, target))
            told = told or f"{target} was done by hand."
            origin, target = target, self.graph.routes[target][AUTO]

    def counts_as_done(self, cycle: int, phase: str) -> bool:
        if self.plans.plans[phase].emits != (AUTO,) or (cycle, phase) in self.passed:
            return False
        launched = self.history.ran(phase, self.plans.cycle_of(phase, cycle))
        return not launched and self.kept_by_hand(cycle, phase)

    def within_tries(self, cycle: int, phase: str, told: str) -> Position:
        used = 0
        for attempt in self.since_resume(cycle):
            if self.plans.route(attempt) == REDO:
                break
            used += attempt.phase == phase and self.plans.is_charged(attempt)
        if used < self.graph.tries:
            return self.owe(cycle, phase, told)
        gist = f"has had its {counted(used, 'try', 'tries')} in cycle {cycle}. {told}"
        return Position(
            Standing.PARKED, cycle, self.ceiling, phase, f"{phase} {gist}", gist, "tries"
        )

    def owe(self, cycle: int, phase: str, told: str) -> Position:
        if phase in self.graph.by_hand:
            standing, because = Standing.WAITING, f"{phase} is a person's to start. {told}"
        else:
            standing, because = Standing.READY, f"{phase} is next. {told}"
        return Position(standing, cycle, self.ceiling, phase, because.strip(), told.strip())

    def park(self, cycle: int, cause: ParkCause, because: str) -> Position:
        return Position(Standing.PARKED, cycle, self.ceiling, None, because, because, cause)

    def redos(self, cycle: int) -> int:
        return sum(self.plans.route(attempt) == REDO for attempt in self.since_resume(cycle))

    def ran_out(self, cycle: int) -> bool:
        return any(
            a.during == cycle and self.plans.route(a) == AGAIN for a in self.history.attempts
        )

    def since_resume(self, cycle: int) -> Iterator[Attempt]:
        """This cycle's attempts since a person last gave fresh tries, latest first."""
        for event in reversed(self.history.events):
            if isinstance(event, Attempt) and event.during == cycle:
                yield event
            elif isinstance(event, Attempt) or event.goes_to:
                return
