"""Text tables."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size


def aligned(rows: Sequence[Sequence[str]], widths: Sequence[int] = (), gap: int = 2) -> list[str]:
    """The lines of a table. A cell that is too long for one of `widths` is cut."""

    def fitted(cell: str, width: int) -> str:
        if width_of([cell]) > width:
            return set_cell_size(cell, width - 3) + "..."
        return set_cell_size(cell, width)

    widths = widths or [width_of(column) for column in zip(*rows, strict=True)]
    return [(" " * gap).join(map(fitted, row, widths)).rstrip() for row in rows]


def width_of(cells: Iterable[str]) -> int:
    """The terminal columns that the widest of `cells` takes."""
    return max(map(cell_len, cells))
