"""Putting any text into Markdown so that it reads as it is, and ends no span, fence or table."""

import re
from collections.abc import Callable

_SPAN = re.compile(r"(?<!`)(`[^`|]+`)(?!`)")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]")


def escaped(line: str, prose: Callable[[str], str] = str) -> str:
    """Only its simple code spans keep their meaning. What is outside them goes through `prose`."""
    parts = _SPAN.split(line)
    parts[::2] = [_MARKUP.sub(_as_text, prose(part)) for part in parts[::2]]
    return "".join(parts)


def code_span(line: str) -> str:
    line, ticks = _within_ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def fenced(text: str, language: str = "text") -> str:
    text, ticks = _within_ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def _as_text(mark: re.Match[str]) -> str:
    return "&lt;" if mark[0] == "<" else f"\\{mark[0]}"


def _within_ticks(text: str, fewest: int) -> tuple[str, str]:
    """The text, and more backticks than it has in a row. Parsers count only so many."""
    text = re.sub("`{20,}", "`" * 20, text)
    longest = max(map(len, re.findall("`+", text)), default=0)
    return text, "`" * max(fewest, longest + 1)
