"""What is kept of one launch of an arm: `arms/<name>/` in the attempt's folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from attrs import Factory, asdict, evolve, fields_dict, frozen

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import Citation, find_citations
from lab.bench.scoring.code import Code
from lab.bench.scoring.score import score
from lab.core.cost import Prices, Usage, price_of, quantity, total, usage_of
from lab.formats import LabError, decode, limits
from lab.store.files import digest, read_bytes, read_json, replace, shown

BASELINE, TOOL = "baseline", "tool"
ARMS, RESULT, ANSWER = "arms", "result.json", "answer.md"
ANSWER_BYTES = limits.LOG_HEAD_BYTES + 2 * limits.LOG_TAIL_BYTES
LEAST_GAP = Fraction(1, 2)


@frozen(kw_only=True)
class ArmResult:
    """One launch of an arm: its result.json. A void one has no figures, and `because` says why.

    `name` is its folder's. `terms` is a digest of all that must be the same for it to be reused.
    `paid` is whether it counts among the repository's paid runs; a reused copy does not.
    Of its `citations`, the `unresolved` name no line of the repository, or could mean several.
    """

    name: str
    arm: str = ""
    pair: int = 0
    void: bool = False
    because: str | None = None
    recall: float | None = None
    precision: float | None = None
    f1: float | None = None
    near: int | None = None
    citations: int | None = None
    unresolved: int | None = None
    cited: int | None = None
    total: int = 0
    places: int | None = None
    hits: Sequence[str] = ()
    near_misses: Sequence[str] = ()
    gold: Sequence[str] = ()
    calls: int | None = None
    out_of_clock: bool = False
    seconds: float = 0
    agent: str = ""
    model: str | None = None
    subject: str = ""
    sandboxed: bool = False
    usage: Usage = Factory(Usage)
    paid: bool = True
    reused_from: str | None = None
    checkout: str = ""
    answer_sha256: str | None = None
    terms: str = ""

    def as_data(self) -> dict[str, Any]:
        return asdict(self, filter=lambda key, _: key.name != "usage") | self.usage.as_data()

    @property
    def share(self) -> Fraction:
        """The recall, exactly: in floating point, 0.7 - 0.2 is less than 0.5."""
        if self.cited is None:
            raise LabError(f"the arm {self.name} is void, and has no recall. Run its phase again.")
        return Fraction(self.cited, self.total)


class Pair(NamedTuple):
    baseline: ArmResult
    tool: ArmResult

    @property
    def gap(self) -> Fraction:
        return self.tool.share - self.baseline.share


def arms_of(pairs: Iterable[Pair]) -> list[ArmResult]:
    return [result for pair in pairs for result in pair]


def cost_of(results: Iterable[ArmResult]) -> Usage:
    return total(result.usage for result in results)


def write_json(path: Path, data: object) -> None:
    replace(path, json.dumps(data, indent=2).encode() + b"\n")


def save_result(folder: Path, result: ArmResult) -> None:
    write_json(folder / RESULT, result.as_data())


def result_of(data: Mapping[str, Any], name: str, prices: Prices) -> ArmResult:
    """Whatever has become of a stored result: a value of the wrong kind counts as absent."""
    keys: dict[str, Any] = {}
    for key, field in fields_dict(ArmResult).items():
        if key in data and _fits(data[key], field.type):
            keys[key] = data[key]
    keys |= {"name": name, "usage": usage_of(data).priced(price_of(prices, keys.get("model")))}
    result = ArmResult(**keys)
    if result.void or result.recall is None or result.recall > 1:
        return evolve(
            result, void=True, recall=None, because=result.because or "it left no figures"
        )
    return result


def _fits(value: object, kind: Any) -> bool:
    if kind == Sequence[str]:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if type(value) in (int, float):
        return quantity(value) is not None and (isinstance(value, kind) or isinstance(0.0, kind))
    return isinstance(value, kind)


def load_result(folder: Path, prices: Prices) -> ArmResult:
    """A launch that was killed before it had a result is void, and was paid for."""
    return result_of(read_json(folder / RESULT), folder.name, prices)


def results_in(folder: Path, prices: Prices) -> list[ArmResult]:
    """Those of one attempt's folder, pair by pair."""
    results = [load_result(arm, prices) for arm in arm_folders(folder)]
    return sorted(results, key=lambda result: result.pair)


def arm_folders(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):  # a record may name what no folder can be called
        return sorted(path for path in (folder / ARMS).iterdir() if path.is_dir())
    return []


def is_intact(folder: Path, result: ArmResult) -> bool:
    return not result.void and digest(folder / ANSWER) == result.answer_sha256


def stored_citations(folder: Path, result: ArmResult, code: Code) -> list[Citation]:
    if not is_intact(folder, result):
        raise LabError(
            f"{shown(folder / ANSWER)}: this is not the answer that the arm gave. "
            "Restore it, or run the bench again with `resume -from bench`."
        )
    answer = decode(read_bytes(folder / ANSWER, ANSWER_BYTES), ANSWER, "replace")
    return list(find_citations(answer, code.paths, [result.checkout]))


def scored(folder: Path, result: ArmResult, gold: Sequence[GoldRow], code: Code) -> ArmResult:
    """`result` with the figures of its stored answer."""
    return evolve(result, **score(stored_citations(folder, result, code), gold, code)._asdict())
