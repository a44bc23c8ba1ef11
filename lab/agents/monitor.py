"""Following an agent's logs: what it has spent, when to end it, and what came of it."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lab.agents.kind import Kind
from lab.agents.stream import Stream, Tail
from lab.agents.trouble import Trouble
from lab.core.cost import Prices, Usage, price_of, total
from lab.core.ending import Run
from lab.core.plan import STDERR, STDOUT
from lab.formats import brief, plain
from lab.store.files import read_tail
from lab.store.protocol import UsageLog

GRACE = 5.0
_ACTIONS = 8
_DENIALS = 20


class Progress(NamedTuple):
    """A launch so far, for whoever watches it. `setup` is that command's title, while it runs."""

    seconds: float
    usage: Usage
    actions: tuple[str, ...]
    setup: str = ""


Watch = Callable[[Progress], None]


class Monitor:
    """Follows an agent that prints plain text, which says nothing of its state."""

    def __init__(self, logs: Path) -> None:
        self.logs = logs

    def catch_up(self, last: bool = False) -> None:
        """Take in what it has printed since."""

    def tick(self, seconds: float) -> bool:
        """True once there is no point in waiting for it any longer."""
        return False

    def actions(self) -> tuple[str, ...]:
        return last_lines(self.logs / STDOUT)

    def streamed(self, prices: Prices, model: str | None) -> Usage | None:
        return None

    def spent(self, usage_file: Path, prices: Prices, model: str | None) -> Usage:
        """By its LAB_USAGE and its events together. Unknown if neither says anything."""
        parts = UsageLog(usage_file, price_of(prices, model)).spent
        if streamed := self.streamed(prices, model):
            parts.append(streamed)
        return total(parts) if parts else Usage()

    def judged(self, run: Run, login: str) -> Run:
        """`run`, with what the agent's own events add to the way that it ended."""
        return run


def last_lines(log: Path) -> tuple[str, ...]:
    lines = read_tail(log, 2048).decode(errors="replace").splitlines()
    return tuple(line for line in lines if line.strip())[-_ACTIONS:]


def monitor_of(agent: str, kind: Kind, logs: Path) -> Monitor:
    return StreamMonitor(agent, kind, kind.stream(), logs) if kind.stream else Monitor(logs)


class StreamMonitor(Monitor):
    """Follows a CLI by its events."""

    def __init__(self, cli: str, kind: Kind, stream: Stream, logs: Path) -> None:
        self.cli, self.kind, self.stream = cli, kind, stream
        self.out, self.err = Tail(logs / STDOUT), Tail(logs / STDERR)
        self.latest: deque[str] = deque(maxlen=_ACTIONS)
        self.refusal: str | None = None
        self.settled_at: float | None = None
        self.retrying_at: float | None = None
        self.overdue = False

    def catch_up(self, last: bool = False) -> None:
        for line in self.out.lines(last):
            actions = self.stream.feed(line)
            self.latest.extend(brief(each.text) for each in actions if each.kind != "output")
        for line in self.err.lines(last):
            text = line.decode(errors="replace")
            self.stream.read_stderr(text)
            if not self.stream.started:
                self.refusal = self.refusal or self.stream.refusal_in(brief(plain(text[:500])))

    def tick(self, seconds: float) -> bool:
        stream, before = self.stream, self.stream.retrying
        self.catch_up()
        self.settled_at = (self.settled_at or seconds) if stream.settled() else None
        if stream.retrying is not before:
            self.retrying_at = seconds if stream.retrying else None
        if self.settled_at is not None:
            return seconds - self.settled_at >= GRACE
        if stream.retrying and self.retrying_at is not None:
            patience = 1.0 if stream.retrying.reset else stream.patience
            self.overdue = self.overdue or seconds - self.retrying_at >= patience
        return self.overdue

    def actions(self) -> tuple[str, ...]:
        return tuple(self.latest)

    def streamed(self, prices: Prices, model: str | None) -> Usage | None:
        if self.refusal and not self.stream.started:
            return Usage(0, 0, 0, 0)
        return self.stream.usage(price_of(prices, model, self.stream.model))

    def judged(self, run: Run, login: str) -> Run:
        stream, ending = self.stream, run.ending
        # At the wall Claude Code is told to stop, and reports that as a failed result.
        in_time = self.settled_at is not None and self.settled_at < ending.seconds
        if ending.how == "stalled" and in_time and (stream.trouble or not stream.failed):
            ending = ending._replace(how="dismissed")
        by_itself = ending.how in ("exited", "dismissed") and not self.overdue
        trouble = stream.trouble
        if stream.failed and not trouble and (cause := stream.unnamed_refusal()):
            trouble = Trouble(cause, stream.failed)
        if ending.how == "stalled" or self.overdue or (by_itself and not stream.finished):
            trouble = trouble or stream.retrying
        if self.refusal and not stream.started and not ending.ok:
            why = self.refusal.rstrip(".")
            trouble = Trouble("unfit", f"would not start: {why}. {self.kind.remedy}")
        if ending.how == "interrupted" or (trouble and stream.is_to_blame(trouble)):
            trouble = None
        failed = stream.failed if by_itself and not trouble else None
        return run._replace(
            ending=ending,
            model=run.model or stream.model,
            blocked=trouble.explained(self.cli, login) if trouble else None,
            retry_at=trouble.retry_at if trouble else None,
            lasting=bool(trouble and trouble.lasting),
            failed=failed and brief(failed, 500),
            answer=stream.answer,
            mcp_failed=tuple(sorted(stream.mcp_failed)),
            denied=tuple(dict.fromkeys(brief(each, 300) for each in stream.denied))[:_DENIALS],
        )
