"""A task's fields, where several formats mean the same by them."""

from lab.gates.ticket.mentions import mentioned_needs
from lab.tasks.text import MOST_CHARS
from lab.tasks.visible import visible


def sections(opening: str, titled: dict[str, str]) -> str:
    """`opening`, and then under its heading each field that is not empty."""
    parts = [f"## {title}\n\n{text.strip()}" for title, text in titled.items() if text.strip()]
    return "\n\n".join(filter(None, (opening.strip(), *parts)))


def needs_in(body: str) -> list[str]:
    """Those in the words that a ticket will keep."""
    return mentioned_needs(visible(body[:MOST_CHARS]))
