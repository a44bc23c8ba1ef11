"""The ledger's two kinds of record: an attempt, and a person's decision."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from lab.core.cost import Usage, quantity, usage_of
from lab.formats.errors import LabError
from lab.formats.wording import brief

FORMAT = 1
REFUSALS = UNUSABLE, MISSING, STALLED = "unusable", "missing", "stalled"
UNCHARGED = BLOCKED, INTERRUPTED = "blocked", "interrupted"
_OUTCOMES = {outcome: outcome for outcome in (*REFUSALS, *UNCHARGED)} | {"refused": UNUSABLE}


class Record:
    """A record as it was read. `file` is its path in the run tree, `data` all of its keys.

    These are plain classes because `status` builds one for every record in the lab.
    """

    __slots__ = ("data", "file", "raw")

    def __init__(self, file: str, raw: bytes) -> None:
        self.file = file
        self.raw = raw
        self.data = read_object(raw, file)

    @property
    def sha256(self) -> str:
        return sha256(self.raw).hexdigest()

    @property
    def seal_holds(self) -> bool:
        """No later record vouches for the last one, so each also carries its own hash."""
        rest = {key: value for key, value in self.data.items() if key != "seal"}
        return "seal" not in self.data or sealed(rest) == self.data

    def text(self, key: str) -> str | None:
        """Evidence is optional, and may have been written by hand in any shape."""
        value = self.data.get(key)
        return value if type(value) is str and value else None

    def amount(self, key: str) -> float | None:
        return quantity(self.data.get(key))

    def path(self, key: str) -> str | None:
        """A path that stays within the run tree."""
        path = self.text(key)
        return path if path and path[0] != "/" and ".." not in path.split("/") else None

    def _count(self, key: str, least: int = 1) -> int:
        value = self.data.get(key)
        if type(value) is not int or value < least:
            raise corrupt(self.file, f'"{key}" must be a whole number, {least} or more')
        return value


class Attempt(Record):
    """`number` is the record's `try`. `during` is the cycle in which it ran: that differs from
    `cycle` only for a `once` phase that was gone back to."""

    __slots__ = ("cost", "cycle", "during", "number", "outcome", "phase", "step", "verdict")

    def __init__(self, file: str, raw: bytes) -> None:
        super().__init__(file, raw)
        get = self.data.get
        self.cycle = self._count("cycle")
        self.number = self._count("try")
        self.during = self.cycle if get("during") is None else self._count("during")
        self.step = None if get("step") is None else self._count("step", 0)
        phase, verdict, outcome, cost = (
            get("phase"),
            get("verdict"),
            get("outcome"),
            get("cost_usd"),
        )
        if type(phase) is not str or not phase or "/" in phase:
            raise corrupt(file, '"phase" must name a phase')
        if outcome and not (type(outcome) is str and outcome in _OUTCOMES):
            raise corrupt(file, f'"outcome" must be one of {", ".join(_OUTCOMES)}')
        if not outcome and not (type(verdict) is str and verdict):
            raise corrupt(file, 'it needs a "verdict" or an "outcome"')
        self.phase: str = phase
        self.outcome: str | None = _OUTCOMES[outcome] if outcome else None
        self.verdict: str | None = None if outcome else verdict
        self.cost = None if cost is None else quantity(cost)
        if self.cost is None and cost is not None:
            raise corrupt(file, '"cost_usd" must be a number, 0 or more')

    @property
    def result(self) -> str:
        return self.verdict or self.outcome or ""

    @property
    def table(self) -> str:
        return self.text("table") or ""

    @property
    def anchor(self) -> str | None:
        return self.text("anchor")

    @property
    def commit(self) -> str | None:
        return self.text("commit")

    @property
    def folder(self) -> str | None:
        """Its folder in the run tree. Records kept by hand have none: see PlanSet.folder_of."""
        return self.path("folder")

    @property
    def trespass(self) -> bool:
        return bool(self.data.get("trespass"))

    @property
    def usage(self) -> Usage:
        return usage_of(self.data)


class Decision(Record):
    """`after` is the attempt that it followed. `goes_to` is the cycle and phase that it opened,
    with fresh tries, and `cycles` what it added to the ceiling."""

    __slots__ = ("after", "cycles", "goes_to", "kind", "number")

    def __init__(self, file: str, raw: bytes) -> None:
        super().__init__(file, raw)
        self.number = self._count("number")
        self.kind = self.text("kind") or "resume"
        self.after = self.text("after")
        self.cycles = self._count("cycles", 0) if "cycles" in self.data else 0
        phase = self.text("opens")
        self.goes_to = (self._count("cycle"), phase) if phase else None

    @property
    def why(self) -> str:
        return self.text("why") or ""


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
