"""Words of an agent or a stranger as Markdown that mentions nobody and closes or hides nothing."""

import re
from collections.abc import Iterable

from lab.fleet.message import defused, unplaced
from lab.formats import brief, listed
from lab.formats.excerpt import unstyled
from lab.formats.markdown import code_span, escaped

_MOST_CHARS = 55_000  # GitHub takes 65,536, and a person may add their own


def bare(text: str, width: int = 200) -> str:
    """One line. Code is defused too, since a squash makes a commit's message of all this."""
    return re.sub(r"(?<![A-Za-z0-9])@(?=\w)", "@ ", defused(_line(text, width)))


def inert(text: str, width: int = 1000) -> str:
    """It keeps its code spans, and no other markup. Put it after some words of the lab's."""
    return escaped(bare(text, width))


def code(name: str) -> str:
    """A span mentions nobody, and one word without `#N` closes nothing, so that is left exact."""
    line = _line(name, 200)
    return code_span(bare(line) if re.search(r"\s|[#!]\d", line) else line)


def _line(text: str, width: int) -> str:
    return brief(unplaced(unstyled(text)), width)


def codes(names: Iterable[str], most: int = 20) -> str:
    return listed(map(code, dict.fromkeys(names)), most)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def within_limit(blocks: Iterable[str]) -> str:
    """Cut at the end of a line, so that no code span is left open."""
    text = "\n\n".join(filter(None, blocks))
    if len(text) <= _MOST_CHARS:
        return text
    kept = text[:_MOST_CHARS].rpartition("\n")[0].rstrip()
    return f"{kept}\n\nThe rest is too long for this page. `sense-lab page` has all of it."


def is_same(stored: str, sent: str) -> bool:
    """A forge may trim a text, and its editor saves other line ends."""
    return stored.strip().splitlines() == sent.strip().splitlines()
