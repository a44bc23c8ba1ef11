"""A task's fields, where several formats mean the same by them."""

import re

_DONE = re.compile(r"done|closed|completed?|finished|resolved|cancell?ed|rejected|wont(do|fix)")


def letters_of(status: str) -> str:
    """So that "Won't Do" and `wont_do` are one."""
    return re.sub(r"[\W_]", "", status.casefold())


def means_done(status: str) -> bool:
    return bool(_DONE.fullmatch(letters_of(status)))


def sections(opening: str, titled: dict[str, str]) -> str:
    """`opening`, and then under its heading each field that is not empty."""
    parts = [f"## {title}\n\n{text.strip()}" for title, text in titled.items() if text.strip()]
    return "\n\n".join(filter(None, (opening.strip(), *parts)))
