"""An item's ticket. Its words are a stranger's, so what they may do is checked by parsing them.

The text is tried as it is, then with its oath or its gates made plain, and last inside a fence.
The first form that a fleet would accept, and that does no more than is allowed, is the ticket.
"""

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError, brief
from lab.formats.markdown import fenced
from lab.gates.options import check_ticket
from lab.gates.settings import read_checks
from lab.gates.ticket.gate import has_marker, is_gate
from lab.gates.ticket.reader import parse_ticket
from lab.tasks.folder import stamped
from lab.tasks.item import Item
from lab.tasks.request import ImportRequest
from lab.tasks.visible import hides_text, printable, visible

MOST_CHARS = 100_000
GROUP = "This is a group. Its parts are done before it, so do only what they have left undone."
_MARKER = re.compile(r"(?i)\\?\[\s*(T\d+\b[^\[\]\n]*?)\\?\]")
_BEFORE_A_MARKER = re.compile(r"G\d+(?=[\W_]*?(?:\[|[Tt]\d+\s*:))")
_OATH = re.compile(r"(?i)((?:```|~~~)[ \t]*)var\b")


class Alteration(Enum):
    """How a ticket differs from its item."""

    HIDDEN = auto()
    CUT = auto()
    GATES = auto()
    OATH = auto()
    FENCED = auto()


class TicketText(NamedTuple):
    """`refusal` is what a fleet would have said of the item's text as it was."""

    text: str
    alterations: set[Alteration]
    refusal: str


def ticket_text(
    item: Item,
    after: Sequence[str],
    context: Sequence[str],
    path: Path,
    origin: str,
    request: ImportRequest,
) -> TicketText:
    """The file at `path`. `context` holds sentences that go below the item's own words."""
    whole = printable(item.body[:MOST_CHARS])
    seen, alterations = visible(whole), set()
    if seen != whole:
        alterations.add(Alteration.HIDDEN)
    if len(item.body) > MOST_CHARS:
        alterations.add(Alteration.CUT)
        seen += "\n\n(The rest of this text was too long to import.)"
    header = _header(item, after)
    body = "\n\n".join(filter(None, (seen.strip("\n").rstrip(), *context)))
    refusal = ""
    for form, made in _forms(body):
        text = stamped(f"{header}\n{form}".rstrip() + "\n", origin)
        try:
            if _is_allowed(text, path, request) and not hides_text(form):
                if item.gates:
                    text = stamped("\n".join((header, *item.gates, "", form, "")), origin)
                return TicketText(text, alterations | made, refusal)
        except LabError as error:
            refusal = refusal or error.problems[0]
    raise LabError(f"{brief(item.key, 60)} cannot become a ticket: {refusal}")


def part_of(parent: Item) -> str:
    """One line that starts with our words, so that the group's gates do not become its part's."""
    sentence = f'This is one part of {brief(printable(parent.key), 60)}, "{_title(parent)}".'
    if summary := brief(visible(parent.summary[:MOST_CHARS]), 2000):
        sentence += f" The whole, which is more than this ticket asks for: {summary}"
    return sentence


def _title(item: Item) -> str:
    return brief(printable(item.title), 256) or brief(printable(item.key), 256) or "Untitled"


def _header(item: Item, after: Sequence[str]) -> str:
    """Never empty, so that no header in the body can be taken for the ticket's."""
    keys = {"title": _title(item), "after": list(after), "issue": item.issue}
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in keys.items() if value}
    lines = (f"{key}: {value}\n" for key, value in quoted.items())
    return f"---\n{''.join(lines)}---\n"


def _forms(body: str) -> Iterator[tuple[str, set[Alteration]]]:
    yield body, set()
    yield _without_oath(body), {Alteration.OATH}
    human = "\n".join(map(_for_a_person, body.split("\n")))
    yield human, {Alteration.GATES}
    yield _without_oath(human), {Alteration.GATES, Alteration.OATH}
    yield fenced(human), {Alteration.FENCED}


def _without_oath(body: str) -> str:
    return _OATH.sub(r"\1text", body)


def _for_a_person(line: str) -> str:
    """`G1 [T2:run]` becomes `G1 (T2 run)`. What is only nearly a marker gets words before it."""
    if is_gate(line) or has_marker(line):
        line = _MARKER.sub(lambda found: f"({found[1].replace(':', ' ')})", line)
    if is_gate(line):
        line = _BEFORE_A_MARKER.sub(r"\g<0> (for a person)", line, count=1)
    return line


def _is_allowed(text: str, path: Path, request: ImportRequest) -> bool:
    """Raises if a fleet would refuse it."""
    settings = request.settings
    ticket = parse_ticket(text.encode(), path, settings.steps)
    if (ticket.ladder and not request.gates) or (ticket.oath and not settings.steps):
        return False
    check_ticket(ticket, settings.section(read_checks), has_project_gates=True)
    return True
