"""The ledger's two kinds of record: an attempt, and a person's decision."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from lab.core.cost import Prices, price_of, quantity, usage_of
from lab.formats import LabError, brief

FORMAT = 1
REFUSALS = UNUSABLE, MISSING, STALLED = "unusable", "missing", "stalled"
UNCHARGED = BLOCKED, INTERRUPTED = "blocked", "interrupted"
_OUTCOMES = {outcome: outcome for outcome in (*REFUSALS, *UNCHARGED)} | {"refused": UNUSABLE}
RESUME, CONSENT = "resume", "consent"


class Record:
    """A file of the ledger. `file` is its path in the run tree, and `prev` the one before it.

    Each key is read here, once. Most are optional, and one that was written by hand in another
    shape counts as absent. `data` is the file as stored, for hashing and printing it whole.
    These are plain classes because `status` builds one for every record in the lab.
    """

    def __init__(self, file: str, raw: bytes) -> None:
        self.file = file
        self.raw = raw
        self.data = read_object(raw, file)
        self.by_lab = "prev_sha256" in self.data
        self.prev = self._text("prev")
        self.prev_sha256 = self._text("prev_sha256")
        self.agent = self._text("agent")
        self.model = self._text("model")
        self.time = self._text("ended") or self._text("time") or self._text("started")

    @property
    def sha256(self) -> str:
        return sha256(self.raw).hexdigest()

    @property
    def seal_holds(self) -> bool:
        """No later record vouches for the last one, so each also carries its own hash."""
        rest = {key: value for key, value in self.data.items() if key != "seal"}
        return "seal" not in self.data or sealed(rest) == self.data

    def _text(self, key: str) -> str | None:
        value = self.data.get(key)
        return value if type(value) is str and value else None

    def _count(self, key: str, least: int = 1) -> int:
        value = self.data.get(key)
        if type(value) is not int or value < least:
            raise corrupt(self.file, f'"{key}" must be a whole number, {least} or more')
        return value


class Attempt(Record):
    """The record of one launch. docs/run-tree.md says what each key holds.

    `number` is its `try`. `during` is the cycle in which it ran: that differs from `cycle` only
    for a `once` phase that was gone back to. Tokens that had no price then get one of `prices`.
    """

    def __init__(self, file: str, raw: bytes, prices: Prices | None = None) -> None:
        super().__init__(file, raw)
        get, text = self.data.get, self._text
        self.cycle = self._count("cycle")
        self.number = self._count("try")
        self.during = self.cycle if get("during") is None else self._count("during")
        self.step = None if get("step") is None else self._count("step", 0)
        self.phase = text("phase") or ""
        self.outcome = _OUTCOMES.get(text("outcome") or "")
        self.verdict = None if self.outcome else text("verdict")
        self.result = self.verdict or self.outcome or ""
        self.table = text("table") or ""
        self.anchor = text("anchor")
        self.by_command = bool(get("run"))
        self.model_why = text("model_why")
        self.sandboxed = bool(get("sandboxed"))
        self.trespass = bool(get("trespass"))
        self.folder = _inside(text("folder")) or ""
        self.artifact = _inside(text("artifact")) if self.verdict else None
        self.artifact_sha256 = text("artifact_sha256")
        self.plan_sha256 = text("plan_sha256")
        self.graph_sha256 = text("graph_sha256")
        self.base_commit = text("base_commit")
        self.commit = text("commit")
        self.discarded_commit = text("discarded_commit")
        self.wall = quantity(get("wall_seconds"))
        self.seconds = quantity(get("seconds"))
        self.budget_usd = quantity(get("budget_usd"))
        self.retry_at = quantity(get("retry_at"))
        self.usage = usage_of(self.data)
        if not self.phase or "/" in self.phase:
            raise corrupt(file, '"phase" must name a phase')
        if get("outcome") and not self.outcome:
            raise corrupt(file, f'"outcome" must be one of {", ".join(_OUTCOMES)}')
        if not self.result:
            raise corrupt(file, 'it needs a "verdict" or an "outcome"')
        if self.usage.cost_usd is None and get("cost_usd") is not None:
            raise corrupt(file, '"cost_usd" must be a number, 0 or more')
        if prices and self.usage.unpriced:
            self.usage = self.usage.priced(price_of(prices, self.model))


class Decision(Record):
    """The record of something that a person decided. `after` is the attempt that it followed.

    `goes_to` is the cycle and phase that it opened, with fresh tries, and `cycles` what it added
    to the ceiling. `brief` is the file whose text is in every prompt from then on.
    """

    def __init__(self, file: str, raw: bytes) -> None:
        super().__init__(file, raw)
        self.number = self._count("number")
        self.kind = self._text("kind") or RESUME
        self.why = self._text("why") or ""
        self.after = self._text("after")
        self.cycles = self._count("cycles", 0) if "cycles" in self.data else 0
        self.brief = self._text("brief")
        self.brief_sha256 = self._text("brief_sha256")
        phase = self._text("opens")
        self.goes_to = (self._count("cycle"), phase) if phase else None


def _inside(path: str | None) -> str | None:
    """`path`, if it stays within the run tree."""
    return path if path and path[0] != "/" and ".." not in path.split("/") else None


def read_object(raw: bytes, file: str) -> dict[str, Any]:
    """A stored JSON object, in a format that this release knows."""
    try:
        data = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise corrupt(file, f"it is not JSON ({brief(str(error))})") from None
    if not isinstance(data, dict):
        raise corrupt(file, "it is not a JSON object")
    version = data.get("format", FORMAT)
    if type(version) is not int or version < 1:
        raise corrupt(file, '"format" must be a whole number')
    if version > FORMAT:
        raise LabError(
            f"{file}: format {version} is newer than this release reads ({FORMAT}). "
            "Upgrade sense-lab."
        )
    return data


def encode(data: Mapping[str, Any]) -> bytes:
    """ASCII, so that even `cat` on a record sends nothing of an agent's to the terminal."""
    return json.dumps(data, indent=1).encode() + b"\n"


def sealed(data: Mapping[str, Any]) -> dict[str, Any]:
    return {**data, "seal": sha256(encode(data)).hexdigest()}


def attempt_file(cycle: int, phase: str, number: int) -> str:
    return f"attempts/{cycle}-{phase}-{number}.json"


def corrupt(file: str, reason: str) -> LabError:
    return LabError(f"{file}: this record is corrupt: {reason}. Restore it from a copy.")
