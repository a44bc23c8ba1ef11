"""calls.jsonl: what each call of the subject asked and got, put together from the relay's journal.

The arm could write to that journal, so nothing in it is taken to be well formed.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab.bench.arms import relay
from lab.core.cost import quantity
from lab.core.redact import Redactor
from lab.formats import json_lines
from lab.store.files import read_tail, replace

CALLS = "calls.jsonl"
_STREAMS = ("stdout", "stderr")
_VALUES = ("argv", "tool", "arguments", "result", "error")

Piece = dict[str, Any]


def keep_calls(journal: Path, counted: int, folder: Path, secrets: Sequence[str]) -> None:
    """In the order in which they began. `counted` is how many there were."""
    calls: dict[str, list[Piece]] = defaultdict(list)
    for piece in json_lines(read_tail(journal, 2 * relay.JOURNAL_BYTES)):
        calls[str(piece.get("call"))].append(piece)
    rows = [dict(_call(pieces, secrets)) for pieces in calls.values()]
    if counted > len(rows):
        rows.append({"calls_not_kept": counted - len(rows)})
    replace(folder / CALLS, "".join(json.dumps(row) + "\n" for row in rows).encode())


def _call(pieces: list[Piece], secrets: Sequence[str]) -> Iterator[tuple[str, object]]:
    end = next((piece for piece in pieces if "seconds" in piece), {})
    sizes = end["sizes"] if isinstance(end.get("sizes"), dict) else {}
    is_command, cut = any(piece.get("part") == "argv" for piece in pieces), []
    for part in (*_VALUES, *_STREAMS):
        own = [piece for piece in pieces if piece.get("part") == part]
        if not own and not (is_command and part in _STREAMS):
            continue
        data = "".join(str(piece.get("data")) for piece in own).encode("latin-1", "replace")
        seen = (sizes.get(part), *(piece.get("size") for piece in own))
        lost = int(max(quantity(size) or 0 for size in seen)) - len(data)
        if lost > 0:
            cut.append(part)
        yield part, _readable(part, data, lost, secrets)
    if is_command:
        yield "exit", end["exit"] if isinstance(end.get("exit"), int) else None
    yield "seconds", quantity(end.get("seconds"))
    yield "finished", bool(end)
    yield "cut", cut


def _readable(part: str, data: bytes, lost: int, secrets: Sequence[str]) -> object:
    redactor = Redactor(secrets)
    masked = redactor.feed(data)
    if lost > 0:  # what the redactor still holds may be the start of a secret
        return masked.decode(errors="backslashreplace") + f"\n[sense-lab: {lost:,} bytes cut]"
    text = (masked + redactor.finish()).decode(errors="backslashreplace")
    if part in _VALUES:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
