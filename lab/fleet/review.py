"""Who reviews a ticket's work, and whether they have passed it. The plan set's graph says who."""

from collections.abc import Mapping, Sequence

from lab.core.planset import PlanSet
from lab.core.record import UNCHARGED, Attempt

VERIFY, DECIDE = "verify", "decide"
_SHIPPED = ("adversary", "review")


def reviewers(plans: PlanSet) -> list[str]:
    """The agent phases between `verify` and `decide` that emit PASS and FAIL.

    A command there is one too if its FAIL `rejects` the work. The shipped two count whatever a
    copy of the set has made of them, so that no edit turns their FAIL into a merge.
    """
    graph = plans.graph
    if VERIFY not in graph.routes:
        return []
    found = []
    for phase in graph.reachable(VERIFY, avoiding=DECIDE):
        plan = plans.plans[phase]
        judges = {"PASS", "FAIL"} <= set(plan.emits) and (not plan.run or "FAIL" in plan.rejects)
        if (judges or phase in _SHIPPED) and DECIDE in graph.reachable(phase, avoiding=VERIFY):
            found.append(phase)
    return found


def judgments(attempts: Sequence[Attempt], commit: str) -> dict[str, Attempt]:
    """Each phase's last word on `commit`, since it was implemented."""
    latest: dict[str, Attempt] = {}
    for attempt in reversed(attempts):
        if attempt.verdict and attempt.phase == "implement":
            break
        if attempt.commit == commit and attempt.outcome not in UNCHARGED:
            latest.setdefault(attempt.phase, attempt)
    return latest


def objections(plans: PlanSet, latest: Mapping[str, Attempt]) -> list[str]:
    """Why the commit is not blessed. Every phase on its way from `verify` must have spoken."""
    way: dict[str, str] = {}
    phase = VERIFY
    while phase != DECIDE:
        if phase not in latest:
            return [f"{phase} said nothing"]
        way[phase], target = latest[phase].result, plans.route(latest[phase]) or ""
        if target in way or target not in plans.plans:  # a person went on to `decide` all the same
            return [f"{phase} said {way[phase]}"]
        phase = target
    said = {name: latest[name].result for name in reviewers(plans) if name in latest}
    found = [f"{name} said {word}" for name, word in said.items() if word != "PASS"]
    is_excused = way[VERIFY] == "SUSPECT" and "BENIGN" in way.values()
    if way[VERIFY] != "GREEN" and not is_excused:
        found.insert(0, f"verify said {way[VERIFY]}")
    return found
