"""One line of a ticket that is a gate: its id, its marker and what it hands its check."""

import re
import shlex
from typing import NamedTuple

from lab.formats import LabError, brief
from lab.gates.checks.table import CHECKS, YIELDING
from lab.gates.settings import TIERS

_COMMANDS = [name for name, check in CHECKS.items() if check.takes == "line"]
_RESERVED = [name for name in CHECKS if name not in YIELDING]

_LEAD = r"(?:[\s>|#*_+\u2022\u2013\u200b-]|\d+[.)]|\[[ xX]?\])*+"
_ID = re.compile(rf"{_LEAD}(G\d+)(?![^\W_])[\s*_:.)|\u2013\u2014-]*")
_CODE = re.compile(r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)")
_FIRST = re.compile(r"`?\\?\[([^\]:]*)(?::([^\]]*?))?\\?\](?!\()`?")
_LATER = re.compile(r"\[\s*([Tt]\d+)\s*:([^\]]*)\]")
_RUNNER = re.compile(r"\s*(?:python[\d.]*\s+-m\s+)?(?:pytest|mypy|ruff(?:\s+check)?)(?:\s+|$)")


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
        return f"{self.id} [{self.tier}:{self.check}]" + (f" `{words}`" if words else "")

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
    return bool(_LATER.search(_without_code(line)))


def read_gate(text: str, file: str, line: int) -> Gate:
    start = _ID.match(text)
    assert start
    name, column, rest = start[1], start.start(1) + 1, text[start.end() :].strip()
    where = f"{file}:{line}:{column}"
    marker = _FIRST.match(rest)
    if marker and marker[2] is None:
        if re.match(r"t\d", inside := marker[1].strip().lower()) or inside in _RESERVED:
            raise LabError(f"{where}: {brief(marker[0])} is no marker. Write it like [T1:pytest].")
        marker = None
    marker = marker or _LATER.search(_without_code(rest))
    if not marker and (torn := re.match(r"(?i)[\[({]?\s*T\d+\s*:\s*\w+\S*", rest)):
        raise LabError(f"{where}: {brief(torn[0])} is no marker. Write it like [T1:pytest].")
    if not marker:
        return Gate(name, line, column, rest)
    tier, check = marker[1].strip().upper(), marker[2].strip().replace("\\_", "_")
    check = check.lower() if check.lower() in _RESERVED else check
    if tier not in TIERS:
        raise LabError(f'{where}: there is no tier "{brief(marker[1], 60)}". Use T0, T1 or T2.')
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


def _given(check: str, after: str, words: str, where: str) -> tuple[str, ...]:
    """The span right after the marker is always meant. Others may be only names in a sentence."""
    first = _CODE.match(after)
    spans = [found[2].strip() for found in _CODE.finditer(words) if found[2].strip()]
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


def _without_code(text: str) -> str:
    return _CODE.sub(lambda found: " " * len(found[0]), text)
