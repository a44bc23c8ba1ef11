"""minibench, preflight, validate and bench: the phases that launch arms, or clear the way."""

from lab.agents.access import billing
from lab.bench.arms import trial
from lab.bench.arms.arm import Order
from lab.bench.arms.results import ARMS, Pair, arms_of, cost_of, write_json
from lab.bench.arms.subject import subject_of
from lab.bench.arms.trial import BENCH_PAIRS, PAID_RUNS, launches
from lab.bench.phases import DRAFT, INDEX, SCENARIO, audit, repeats, wording
from lab.bench.phases.criteria import diagnosis, shows_gap
from lab.bench.phases.inputs import artifact, pin_of, scenario_of
from lab.bench.phases.measurement import Measurement, paired
from lab.bench.scenario import Scenario, load_scenario
from lab.bench.scoring.code import code_at
from lab.core.cost import dollars
from lab.core.record import Attempt
from lab.formats import LabError, listed
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked, Phase


def minibench(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    draft, faults = _audited(phase, DRAFT)
    if not draft or faults:
        return _refuse(phase, "REQUESTION", faults, draft)
    if narrow := audit.narrowness(draft):
        return _refuse(phase, "NO-ANCHOR", [narrow], draft)
    order = _order(phase, draft, arm_wall)
    if earlier := repeats.earlier_rejection(order):
        return _refuse(phase, "REQUESTION", [_repeated(earlier)], draft)
    measured = _measure(order, 1)
    if isinstance(measured, Blocked):
        return measured
    # A gap of 0.50 leaves the baseline at most 0.50, so that needs no check of its own.
    if _is_promising(measured):
        return _decide(order, "PROCEED", "", measured)
    need = "To proceed takes a baseline of at most 0.50, and a gap of at least 0.50 from the tool."
    asked = f'The question was: "{" ".join(draft.steps[-1].prompt.split())}"'
    why = wording.sentences(need, diagnosis(measured, measured.pairs[0]), asked)
    return _decide(order, "REQUESTION", why, measured)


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
    order = _order(phase, scenario, arm_wall)
    measured = _measure(order, 1)
    if isinstance(measured, Blocked):
        return measured
    if _is_promising(measured):
        return _decide(order, "PAY", _estimate(phase, measured.pairs[0]), measured)
    need = "A paid bench takes a gap of at least 0.50 from the tool, inside the whole task."
    why = wording.sentences(need, diagnosis(measured, measured.pairs[0]))
    return _decide(order, "DO-NOT-PAY", why, measured)


def bench(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    order = _order(phase, scenario_of(phase), arm_wall)
    measured = _measure(order, BENCH_PAIRS)
    if isinstance(measured, Blocked):
        return measured
    results = arms_of(measured.pairs)
    caveat = wording.caveat(results)
    write_json(
        phase.artifact,
        {
            "commit": phase.state.admission.commit,
            "caveat": caveat or None,
            "gaps": [float(pair.gap) for pair in measured.pairs],
            "order": measured.order,
            "cells": [result.as_data() for result in results],
        },
    )
    table = wording.sentences(wording.gaps_text(measured.pairs), caveat)
    return Verdict("AUTO", table, facts=_facts(order, measured))


def _audited(phase: Phase, name: str) -> tuple[Scenario | None, list[str]]:
    path = artifact(phase, name)
    try:
        scenario = load_scenario(path, name)
    except LabError as error:
        return None, [f"{name} is malformed.", *error.problems]
    hint = subject_of(phase.lab, phase.settings).hint
    return scenario, audit.faults(scenario, pin_of(phase), hint) + audit.spans(scenario)


def _repeated(earlier: Attempt) -> str:
    return (
        f"These steps and this gold were rejected in cycle {earlier.during}, so no arm was "
        "launched. Ask another question; only a person's `resume -from minibench` runs this one "
        f"again. {earlier.phase} said {earlier.verdict}: {earlier.table}"
    )


def _order(phase: Phase, scenario: Scenario, wall: float) -> Order:
    subject, code = subject_of(phase.lab, phase.settings), code_at(pin_of(phase))
    return Order(phase, scenario, subject, code, artifact(phase, INDEX), wall)


def _measure(order: Order, pairs: int) -> Measurement | Blocked:
    results = trial.run_pairs(order, pairs)
    if isinstance(results, Blocked):
        return results
    names, arms = [result.name for result in results], order.phase.folder / ARMS
    return Measurement(order.scenario, paired(results), names, arms, order.code)


def _is_promising(measured: Measurement) -> bool:
    return all(pair.tool.calls and shows_gap(measured, pair) for pair in measured.pairs)


def _facts(order: Order, measured: Measurement) -> dict[str, object]:
    conditions = repeats.conditions(order.phase, order.subject)
    return {"order": measured.order, repeats.CONDITIONS: conditions}


def _refuse(phase: Phase, verdict: str, faults: list[str], draft: Scenario | None) -> Verdict:
    intro = "The audit refused it, and no arm was launched."
    bullets = "\n".join(f"- {fault}" for fault in faults)
    phase.artifact.write_bytes(wording.page(f"# {phase.name}: {verdict}", intro, bullets))
    return Verdict(
        verdict, listed(faults, wording.MOST_LISTED, "\n"), draft.anchor if draft else None
    )


def _decide(order: Order, verdict: str, why: str, measured: Measurement) -> Verdict:
    phase, (pair,) = order.phase, measured.pairs
    table = wording.sentences(wording.pair_text(pair), why, wording.caveat(pair))
    title = f"# {phase.name}: {verdict}"
    phase.artifact.write_bytes(wording.page(title, table, wording.evidence(measured)))
    return Verdict(verdict, table, order.scenario.anchor, facts=_facts(order, measured))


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
