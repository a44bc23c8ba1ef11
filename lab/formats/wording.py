"""Small helpers for messages and reports."""

from collections.abc import Iterable, Sequence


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


def aligned(rows: Sequence[Sequence[str]], widths: Sequence[int] = (), gap: int = 2) -> list[str]:
    """The lines of a table. A cell that is too long for one of `widths` is cut."""
    from rich.cells import set_cell_size

    def fitted(cell: str, width: int) -> str:
        if width_of([cell]) > width:
            return set_cell_size(cell, width - 3) + "..."
        return set_cell_size(cell, width)

    widths = widths or [width_of(column) for column in zip(*rows, strict=True)]
    return [(" " * gap).join(map(fitted, row, widths)).rstrip() for row in rows]


def width_of(cells: Iterable[str]) -> int:
    """The terminal columns that the widest of `cells` takes."""
    from rich.cells import cell_len

    return max(map(cell_len, cells))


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
