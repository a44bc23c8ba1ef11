"""One line of a ticket that is a gate: its id, its marker and what it hands its check."""

import re
import shlex
from itertools import pairwise
from typing import NamedTuple

from lab.formats import LabError, brief
from lab.formats.markdown import code_span
from lab.gates.checks.table import CHECKS, YIELDING
from lab.gates.settings import TIERS
from lab.gates.ticket.markdown import CODE, without_code

_COMMANDS = [name for name, check in CHECKS.items() if check.takes == "line"]
_RESERVED = [name for name in CHECKS if name not in YIELDING]

# What Markdown may put before an id: "> - [ ] **", "1. ", "## ", "| "
_LEAD = r"(?:[\s>|#*_+\u2022\u2013\u200b-]|\d+[.)]|\[[ xX]?\])*+"
_ID = re.compile(rf"{_LEAD}(G\d+)(?![^\W_])[\s*_:.)|\u2013\u2014-]*")
# Any brackets right after the id, also escaped or in backticks, unless they start a link
_FIRST = re.compile(
    r"(?P<tick>`)?\\?\[(?P<tier>[^\]:]*)(?::(?P<check>[^\]]*?))?\\?\](?!\()(?(tick)`?)"
)
# [T1:pytest], anywhere in the line
_LATER = re.compile(r"\[\s*(?P<tier>[Tt]\d+)\s*:(?P<check>[^\][]*)\]")
_RUNNER = re.compile(r"\s*(?:python[\d.]*\s+-m\s+)?(?:pytest|mypy|ruff(?:\s+check)?)(?:\s+|$)")
# A mistyped tier: "1", "Tier 1", "TO", "TII", "T1a"
_TIERISH = re.compile(r"(?i)(t|tier)?[ -]*(\d|[oil]{0,2})|t\d.*")
# Between two code spans: ", and then " is refused, and "; " or " or " gets a note
_JOINT = re.compile(r"(?i)[\s*_]*+(?:(?:and\b|then\b|&&|&amp;&amp;|,)[\s*_]*+)+")
_NEAR_JOINT = re.compile(r"(?i)(?:[\s*_,;&+]|\b(?:and|then|also|plus|or)\b|<br ?/?>)*+")
_ESCAPED_PIPE = re.compile(r"\\\||&#124;")


class Gate(NamedTuple):
    """A human gate has no tier and no check. `given` holds the code spans meant for the check."""

    id: str
    line: int
    column: int
    text: str
    tier: str = ""
    check: str = ""
    given: tuple[str, ...] = ()

    @property
    def told(self) -> str:
        """As it was understood."""
        words = self.given[0] if self.check in _COMMANDS else shlex.join(self.arguments)
        return f"{self.id} [{self.tier}:{self.check}] {words and code_span(words)}".rstrip()

    @property
    def arguments(self) -> tuple[str, ...]:
        if self.check in _COMMANDS:
            return self.given
        own = self.check in _RESERVED
        spans = (s[m.end() :] if own and (m := _RUNNER.match(s)) else s for s in self.given)
        return tuple(word for span in spans for word in shlex.split(span))


def is_gate(line: str) -> bool:
    return bool(_ID.match(line))


def has_marker(line: str) -> bool:
    return bool(_LATER.search(without_code(line)))


def is_machine_gate(line: str) -> bool:
    return is_gate(line) and bool(_LATER.search(line))


def unescaped(row: str, where: str) -> str:
    """A table's `row` with the pipes that Markdown shows."""
    for span in (found[2] for found in CODE.finditer(row)):
        if "\\|" in span and "|" in span.replace("\\|", "") and is_machine_gate(row):
            raise LabError(
                f"{where}: `{brief(span, 60)}` has both `|` and `\\|`, and in a table `\\|` stands "
                "for `|`. Put a backslash before every pipe, or move the gate out of the table."
            )
    return CODE.sub(lambda found: _ESCAPED_PIPE.sub("|", found[0]), row)


def read_gate(text: str, file: str, line: int) -> Gate:
    start = _ID.match(text)
    assert start
    name, column, rest = start[1], start.start(1) + 1, text[start.end() :].strip()
    where = f"{file}:{line}:{column}"
    marker = _marker(rest, where)
    if not marker:
        return Gate(name, line, column, rest)
    tier, check = marker["tier"].strip().upper(), marker["check"].strip().replace("\\_", "_")
    check = check.lower() if check.lower() in _RESERVED else check
    if tier not in TIERS:
        typed = brief(marker["tier"], 60)
        raise LabError(f'{where}: there is no tier "{typed}". Use T0, T1 or T2.')
    if not check:
        raise LabError(f"{where}: {name}'s marker names no check. Write it like [T1:pytest].")
    after = rest[marker.end() :].lstrip(" \t*_:|\u00a0\u2013\u2014-")
    if has_marker(after):
        raise LabError(f"{where}: {name} has two markers. Give each a gate of its own.")
    words = f"{rest[: marker.start()]}{after}"
    gate = Gate(name, line, column, words, tier, check, _given(check, after, words, where))
    try:
        gate.arguments  # noqa: B018
    except ValueError:
        raise LabError(f"{where}: a quote in {name}'s arguments never closes. Close it.") from None
    return gate


def _marker(rest: str, where: str) -> re.Match[str] | None:
    """Brackets that name neither a tier nor a check, like [Owner: Pat], are a goal's own words."""
    if first := _FIRST.match(rest):
        left, right = first["tier"].strip().lower(), (first["check"] or "").strip().lower()
        has_colon = first["check"] is not None
        if left in _RESERVED or (not has_colon and re.match(r"t\d", left)):
            raise LabError(f"{where}: {brief(first[0])} is no marker. Write it like [T1:pytest].")
        takes_code = re.match(r"`?\[\w\d:\w+\]\s*`", rest)  # [R1:spell] `docs`
        if has_colon and (_TIERISH.fullmatch(left) or right in _RESERVED or takes_code):
            return first
    marker = _LATER.search(without_code(rest))
    if not marker and (torn := re.match(r"(?i)[\[({]?\s*T\d+\s*:\s*\w+\S*", rest)):
        raise LabError(f"{where}: {brief(torn[0])} is no marker. Write it like [T1:pytest].")
    return marker


def refuse_joined(gate: Gate, file: str, below: str) -> None:
    """Raises if "`a` and `b`" would check only `a`. `below` is the next line, for a wrapped one."""
    if lost := _left_out(gate, _JOINT, below):
        remedy = "Give it a gate of its own, or put all the arguments in one code span."
        if gate.check in _COMMANDS:
            remedy = "Give each a gate of its own, or put both in one code span, with &&."
        raise LabError(
            f"{file}:{gate.line}:{gate.column}: {gate.id} joins code spans, and "
            f"`{brief(lost, 60)}` would not be run. {remedy}"
        )


def doubt(gate: Gate, file: str) -> str | None:
    """A note on a code span that stays prose, though hardly a word parts it from the command."""
    if lost := _left_out(gate, _NEAR_JOINT, ""):
        return f"{file}:{gate.line}: `{brief(lost, 60)}` is read as prose. The gate is {gate.told}."
    return None


def _left_out(gate: Gate, joint: re.Pattern[str], below: str) -> str | None:
    """The first code span that `joint` ties to one that is meant, and that is not run itself."""
    check, text = CHECKS.get(gate.check), f"{gate.text} {below}"
    if check and (check.kind, check.takes) == ("static", "words"):
        return None  # it takes no arguments
    for one, other in pairwise(CODE.finditer(text)):
        is_joined = joint.fullmatch(text[one.end() : other.start()])
        if is_joined and one[2].strip() in gate.given and not _runs(gate, other[2].strip()):
            return other[2].strip()
    return None


def _runs(gate: Gate, span: str) -> bool:
    """One run of one tool takes all of a gate's spans, so `mypy` cannot join `ruff`."""
    runner = None if gate.check in _COMMANDS else _RUNNER.match(span)
    is_another = runner and (
        gate.check not in runner[0] or span[runner.end() :].startswith("format")
    )
    return span in gate.given and not is_another


def _given(check: str, after: str, words: str, where: str) -> tuple[str, ...]:
    """The span right after the marker is always meant. Others may be only names in a sentence."""
    first = CODE.match(after)
    spans = [found[2].strip() for found in CODE.finditer(words) if found[2].strip()]
    leading = (first[2].strip(),) if first and first[2].strip() else ()
    if check in _COMMANDS:
        if leading or len(spans) == 1:
            return leading or (spans[0],)
        fact = "several code spans could be its command" if spans else "it has no command"
        raise LabError(
            f"{where}: {fact}. Put the command in backticks right after the marker, "
            f"like [T2:{check}] `make test`."
        )
    if check not in _RESERVED:
        return leading
    if not spans and re.fullmatch(r"\S+(\.py(::\S+)?|/)", after):
        return (after,)
    argument = re.compile(r"^-|/|\.py\b|^tests?$")
    return tuple(s for s in spans if s in leading or argument.search(s) or _RUNNER.match(s))
