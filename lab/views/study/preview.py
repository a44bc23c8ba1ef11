"""A study before it runs, for the person who is asked to consent."""

from collections.abc import Iterator
from typing import Any

from lab.agents.access import billing
from lab.bench.settings import NONE
from lab.bench.study.design import Design
from lab.bench.study.forecast import Forecast
from lab.bench.study.pairing import unit_of
from lab.bench.study.signflip import ALPHA, fewest_units
from lab.bench.study.terms import MINED, StudyRow
from lab.core.cost import dollars
from lab.formats import brief, counted, plain
from lab.formats.table import aligned
from lab.views.study.wording import cautions, caveat_of, units_text

_MOST_LISTED = 50


def preview_text(design: Design, ahead: Forecast, row: StudyRow) -> str:
    remarks = filter(None, (caveat_of(row), *cautions(row), *row.notes))
    blocks = (_scenarios(design), _terms(design, row), _work(design, ahead), remarks)
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def preview_data(design: Design, ahead: Forecast) -> dict[str, Any]:
    arms = design.by_subject
    keys = ("name", "repository", "commit", "origin", "sha256")
    return {
        **ahead._asdict(),
        **design.file.analysis._asdict(),
        "repeats": design.file.repeats,
        "agent": design.agent.name,
        "programs": {name: arm.programs for name, arm in arms.items() if name != NONE},
        "scenarios": [
            {key: getattr(question.provenance, key) for key in keys}
            for question in design.questions
        ],
    }


def _scenarios(design: Design) -> Iterator[str]:
    rows = [("SCENARIO", "AT", "ORIGIN", "GOLD", "QUESTION")]
    for provenance, scenario, _ in design.questions[:_MOST_LISTED]:
        # Every mined question opens with the same words. Its anchor is the commit's subject.
        asks = scenario.anchor if provenance.origin == MINED else scenario.steps[-1].prompt
        place = f"{provenance.repository} {provenance.commit[:7]}"
        name, gold = brief(plain(provenance.name), 40), str(len(scenario.gold))
        rows.append((name, place, provenance.origin, gold, brief(plain(asks), 40)))
    yield from aligned(rows)
    if more := design.questions[_MOST_LISTED:]:
        yield f"And {len(more)} more; -json lists them all."


def _terms(design: Design, row: StudyRow) -> Iterator[str]:
    analysis, agent = design.file.analysis, design.agent
    first, *others = analysis.subjects
    yield f"Compares {', '.join(others)} with {first}, by {analysis.metric}."
    arms = design.by_subject
    for name in design.subjects:
        programs = (f"{file} {(sha or '?')[:12]}" for file, sha in arms[name].programs.items())
        yield f"  SHA-256 of {name}: {', '.join(programs) or 'no program found'}"
    models = ", ".join(model or "its own choice" for model in analysis.models)
    yield f"Agent {agent.name}; model: {models}."
    for billed in dict.fromkeys(filter(None, (billing(agent, m) for m in analysis.models))):
        yield f"Billed to: {billed}"
    unit, count = unit_of(run.cell for run in row.runs)
    units = units_text(unit, count)
    yield f"The test is over {units}, and the margin is {analysis.margin:g}."
    fewest = fewest_units(ALPHA / (len(others) * len(analysis.models)))
    if count < fewest:
        yield f"With fewer than {fewest}, no subject can be shown to help or to hurt."


def _work(design: Design, ahead: Forecast) -> Iterator[str]:
    analysis, total = design.file.analysis, len(design.planned)
    factors = (
        counted(len(design.questions), "scenario"),
        counted(len(analysis.subjects), "subject"),
        counted(len(analysis.models), "model"),
        counted(design.file.repeats, "repeat"),
    )
    left = f", of which {ahead.to_run} are still to run" if ahead.to_run < total else ""
    yield f"{' x '.join(factors)} = {total} runs{left}."
    if ahead.likely_cost_usd is None:
        yield (
            "Likely cost: unknown, as no earlier run of this agent and model has reported one. "
            "Start with a small -budget, and -show will then estimate the rest."
        )
    else:
        basis = f", going by {counted(ahead.earlier_runs, 'earlier run')}"
        yield f"Likely cost: {dollars(ahead.likely_cost_usd)}{basis if ahead.earlier_runs else ''}."
    if ahead.budget_usd is not None:
        yield f"Nothing is launched once the study has spent {dollars(ahead.budget_usd)} in all."
    if ahead.changes:
        yield f"Changed since the last consent: {'; '.join(ahead.changes)}."
        if design.finished:
            yield "Runs have finished already, so the result will name this change."
