"""Text as people save it, and text that is safe to show."""

import json
import re
from typing import Any

from lab.formats.errors import LabError

_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOUR = "\x1b\\[[0-9;]*m"


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """`data` as text with LF line ends and no byte order mark. Windows tools write UTF-16."""
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LabError(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def json_lines(data: bytes) -> list[dict[str, Any]]:
    """The objects in a JSON Lines file. A killed writer leaves half a line, which is skipped."""
    rows = []
    for line in data.splitlines():
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(row, dict):
            rows.append(row)
    return rows


def plain(text: str) -> str:
    """`text` with nothing left in it that a terminal would obey."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, "\ufffd", re.sub(_COLOUR, "", text.replace("\r\n", "\n")))


def folded(text: str) -> str:
    """`text` as it is compared when letter case and stray spaces do not count."""
    return " ".join(text.split()).casefold()
