"""What `verify` found, as values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from attrs import asdict, frozen

from lab.formats import Exit, listed
from lab.gates.ticket.sentences import Sentence

GateResult = Literal["pass", "vacuous", "fail", "error", "skipped", "human"]
PASSED, SKIPPED, FAILED, UNREPORTED = "passed", "skipped", "failed", "unreported"
RUN, STATUS = "(the run)", "(the exit status)"
_PREAMBLE = re.compile(r"(?ms)\A=+ test session starts.*?(?=^=+ (FAILURES|ERRORS) )")
_EXCERPT_LINES, _EXCERPT_CHARS = 60, 8000


class Drift(NamedTuple):
    sentence: Sentence
    nearest: str | None

    def as_data(self) -> dict[str, Any]:
        return self.sentence.as_data() | {"nearest": self.nearest}


class Failure(NamedTuple):
    """`raised` means that `actual` tells what went wrong, and is no value that was observed."""

    sentence: Sentence
    expected: Any
    actual: Any
    raised: bool = False

    def as_data(self) -> dict[str, Any]:
        return self.sentence.as_data() | {"expected": self.expected, "actual": self.actual}


@frozen
class Toothless:
    """A test that asserts nothing."""

    test: str
    file: str
    line: int


class Results(NamedTuple):
    """What a test runner reported. `tests` gives each id as passed, skipped, failed or unreported.

    `files` gives the same for loading each file or package, where the runner tells. `RUN` is
    among them if it broke off, and `STATUS` if it exited non-zero with nothing to explain that.
    """

    tests: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    deselected: Sequence[str] = ()
    usual_names: bool = True

    def ids(self, state: str) -> list[str]:
        return [test for test, found in self.tests.items() if found == state]

    @property
    def unloaded(self) -> dict[str, str]:
        return {file: state for file, state in self.files.items() if state != PASSED}


@frozen
class Outcome:
    """One gate's, or the oath's. `summary` is one line, and `output` all that it printed.

    `unloaded` says that the oath's steps could not be imported, and `postponed` that the gate
    asked to be tried later. A `recalled` one is an earlier judgment's. `doubt` is for
    `adjudicate`, and `rewrote` are the source files that it changed as it ran.
    The last four hold test ids, or the gate's own id. `as_before` is how the suspect ones ended
    in the base's form.
    """

    result: GateResult
    summary: str
    output: bytes = b""
    command: str = ""
    seconds: float = 0.0
    id: str = ""
    tier: str = ""
    check: str = ""
    line: int = 0
    column: int = 0
    failure: Failure | None = None
    unloaded: bool = False
    drift: tuple[Drift, ...] = ()
    toothless: tuple[Toothless, ...] = ()
    results: Results | None = None
    postponed: bool = False
    may_be_flaky: bool = False
    recalled: bool = False
    doubt: str = ""
    rewrote: tuple[str, ...] = ()
    as_before: str = ""
    regressions: tuple[str, ...] = ()
    excused: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    suspect: tuple[str, ...] = ()

    @property
    def stops(self) -> bool:
        return self.result in ("fail", "error")

    @property
    def is_red(self) -> bool:
        """Drift blocks too, but a red gate further up outranks it and must still be found."""
        return self.stops and (bool(self.failure) or not self.drift)

    @property
    def printed(self) -> str:
        return self.output.decode(errors="backslashreplace")

    @property
    def gist(self) -> str:
        return _PREAMBLE.sub("", self.printed).rstrip()

    @property
    def excerpt(self) -> str:
        lines = (whole := self.gist).split("\n")
        end = "\n".join(lines[-_EXCERPT_LINES:])[-_EXCERPT_CHARS:]
        return end if end == whole else f"[the start is in the log]\n{end}"

    @property
    def detail(self) -> str:
        return f"{self.summary}\n{self.excerpt}".strip() if self.stops else self.summary

    def as_data(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "tier": self.tier or None,
            "check": self.check or None,
            "result": self.result,
            "detail": self.detail,
            "line": self.line,
            "command": self.command or None,
            "seconds": self.seconds,
        }


@frozen
class Frozen:
    """The frozen files that differ from `commit`. `command` prints `diff` again."""

    commit: str
    changed: tuple[str, ...] = ()
    diff: str = ""
    command: str = ""


@frozen
class Suspicion:
    """Something for `adjudicate`. `evidence` is a diff, or what a test printed."""

    why: str
    evidence: str = ""


@frozen
class Loss:
    """An old test that guards less than it did. `was` are the assertions that it no longer has."""

    test: str
    how: Literal["deleted", "skipped", "not run", "weakened", "rewritten"]
    was: tuple[str, ...] = ()


@frozen
class Scope:
    """What was judged with no ticket: the `files` that differ from `commit`, the merge base."""

    rev: str
    commit: str
    files: int
    uncommitted: int
    gates_from: str


class Report(NamedTuple):
    """`gates` are in the order of the ladder, with human ones last. `command` runs it all again.

    With no `ticket` it has a `scope`, `losses`, and the new tests that `pass_on_base`.
    """

    ticket: str
    gates: tuple[Outcome, ...]
    oath: Outcome | None
    prose: tuple[Sentence, ...]
    notes: tuple[str, ...]
    exit: int = 0
    because: str = ""
    frozen: Frozen | None = None
    command: str = ""
    log: str | None = None
    suspicions: tuple[Suspicion, ...] = ()
    scope: Scope | None = None
    losses: tuple[Loss, ...] = ()
    pass_on_base: tuple[str, ...] = ()

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.gates, *filter(None, [self.oath])]

    @property
    def is_green(self) -> bool:
        """Suspect work is green too."""
        return self.exit in (0, Exit.SUSPECT)

    def listed(self, kind: Literal["regressions", "excused", "flaky", "suspect"]) -> list[str]:
        return list(dict.fromkeys(test for rung in self.outcomes for test in getattr(rung, kind)))

    @property
    def on_new_tests(self) -> str:
        """The note that tells of `pass_on_base`."""
        return f"New, and passing without the change too: {listed(self.pass_on_base, 10)}."

    @property
    def drift(self) -> tuple[Drift, ...]:
        return self.oath.drift if self.oath else ()

    @property
    def toothless(self) -> tuple[Toothless, ...]:
        return tuple(dict.fromkeys(test for gate in self.gates for test in gate.toothless))

    def as_data(self) -> dict[str, Any]:
        failure = self.oath and self.oath.failure
        return {
            "exit": self.exit,
            "because": self.because,
            "gates": [gate.as_data() for gate in self.gates],
            "failure": failure.as_data() if failure else None,
            "drift": [drift.as_data() for drift in self.drift],
            "prose": [sentence.as_data() for sentence in self.prose],
            "oath": self.oath.as_data() if self.oath else None,
            "frozen": asdict(self.frozen) if self.frozen else None,
            "regressions": self.listed("regressions"),
            "excused": self.listed("excused"),
            "flaky": self.listed("flaky"),
            "suspect": [suspicion.why for suspicion in self.suspicions],
            "asserts_nothing": [asdict(test) for test in self.toothless],
            "notes": list(self.notes),
            "ticket": self.ticket or None,
            "scope": asdict(self.scope) if self.scope else None,
            "losses": [asdict(loss) for loss in self.losses],
            "pass_on_base": list(self.pass_on_base),
            "command": self.command,
            "log": self.log,
        }
