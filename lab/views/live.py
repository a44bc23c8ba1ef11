"""A running phase, on stderr: its time against its wall, its cost and its latest actions."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from lab.agents.monitor import Progress, Watch
from lab.formats import brief, format_duration, plain
from lab.turn.progress import Pacer, setting_up

if TYPE_CHECKING:
    from rich.live import Live

_ACTIONS = 4


@contextmanager
def live(title: str, wall: float) -> Iterator[Watch]:
    """Shows nothing until the watch is called, and leaves nothing behind on a terminal."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") in ("dumb", "unknown"):
        yield _Lines(title, wall)
        return
    panel = _Panel(title, wall)
    try:
        yield panel
    finally:
        panel.close()


def _figures(progress: Progress, wall: float) -> str:
    if progress.setup:
        return setting_up(progress)
    used = f"{format_duration(int(progress.seconds))} of {format_duration(wall)}"
    usage = progress.usage
    if usage.cost_usd is not None:
        return f"{used}, {usage.cost_text} so far"
    return f"{used}, {usage.tokens:,} tokens, cost unknown" if usage.tokens else used


class _Lines:
    """For a log file: one plain line at a time."""

    def __init__(self, title: str, wall: float) -> None:
        self.title, self.wall, self.pacer = title, wall, Pacer()

    def __call__(self, progress: Progress) -> None:
        if not (sys.stderr and self.pacer.is_due(progress)):
            return
        latest = [brief(action, 120) for action in progress.actions[-1:]]
        line = ": ".join((self.title, _figures(progress, self.wall), *latest))
        with suppress(OSError):  # a reader that has left must not end the phase
            print(plain(line), file=sys.stderr, flush=True)


class _Panel:
    def __init__(self, title: str, wall: float) -> None:
        self.title, self.wall = title, wall
        self.display: Live | None = None

    def __call__(self, progress: Progress) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def line(text: str, style: str = "", indent: str = "") -> Text:
            return Text(indent + plain(brief(text)), style, no_wrap=True, overflow="ellipsis")

        head = Table.grid(padding=(0, 2))
        bar = ProgressBar(self.wall, progress.seconds, width=20)
        head.add_row(line(self.title, "bold"), bar, line(_figures(progress, self.wall)))
        actions = (line(action, "dim", "  ") for action in progress.actions[-_ACTIONS:])
        with suppress(OSError):
            self._opened().update(Group(head, *actions), refresh=True)

    def _opened(self) -> "Live":
        from rich.console import Console
        from rich.live import Live

        if self.display is None:
            unstyled = bool(os.environ.get("NO_COLOR"))
            console = Console(stderr=True, color_system=None if unstyled else "auto")
            # No refresh thread: the supervisor forks.
            self.display = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self.display.start()
        return self.display

    def close(self) -> None:
        if self.display:
            with suppress(OSError):
                self.display.stop()
