"""Small helpers for messages and reports."""

from collections.abc import Iterable


def brief(text: str, width: int = 200) -> str:
    """The start of `text`, as one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 3].rstrip() + "..."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def format_duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return "".join(f"{n}{unit}" for n, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if n)


def listed(items: Iterable[str], most: int, separator: str = ", ") -> str:
    """The first `most` of `items`, "and 3 more"."""
    names = list(items)
    text = separator.join(names[:most])
    return f"{text} and {len(names) - most} more" if len(names) > most else text


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    matches = get_close_matches(word[:200].casefold(), names, 1, likeness)
    return names[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    names = list(dict.fromkeys(known))
    if match := nearest(word, names):
        return f'Did you mean "{match}"?'
    return f"Use one of: {brief(', '.join(names), 400)}." if names else "There are none."
