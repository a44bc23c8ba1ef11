"""What a program printed, made fit to quote: without its styling, and no longer than asked."""

import re

from lab.formats.text import plain

CUT_MARK = "\n[the middle is cut]\n"
_TO_LINE_START = "\x1b\\[[01]?G"
_ESCAPES = (
    "(?:\x1b\\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and moves of the cursor
    "|(?:\x1b[\\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\n\x90-\x9f]*(?:\x07|\x1b\\\\|\x9c)"  # OSC
    "|\x1b[ -/]*[0-~]|[\x07\x0e\x0f]"
)
# Styling and progress bars may be most of a text, so this much more is read than is kept.
_SLACK, _LEAST_READ = 16, 8000


def unstyled(text: str) -> str:
    """`text` without escape sequences, and each line that was written over as it was left."""
    if text.replace("\n", "").isprintable():
        return text
    text = re.sub(_ESCAPES, "", re.sub(_TO_LINE_START, "\r", text))
    return plain("\n".join(map(_as_left, text.split("\n"))))


def _as_left(line: str) -> str:
    versions = line.split("\r")
    latest = next((version for version in reversed(versions) if version.strip()), versions[0])
    if "\b" not in latest:
        return latest
    kept: list[str] = []
    for character in latest:
        if character != "\b":
            kept.append(character)
        elif kept:
            kept.pop()
    return "".join(kept)


def excerpt(text: str, most: int, mark: str = CUT_MARK) -> str:
    """`text` unstyled, in at most `most` characters: its start and end, with `mark` between."""
    reach = max(most * _SLACK, _LEAST_READ)
    if len(text) > 2 * reach:
        start, end = unstyled(text[:reach]), unstyled(text[-reach:])
    else:
        start = end = unstyled(text)
        if len(start) <= most:
            return start
    half = max(1, (most - len(mark)) // 2)
    return f"{start[:half]}{mark}{end[-half:]}"
