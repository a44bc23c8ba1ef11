"""A reviewer's `follow_ups`, as ticket files in a folder that no fleet runs unasked."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.core.plan import VERDICT
from lab.core.record import Attempt
from lab.core.verdict import UnreadableError, read_verdict
from lab.fleet.consented import ticket_of
from lab.fleet.member import Member
from lab.fleet.message import PROPOSED
from lab.formats import LabError, brief, limits, plain
from lab.gates.project import project_gates
from lab.gates.ticket.gate import has_marker
from lab.store.files import names_in, publish_once, read_tail
from lab.store.state import State

_MOST, _BODY_CHARS = 50, 20_000
_TITLES = ("title", "name", "summary", "id")


class Proposer(NamedTuple):
    """Where follow-ups come from. Their files go in `folder`, and start with `name`.

    One with no gate of its own takes those of the ticket that was `reviewed`, if there is one.
    """

    state: State
    name: str
    folder: str
    suites: dict[str, str]
    reviewed: Member | None = None


def proposer_of(member: Member) -> Proposer:
    return Proposer(member.state, member.id, member.terms.follow_ups, member.suites, member)


def proposed(member: Member) -> list[Path]:
    """The follow-ups of its fleet that wait for a person."""
    if not (stored := member.terms.follow_ups):
        return []
    folder = member.state.lab.root / stored
    return [folder / name for name in sorted(names_in(folder)) if name.endswith(".md")]


def write_follow_ups(proposer: Proposer, review: Attempt) -> list[str]:
    """Their paths from the lab. Nothing here may hold the ticket up: verdict.json keeps them."""
    state, folder, written = proposer.state, proposer.folder, []
    with suppress(UnreadableError, OSError, LabError):
        verdict = read_tail(state.tree / review.folder / VERDICT, limits.VERDICT_BYTES)
        given = read_verdict(verdict).get("follow_ups") if folder else None
        items = given if isinstance(given, list) else [given]
        for title, body in map(_worded, filter(None, items[:_MOST])):
            slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:40].strip("-") or "follow-up"
            path = state.lab.root / folder / f"{proposer.name[:40]}-{slug}.md"
            text, staging = _ticket(proposer, title, body), path.with_name(f".{path.stem}.new")
            written.append(f"{folder}/{publish_once(path, '-', text, staging).name}")
    return written


def _worded(item: object) -> tuple[str, str]:
    def words(value: object) -> str:
        return plain(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    if isinstance(item, dict):
        first = next((key for key in _TITLES if item.get(key)), next(iter(item)))
        item = "\n\n".join(words(item[key]) for key in dict.fromkeys((first, *item)) if item[key])
    text = words(item).strip()[:_BODY_CHARS]
    line, _, rest = text.partition("\n")
    title = brief(line.lstrip("# "), 100)
    return title, rest.strip() if title == line.lstrip("# ") else text


def _ticket(proposer: Proposer, title: str, body: str) -> bytes:
    parts = [f"# {title}", body, f"{PROPOSED} {proposer.state.repo}."]
    if not any(map(has_marker, body.splitlines())):
        parts.append(gates := _gate_lines(proposer.reviewed) if proposer.reviewed else "")
        if not (gates or project_gates(proposer.state.settings.keys, proposer.suites)):
            parts.append("G1 [T1:pytest]")
    return "\n\n".join(filter(None, parts)).encode(errors="replace") + b"\n"


def _gate_lines(member: Member) -> str:
    """As they were understood, since a table's row or a wrapped line means less on its own."""
    return "\n".join(gate.told for gate in ticket_of(member).ladder)
