"""A reviewer's `follow_ups`, as ticket files in a folder that no fleet runs unasked."""

import json
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from lab.core.plan import VERDICT
from lab.core.record import Attempt
from lab.core.verdict import UnreadableError, read_verdict
from lab.fleet.member import Member
from lab.formats import limits
from lab.formats.errors import LabError
from lab.formats.text import plain
from lab.formats.wording import brief
from lab.gates.ticket.gate import has_marker
from lab.gates.ticket.reader import read_ticket
from lab.store.files import publish, read_tail

_MOST, _BODY_CHARS = 50, 20_000
_TITLES = ("title", "name", "summary", "id")


def write_follow_ups(member: Member, review: Attempt) -> list[str]:
    """Their paths from the lab. Nothing here may hold the ticket up: verdict.json keeps them."""
    state, written = member.state, []
    verdict = state.tree / review.folder / VERDICT
    stored = member.terms.follow_ups
    with suppress(UnreadableError, OSError, LabError):
        given = read_verdict(read_tail(verdict, limits.VERDICT_BYTES)).get("follow_ups")
        items = given if isinstance(given, list) else [given]
        for title, body in map(_worded, filter(None, items[:_MOST])) if stored else ():
            slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:40].strip("-") or "follow-up"
            text = _ticket(member, title, body)
            name = _place(state.lab.root / str(stored), f"{member.id[:40]}-{slug}", text)
            written.append(f"{stored}/{name}")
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


def _ticket(member: Member, title: str, body: str) -> bytes:
    parts = [f"# {title}", body, f"Proposed in a review of {member.state.repo}."]
    if not any(map(has_marker, body.splitlines())):
        parent = read_ticket(member.state.brief_file() or "")
        lines = parent.text.split("\n")
        parts.append("\n".join(lines[gate.line - 1] for gate in parent.ladder) or "G1 [T1:pytest]")
    return "\n\n".join(filter(None, parts)).encode(errors="replace") + b"\n"


def _place(folder: Path, stem: str, text: bytes) -> str:
    """Writes over nothing, and writes the same ticket only once."""
    for number in count(1):
        path = folder / (f"{stem}.md" if number == 1 else f"{stem}-{number}.md")
        if read_tail(path, len(text) + 1) == text:
            break
        if not (path.exists() or path.is_symlink()):
            publish(path, text, folder / f".{stem}.new")
            break
    return path.name
