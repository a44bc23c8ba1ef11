"""Text as people save it, and text that is safe to show."""

import codecs
import re
from collections.abc import Iterable

from lab.formats.errors import LabError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOUR = "\x1b\\[[0-9;]*m"


def encoding_of(data: bytes) -> tuple[str, int]:
    """The encoding of `data`, and the length of its byte order mark."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding, len(mark)
    if data[:2].count(0) == 1 and len(data) % 2 == 0:
        return ("utf-16-be" if data[0] == 0 else "utf-16-le"), 0
    return "utf-8", 0


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """`data` as text with LF line ends and no byte order mark."""
    encoding, skip = encoding_of(data)
    try:
        text = data[skip:].decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, skip + error.start) + 1
        raise LabError(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def plain(text: str) -> str:
    """`text` with nothing left in it that a terminal would obey."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, "\ufffd", re.sub(_COLOUR, "", text.replace("\r\n", "\n")))


def brief(text: str, width: int = 200) -> str:
    """The start of `text`, as one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 3].rstrip() + "..."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    matches = get_close_matches(word[:200].casefold(), names, 1, likeness)
    return names[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    names = list(known)
    if match := nearest(word, names):
        return f'Did you mean "{match}"?'
    return f"Use one of: {brief(', '.join(names), 400)}." if names else "There are none."


def folded(text: str) -> str:
    """`text` as it is compared when letter case and stray spaces do not count."""
    return " ".join(text.split()).casefold()
