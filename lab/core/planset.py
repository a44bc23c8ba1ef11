"""A graph and its plans, checked against each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lab.core.graph import Graph
from lab.core.plan import AGAIN, PARK, REDO, Plan
from lab.core.record import REFUSALS, Attempt
from lab.formats import LabError, suggest

# Among a command's facts: on the same inputs, it would only say the same again.
FINAL = "final"


class PlanSet(NamedTuple):
    """A graph and its plans. `rank` orders the phases, and `rejecting` holds (phase, verdict)."""

    graph: Graph
    plans: dict[str, Plan]
    rank: dict[str, int]
    rejecting: frozenset[tuple[str, str | None]]

    def route(self, attempt: Attempt) -> str | None:
        if attempt.trespass:
            return None
        target = self.graph.routes.get(attempt.phase, {}).get(attempt.result)
        leads_back = target in self.rank and self.rank[target] <= self.rank[attempt.phase]
        if leads_back and attempt.facts.get(FINAL) is True:
            closing = self.graph.at_ceiling
            return PARK if closing in (None, attempt.phase) else closing
        return target

    def is_rejection(self, attempt: Attempt) -> bool:
        if attempt.phase in self.graph.after_failures:  # it judges no work
            return attempt.verdict in self.plans[attempt.phase].rejects
        return attempt.outcome in REFUSALS or (attempt.phase, attempt.verdict) in self.rejecting

    def is_charged(self, attempt: Attempt) -> bool:
        tried = attempt.verdict is not None or attempt.outcome in REFUSALS
        return tried and self.route(attempt) != REDO

    def cycle_of(self, phase: str, during: int) -> int:
        """The cycle that its verdict and its record say."""
        return 1 if phase in self.graph.once else during

    def folder(self, cycle: int, phase: str, number: int = 1) -> str:
        """Where a try's files are, within the run tree."""
        name = phase if number == 1 else f"{phase}.{number}"
        return name if phase in self.graph.once else f"{cycle}/{name}"


def assemble(
    graph: Graph, plans: Sequence[Plan], known: Sequence[str] = (), complete: bool = True
) -> PlanSet:
    """Raises the problems already `known`, and every further one. `complete` is false if some plan
    could not be read, so that its absence is not reported as well."""
    by_phase: dict[str, Plan] = {}
    problems = list(known)
    for plan in plans:
        if (first := by_phase.setdefault(plan.phase, plan)) is not plan:
            problems.append(
                f"{plan.places['phase']}: {first.places['phase']} is also the plan of "
                f"{plan.phase}. Keep one."
            )
    rank = {phase: at for at, phase in enumerate(dict.fromkeys([*graph.order(), *graph.routes]))}
    problems += _mismatches(graph, by_phase, complete)
    if by_phase.keys() == graph.routes.keys():
        problems += _unwritten(graph, by_phase, rank)
    if problems:
        raise LabError(*dict.fromkeys(problems))
    rejecting = frozenset(
        (plan.phase, verdict)
        for plan in plans
        for verdict in plan.emits
        if _sends_back(plan, verdict, graph.routes[plan.phase][verdict], rank)
    )
    return PlanSet(graph, by_phase, rank, rejecting)


def _sends_back(plan: Plan, verdict: str, target: str, rank: dict[str, int]) -> bool:
    # A phase with one verdict judges nothing: a repair may lead back to its check.
    backwards = len(plan.emits) > 1 and rank.get(target, len(rank)) <= rank[plan.phase]
    return backwards or target in (AGAIN, REDO) or verdict in plan.rejects


def _mismatches(graph: Graph, plans: dict[str, Plan], complete: bool) -> Iterator[str]:
    for phase, plan in plans.items():
        if phase not in graph.routes:
            yield (
                f"{plan.places['phase']}: {phase} is unreachable: graph.yaml has no routes for it. "
                f"Add them, or correct the name. {suggest(phase, graph.routes)}"
            )
    for phase, routes in graph.routes.items():
        if phase not in plans:
            if complete:
                yield f"{graph.places[phase]}: {phase} has no plan. Write {phase}.md beside it."
            continue
        emits, declared = plans[phase].emits, plans[phase].places["emits"]
        for verdict in emits:
            if verdict not in routes:
                yield (
                    f"{graph.places[phase]}: {phase} emits {verdict} ({declared}), which has no "
                    f"route. Add `{verdict}: ...` here."
                )
        for verdict in routes:
            if verdict not in (*emits, *REFUSALS):
                yield (
                    f"{graph.places[phase, verdict]}: {phase} never emits {verdict} ({declared}). "
                    f"{suggest(verdict, (*emits, *REFUSALS))}"
                )


def _unwritten(graph: Graph, plans: dict[str, Plan], rank: dict[str, int]) -> Iterator[str]:
    def precedes(writer: str, reader: str) -> bool:
        return rank[writer] < rank[reader] or reader in graph.reachable(*graph.following(writer))

    for phase, plan in plans.items():
        for name in plan.reads:
            if not any(other.writes == name and precedes(by, phase) for by, other in plans.items()):
                earlier = [other.writes for by, other in plans.items() if precedes(by, phase)]
                remedy = suggest(name, earlier) if earlier else "Remove it."
                yield f'{plan.places["reads"]}: no earlier phase writes "{name}". {remedy}'
