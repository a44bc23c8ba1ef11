"""A task's fields, as one text."""


def sections(opening: str, titled: dict[str, str]) -> str:
    """`opening`, and then under its heading each field that is not empty."""
    parts = [f"## {title}\n\n{text.strip()}" for title, text in titled.items() if text.strip()]
    return "\n\n".join(filter(None, (opening.strip(), *parts)))
