"""minibench, preflight, validate and bench: the phases that launch arms, or clear the way."""

from lab.agents.access import billing
from lab.bench.arms import trial
from lab.bench.arms.arm import Order
from lab.bench.arms.results import LEAST_GAP, Pair, arms_of, cost_of, write_json
from lab.bench.arms.subject import subject_of
from lab.bench.arms.trial import BENCH_PAIRS, PAID_RUNS, launches
from lab.bench.phases import DRAFT, INDEX, SCENARIO, audit, wording
from lab.bench.phases.inputs import artifact, pin_of, scenario_of
from lab.bench.scenario import Scenario, load_scenario
from lab.bench.scoring.code import code_at
from lab.core.cost import dollars
from lab.formats import LabError, listed
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked, Phase


def minibench(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    draft, faults = _audited(phase, DRAFT)
    if not draft or faults:
        return _refuse(phase, "REQUESTION", faults, draft)
    if narrow := audit.narrowness(draft):
        return _refuse(phase, "NO-ANCHOR", [narrow], draft)
    pairs = _run(phase, draft, arm_wall, 1)
    if isinstance(pairs, Blocked):
        return pairs
    # A gap of 0.50 leaves the baseline at most 0.50, so this is both of the conditions.
    if pairs[0].gap >= LEAST_GAP:
        return _decide(phase, "PROCEED", "", pairs, draft)
    need = "To proceed takes a baseline of at most 0.50 and a gap of at least 0.50."
    why = wording.sentences(need, wording.diagnosis(pairs[0]))
    asked = f'The question was: "{" ".join(draft.steps[-1].prompt.split())}"'
    return _decide(phase, "REQUESTION", f"{why} {asked}", pairs, draft)


def preflight(phase: Phase) -> Verdict | Blocked:
    needed = 2 + 2 * BENCH_PAIRS
    subject = subject_of(phase.lab, phase.settings)
    found = trial.trial_obstacles(phase.lab, phase.agent, phase.model, subject)
    if found := [*found, *filter(None, [trial.shortage(phase, needed)])]:
        return Blocked("\n".join(found), lasting=True)
    used = len(launches(phase))
    write_json(
        phase.artifact,
        {
            "agent": phase.agent.name,
            "model": phase.model,
            "credentials": billing(phase.agent, phase.model),
            "subject": subject.name,
            "paid_runs": {"used": used, "needed": needed, "limit": PAID_RUNS},
            "budget_left_usd": phase.assignment.budget_usd,
        },
    )
    return Verdict(
        "AUTO",
        f"Agent {phase.agent.name} and subject {subject.name} are ready. {used} of {PAID_RUNS} "
        f"paid runs are used; the validation and the bench take {needed} more.",
    )


def validate(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    scenario, faults = _audited(phase, SCENARIO)
    if scenario:
        faults = audit.departures(scenario, scenario_of(phase, DRAFT)) + faults
    if not scenario or faults:
        return _refuse(phase, "DO-NOT-PAY", faults, None)
    pairs = _run(phase, scenario, arm_wall, 1)
    if isinstance(pairs, Blocked):
        return pairs
    if pairs[0].gap >= LEAST_GAP:
        return _decide(phase, "PAY", _estimate(phase, pairs[0]), pairs, scenario)
    need = "Inside the whole task, the gap fell short of the 0.50 that a paid bench takes."
    why = wording.sentences(need, wording.diagnosis(pairs[0]))
    return _decide(phase, "DO-NOT-PAY", why, pairs, scenario)


def bench(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    pairs = _run(phase, scenario_of(phase), arm_wall, BENCH_PAIRS)
    if isinstance(pairs, Blocked):
        return pairs
    results = arms_of(pairs)
    caveat = wording.caveat(results)
    write_json(
        phase.artifact,
        {
            "commit": phase.state.admission.commit,
            "caveat": caveat or None,
            "gaps": [float(pair.gap) for pair in pairs],
            "cells": [result.as_data() for result in results],
        },
    )
    return Verdict("AUTO", wording.sentences(wording.gaps_text(pairs), caveat))


def _audited(phase: Phase, name: str) -> tuple[Scenario | None, list[str]]:
    path = artifact(phase, name)
    try:
        scenario = load_scenario(path, name)
    except LabError as error:
        return None, [f"{name} is malformed.", *error.problems]
    hint = subject_of(phase.lab, phase.settings).hint
    return scenario, audit.faults(scenario, pin_of(phase), hint)


def _run(phase: Phase, scenario: Scenario, wall: float, pairs: int) -> list[Pair] | Blocked:
    subject, code = subject_of(phase.lab, phase.settings), code_at(pin_of(phase))
    first = Order(phase, scenario, subject, code, artifact(phase, INDEX), wall)
    return trial.run_pairs(first, pairs)


def _refuse(phase: Phase, verdict: str, faults: list[str], draft: Scenario | None) -> Verdict:
    intro = "The audit refused it, and no arm was launched."
    bullets = "\n".join(f"- {fault}" for fault in faults)
    phase.artifact.write_bytes(wording.page(f"# {phase.name}: {verdict}", intro, bullets))
    return Verdict(
        verdict, listed(faults, wording.MOST_LISTED, "\n"), draft.anchor if draft else None
    )


def _decide(phase: Phase, verdict: str, why: str, pairs: list[Pair], scenario: Scenario) -> Verdict:
    table = wording.sentences(wording.pair_text(pairs[0]), why, wording.caveat(pairs[0]))
    title = f"# {phase.name}: {verdict}"
    phase.artifact.write_bytes(wording.page(title, table, wording.evidence(pairs, scenario)))
    return Verdict(verdict, table, scenario.anchor)


def _estimate(phase: Phase, pair: Pair) -> str:
    start = f"The bench is {2 * BENCH_PAIRS} paid runs; estimated cost"
    cost = cost_of(pair)
    if cost.cost_usd is None or any(result.usage.cost_usd is None for result in pair):
        return f"{start} unknown, as the validation runs did not report theirs."
    estimate = cost.cost_usd * BENCH_PAIRS
    notes = [
        f"{start} {cost._replace(cost_usd=estimate).cost_text}, "
        f"from {cost.cost_text} for the two validation runs."
    ]
    if phase.settings.models.get("bench") != phase.settings.models.get(phase.name):
        notes.append("lab.yaml may give the bench another model, at another price.")
    if (left := trial.budget_left(phase)) is not None and estimate > left:
        notes.append(f"Only {dollars(left)} of the budget is left.")
    return wording.sentences(*notes)
