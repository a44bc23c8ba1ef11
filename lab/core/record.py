"""The ledger's two kinds of record: an attempt, and a person's decision."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any, Generic, TypeVar

from lab.core.cost import Prices, price_of, quantity, usage_of
from lab.formats import LabError, brief, limits
from lab.formats.excerpt import excerpt

FORMAT = 1
REFUSALS = UNUSABLE, MISSING, STALLED = "unusable", "missing", "stalled"
UNCHARGED = BLOCKED, INTERRUPTED = "blocked", "interrupted"
_OUTCOMES = {outcome: outcome for outcome in (*REFUSALS, *UNCHARGED)} | {"refused": UNUSABLE}
RESUME, CONSENT, WITHDRAW = "resume", "consent", "withdraw"
STOP, GO_ON, TELL, LIMITS = "stop", "go_on", "tell", "limits"
BUDGET, PRICE, TIME = "budget", "price", "time"
T = TypeVar("T")


def _text(value: object) -> str | None:
    return value if type(value) is str and value else None


def _words(value: object) -> str:
    return _text(value) or ""


def _texts(value: object) -> list[str]:
    return list(filter(_text, value)) if type(value) is list else []


def _object(value: object) -> dict[str, Any]:
    return value if type(value) is dict else {}


def _path(value: object) -> str:
    """One that stays within the run tree."""
    path = _words(value)
    return "" if path[:1] == "/" or ".." in path.split("/") else path


class _Optional(Generic[T]):
    """A key that a record may lack. One that was written by hand in another shape counts as absent.

    It is read once, when first asked for, because `status` builds every record in the lab.
    """

    def __init__(self, read: Callable[[object], T], key: str = "") -> None:
        self.read, self.key = read, key

    def __set_name__(self, _owner: type, name: str) -> None:
        self.name = name

    def __get__(self, record: "Record", _owner: type) -> T:
        value = vars(record)[self.name] = self.read(record.data.get(self.key or self.name))
        return value


class Record:
    """A file of the ledger. `file` is its path in the run tree, and `prev` the one before it.

    `data` is the file as stored, for hashing it and for printing it whole.
    """

    prev_sha256 = _Optional(_text)
    agent = _Optional(_text)
    model = _Optional(_text)
    commit = _Optional(_text)
    facts = _Optional(_object)

    def __init__(self, file: str, raw: bytes) -> None:
        self.file = file
        self.raw = raw
        self.data = read_object(raw, file)
        self.prev = _text(self.data.get("prev"))
        self.by_lab = "seal" in self.data

    @property
    def chained(self) -> bool:
        return "prev_sha256" in self.data

    @property
    def time(self) -> str | None:
        return next(filter(_text, map(self.data.get, ("ended", "time", "started"))), None)

    @property
    def sha256(self) -> str:
        return sha256(self.raw).hexdigest()

    @property
    def seal_holds(self) -> bool:
        """No later record vouches for the last one, so each also carries its own hash."""
        rest = {key: value for key, value in self.data.items() if key != "seal"}
        return not self.by_lab or sealed(rest) == self.data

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

    whole_table = _Optional(_words, "table")
    anchor = _Optional(_text)
    by_command = _Optional(bool, "run")
    model_why = _Optional(_text)
    sandboxed = _Optional(bool)
    trespass = _Optional(bool)
    folder = _Optional(_path)
    artifact = _Optional(_path)
    artifact_sha256 = _Optional(_text)
    plan_sha256 = _Optional(_text)
    graph_sha256 = _Optional(_text)
    base_commit = _Optional(_text)
    discarded_commit = _Optional(_text)
    held_out = _Optional(_object)
    ignored = _Optional(_texts)
    wall = _Optional(quantity, "wall_seconds")
    seconds = _Optional(quantity)
    budget_usd = _Optional(quantity)
    retry_at = _Optional(quantity)
    lasting = _Optional(bool)
    denied = _Optional(_texts)

    def __init__(self, file: str, raw: bytes, prices: Prices | None = None) -> None:
        super().__init__(file, raw)
        get = self.data.get
        self.cycle = self._count("cycle")
        self.number = self._count("try")
        self.during = self.cycle if get("during") is None else self._count("during")
        self.step = None if get("step") is None else self._count("step", 0)
        self.phase = _words(get("phase"))
        self.outcome = _OUTCOMES.get(_words(get("outcome"))) if get("outcome") else None
        self.verdict = None if self.outcome else _text(get("verdict"))
        self.result = self.verdict or self.outcome or ""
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

    @cached_property
    def table(self) -> str:
        """Cut here, so that no prompt, report or row of JSON can copy megabytes of it."""
        if len(self.whole_table) <= limits.TABLE_CHARS:
            return self.whole_table
        mark = f"\n[the middle is cut: all of it is in {self.file}]\n"
        return excerpt(self.whole_table, limits.TABLE_CHARS, mark)


class Decision(Record):
    """The record of something that a person decided. `after` is the attempt that it followed.

    `goes_to` is the cycle and phase that it opened, with fresh tries, and `cycles` what it added
    to the ceiling. Its own `ceiling` stands in for the graph's. `brief` is the file whose text is
    in every prompt from then on. The next phase starts from its `commit`, if it has one. That is
    stored as `next_commit`. `letter` is its name in the inbox, if it came that way. A stop may be
    of the `whole_fleet`, and may be for a `limit` that was reached. Such a stop, and a record of
    a fleet's limits, has the `budget_usd` and the `for_seconds` that held.
    """

    why = _Optional(_words)
    after = _Optional(_text)
    brief = _Optional(_text)
    brief_sha256 = _Optional(_text)
    commit = _Optional(_text, "next_commit")
    letter = _Optional(_text)
    whole_fleet = _Optional(bool)
    limit = _Optional(_text)
    budget_usd = _Optional(quantity)
    for_seconds = _Optional(quantity)
    since = _Optional(quantity)

    def __init__(self, file: str, raw: bytes) -> None:
        super().__init__(file, raw)
        self.number = self._count("number")
        self.kind = _text(self.data.get("kind")) or RESUME
        self.cycles = self._count("cycles", 0) if "cycles" in self.data else 0
        self.ceiling = None if self.data.get("ceiling") is None else self._count("ceiling")
        phase = _text(self.data.get("opens"))
        self.goes_to = (self._count("cycle"), phase) if phase else None

    @property
    def needs_resume(self) -> bool:
        """Of a stop. Any other is lifted by running the fleet, or the whole lab, again."""
        return not (self.whole_fleet or self.limit)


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
