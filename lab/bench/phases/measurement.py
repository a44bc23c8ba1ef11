"""Pairs of arms with all that is needed to judge them, fresh or read back from cells.json."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.bench.arms.results import ARMS, ArmResult, Pair, result_of, scored, stored_citations
from lab.bench.arms.trial import BENCH_PAIRS
from lab.bench.phases import CELLS
from lab.bench.phases.inputs import artifact, pin_of, scenario_of
from lab.bench.scenario import Scenario
from lab.bench.scoring.citations import Citation
from lab.bench.scoring.code import Code, code_at
from lab.formats import LabError
from lab.store.files import read_json, shown
from lab.turn.phase import Phase


class Measurement(NamedTuple):
    """`arms` is the folder of their answers, and `order` their names as they ran."""

    scenario: Scenario
    pairs: list[Pair]
    order: list[str]
    arms: Path
    code: Code

    def citations(self, result: ArmResult) -> list[Citation]:
        return stored_citations(self.arms / result.name, result, self.code)


def paired(results: Sequence[ArmResult]) -> list[Pair]:
    results = sorted(results, key=lambda result: (result.pair, result.arm))
    return list(map(Pair, results[::2], results[1::2]))


def stored_bench(phase: Phase) -> Measurement:
    """No figure is taken from cells.json: each is worked out again from its answer."""
    path, scenario = artifact(phase, CELLS), scenario_of(phase)
    stored, results = read_json(path), []
    with suppress(KeyError, TypeError):
        prices = phase.settings.prices
        results = [result_of(cell, str(cell["name"]), prices) for cell in stored["cells"]]
    if len(results) != 2 * BENCH_PAIRS:
        raise LabError(
            f"{shown(path)}:1: this does not hold the bench's four runs. "
            "Run the bench again with `resume -from bench`."
        )
    arms, code = path.parent / ARMS, code_at(pin_of(phase))
    results = [scored(arms / result.name, result, scenario.gold, code) for result in results]
    order = stored.get("order")
    if not isinstance(order, list):  # an earlier release ran them as they are listed
        order = [result.name for result in results]
    return Measurement(scenario, paired(results), list(map(str, order)), arms, code)
