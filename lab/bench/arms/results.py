"""What is kept of one launch of an arm: `arms/<name>/` in the attempt's folder."""

import json
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from attrs import asdict, evolve, fields_dict, frozen

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import Citation, find_citations
from lab.bench.scoring.paths import Paths
from lab.bench.scoring.score import score
from lab.core.cost import Usage, total
from lab.formats import limits
from lab.formats.errors import LabError
from lab.formats.text import decode
from lab.store.files import digest, read_bytes, replace, shown

BASELINE, TOOL = "baseline", "tool"
ARMS, RESULT, ANSWER, PROMPT = "arms", "result.json", "answer.md", "prompt"
ANSWER_BYTES = limits.LOG_HEAD_BYTES + 2 * limits.LOG_TAIL_BYTES
LEAST_GAP = Fraction(1, 2)


@frozen(kw_only=True)
class ArmResult:
    """A void launch has no figures, and `because` says why.

    `name` is its folder's. `terms` is a digest of all that must be the same for it to be reused.
    `paid` is whether it counts among the repository's paid runs; a reused copy does not.
    """

    name: str
    arm: str
    pair: int
    void: bool
    because: str | None = None
    recall: float | None = None
    cited: int | None = None
    total: int
    places: int | None = None
    hits: Sequence[str] = ()
    gold: Sequence[str]
    calls: int
    out_of_clock: bool
    seconds: float
    agent: str
    model: str | None
    subject: str
    sandboxed: bool
    cost_usd: float | None
    cost_partial: bool
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    paid: bool
    reused_from: str | None = None
    checkout: str
    answer_sha256: str | None
    terms: str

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
    return total(Usage(result.cost_usd, partial=result.cost_partial) for result in results)


def write_json(path: Path, data: object) -> None:
    replace(path, json.dumps(data, indent=2).encode() + b"\n")


def save_result(folder: Path, result: ArmResult) -> None:
    write_json(folder / RESULT, asdict(result))


def result_of(data: object) -> ArmResult | None:
    try:
        return ArmResult(**{key: data[key] for key in fields_dict(ArmResult)})  # type: ignore[index]
    except (KeyError, TypeError):
        return None


def load_result(folder: Path) -> ArmResult | None:
    """None for a launch that was killed before it had one."""
    try:
        return result_of(json.loads(read_bytes(folder / RESULT, limits.RECORD_BYTES)))
    except (LabError, ValueError):
        return None


def is_intact(folder: Path, result: ArmResult) -> bool:
    return not result.void and digest(folder / ANSWER) == result.answer_sha256


def stored_citations(folder: Path, result: ArmResult, paths: Paths) -> list[Citation]:
    if not is_intact(folder, result):
        raise LabError(
            f"{shown(folder / ANSWER)}: this is not the answer that the arm gave. "
            "Restore it, or run the bench again with `resume -from bench`."
        )
    answer = decode(read_bytes(folder / ANSWER, ANSWER_BYTES), ANSWER, "replace")
    return list(find_citations(answer, paths, [result.checkout]))


def scored(folder: Path, result: ArmResult, gold: Sequence[GoldRow], paths: Paths) -> ArmResult:
    """`result` with the figures of its stored answer."""
    return evolve(result, **score(stored_citations(folder, result, paths), gold).as_data())
