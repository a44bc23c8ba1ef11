"""report, harvest and board: what the bench's stored answers show."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.bench.arms.results import (
    ARMS,
    LEAST_GAP,
    Pair,
    arms_of,
    cost_of,
    result_of,
    scored,
    stored_citations,
    write_json,
)
from lab.bench.arms.trial import BENCH_PAIRS
from lab.bench.phases import CELLS, wording
from lab.bench.phases.inputs import artifact, pin_of, scenario_of
from lab.bench.phases.wording import MOST_LISTED
from lab.bench.scenario import Scenario
from lab.bench.scoring.citations import Citation
from lab.bench.scoring.code import Code, code_at
from lab.core.plan import PROMPT
from lab.formats import LabError, counted, limits, listed
from lab.git.pin import Pin
from lab.store.files import read_bytes, read_json, shown
from lab.store.protocol import Verdict
from lab.turn.phase import Phase

_ELSEWHERE = re.compile(r"^(\.\.)?/|(^|/)(node_modules|(site|dist)-packages)/|^path/to/")


class Bench(NamedTuple):
    scenario: Scenario
    pairs: list[Pair]
    arms: Path
    pin: Pin
    code: Code


class Criterion(NamedTuple):
    check: str
    passed: bool
    detail: str


def report(phase: Phase) -> Verdict:
    bench = _rescored(phase)
    short = [pair for pair in bench.pairs if pair.gap < LEAST_GAP]
    verdict = "DIAGNOSIS" if short else "WIN"
    table = wording.sentences(
        wording.gaps_text(bench.pairs),
        "A win takes a gap of at least 0.50 in both pairs." if short else "",
        *(f"In pair {pair.tool.pair}: {wording.diagnosis(pair)}" for pair in short),
        wording.caveat(arms_of(bench.pairs)),
    )
    phase.artifact.write_bytes(wording.page(f"# report: {verdict}", table, _evidence(bench)))
    return Verdict(verdict, table)


def harvest(phase: Phase) -> Verdict:
    bench = _rescored(phase)
    checks = _checks(bench)
    failed = [f'Failed "{c.check}": {c.detail}' for c in checks if not c.passed]
    verdict = "DoD FAIL" if failed else "WIN CONFIRMED"
    caveat = wording.caveat(arms_of(bench.pairs))
    rows = [check._asdict() for check in checks]
    write_json(phase.artifact, {"verdict": verdict, "caveat": caveat or None, "checks": rows})
    return Verdict(verdict, wording.sentences(*(failed or ["All five checks hold."]), caveat))


def board(phase: Phase) -> Verdict:
    bench = _rescored(phase)
    results, checks = arms_of(bench.pairs), _checks(bench)
    if not all(check.passed for check in checks):
        raise LabError("the bench no longer passes its checks. Go back with `resume -from report`.")
    table = wording.sentences(
        f"{results[0].subject} wins on {phase.repo}, asked about {bench.scenario.anchor}.",
        wording.gaps_text(bench.pairs),
        f"Cost of these runs: {cost_of(results).cost_text}.",
        wording.caveat(results),
    )
    phase.artifact.write_bytes(
        wording.page(
            f"# {phase.repo}: WIN CONFIRMED",
            table,
            f"Measured at commit {phase.state.admission.commit}, in cycle {phase.cycle}.",
            "The question was chosen for its gap. That shows that one exists, not that many do.",
            "## The checks",
            wording.table(("check", "found"), ((c.check, c.detail) for c in checks)),
            _evidence(bench),
        )
    )
    return Verdict("AUTO", table)


def _rescored(phase: Phase) -> Bench:
    """No figure is taken from cells.json: each is worked out again from its answer."""
    path, scenario, pin = artifact(phase, CELLS), scenario_of(phase), pin_of(phase)
    results = []
    with suppress(KeyError, TypeError):
        cells = read_json(path)["cells"]
        results = [result_of(cell, str(cell["name"]), phase.settings.prices) for cell in cells]
    if len(results) != 2 * BENCH_PAIRS:
        raise LabError(
            f"{shown(path)}:1: this does not hold the bench's four runs. "
            "Run the bench again with `resume -from bench`."
        )
    arms, code = path.parent / ARMS, code_at(pin)
    results = [scored(arms / result.name, result, scenario.gold, code) for result in results]
    return Bench(scenario, list(map(Pair, results[::2], results[1::2])), arms, pin, code)


def _evidence(bench: Bench) -> str:
    return wording.evidence(bench.pairs, bench.scenario, f"../{bench.arms.parent.name}/{ARMS}")


def _checks(bench: Bench) -> list[Criterion]:
    baselines, tools = zip(*bench.pairs, strict=True)
    named = [
        f"{path} in {result.name}"
        for result in arms_of(bench.pairs)
        for path in bench.code.paths.named_in(
            read_bytes(bench.arms / result.name / PROMPT, limits.PLAN_BYTES).decode(
                errors="replace"
            ),
            bench.scenario.gold_files,
        )
    ]
    cited = {
        citation
        for result in tools
        for citation in stored_citations(bench.arms / result.name, result, bench.code)
        if citation.files or _claims_a_file(citation.written, bench)
    }
    invented = sorted({f"{c.path}:{c.first}" for c in cited if not _resolves(c, bench.pin)})
    return [
        Criterion(
            "the gap is at least 0.50 in both pairs",
            all(pair.gap >= LEAST_GAP for pair in bench.pairs),
            f"gaps {' and '.join(wording.figure(pair.gap) for pair in bench.pairs)}.",
        ),
        Criterion(
            "the tool was used in every tool run",
            all(result.calls for result in tools),
            ", ".join(f"{counted(r.calls or 0, 'call')} in {r.name}" for r in tools) + ".",
        ),
        Criterion(
            "the tool was used in no baseline run",
            not any(result.calls for result in baselines),
            ", ".join(f"{counted(r.calls or 0, 'call')} in {r.name}" for r in baselines) + ".",
        ),
        Criterion(
            "no prompt names a gold file",
            not named,
            f"{listed(named, MOST_LISTED) or 'none does'}.",
        ),
        Criterion(
            "the citations resolve",
            not invented,
            f"the tool runs cite {listed(invented, MOST_LISTED)}, not found at the pin."
            if invented
            else f"all {len(cited)} in the tool runs are lines at the pin.",
        ),
    ]


def _claims_a_file(written: str, bench: Bench) -> bool:
    """Neither `response.json (line 4)` nor a dependency's file says anything of the pin."""
    if "/" in written:
        return not _ELSEWHERE.search(written)
    kinds = {os.path.splitext(path)[1] for path in bench.scenario.gold_files}
    return os.path.splitext(written)[1] in kinds and written.lower() != "node.js"


def _resolves(citation: Citation, pin: Pin) -> bool:
    return any(0 < citation.first <= pin.length(path) for path in citation.files)
