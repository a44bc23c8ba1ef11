"""Following a CLI's logs while it runs: what it has spent, when to end it, and what came of it."""

import re
from collections import deque
from pathlib import Path

from attrs import evolve

from lab.agents.call import Run
from lab.agents.kind import adapter
from lab.agents.stream import Tail
from lab.core.cost import Usage, price_of
from lab.formats.text import plain
from lab.formats.wording import brief
from lab.store.settings import Settings

GRACE = 5.0
# How a CLI, or what starts it, refuses its command line or its configuration.
_REFUSED = (
    r"error:? (unknown (option|command|feature)|unexpected argument|unrecognized|invalid value"
    r"|option '|(loading )?config|invalid mcp config|missing optional dependency)"
    r"|unknown arguments?:|.*env: .*no such file"
)
_HELP = "opencode run [message"  # all that it says of a flag that it does not know


class Monitor:
    def __init__(self, cli: str, logs: Path) -> None:
        self.cli = cli
        self.stream = adapter(cli).Reader()
        self.out, self.err = Tail(logs / "stdout"), Tail(logs / "stderr")
        self.actions: deque[str] = deque(maxlen=8)
        self.refusal: str | None = None
        self.settled_at: float | None = None
        self.retrying_at: float | None = None
        self.overdue = False

    def catch_up(self, last: bool = False) -> None:
        for line in self.out.lines(last):
            steps = self.stream.feed(line)
            self.actions.extend(brief(step.text) for step in steps if step.kind != "output")
        for line in self.err.lines(last):
            text = line.decode(errors="replace")
            self.stream.read_stderr(text)
            if not self.stream.started:
                self.refusal = self.refusal or _refusal(text)

    def tick(self, seconds: float) -> bool:
        """True once there is no point in waiting for it any longer."""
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

    def usage(self, settings: Settings, model: str | None) -> Usage | None:
        if self.refusal and not self.stream.started:
            return Usage(0, 0, 0, 0)
        return self.stream.usage(price_of(settings.prices, model, self.stream.model))

    def judged(self, run: Run, login: str) -> Run:
        """`run`, with what the CLI's own events add to the way that it ended."""
        stream, ending = self.stream, run.ending
        # At the wall Claude Code is told to stop, and reports that as a failed result.
        in_time = self.settled_at is not None and self.settled_at < ending.seconds
        if ending.how == "stalled" and in_time and (stream.trouble or not stream.failed):
            ending = ending._replace(how="dismissed")
        by_itself = ending.how in ("exited", "dismissed") and not self.overdue
        trouble = stream.trouble
        if ending.how == "stalled" or self.overdue or (by_itself and not stream.finished):
            trouble = trouble or stream.retrying
        blocked = trouble.explained(self.cli, login) if trouble else None
        if self.refusal and not stream.started and not ending.ok:
            cli = adapter(self.cli)
            blocked = (
                f"{self.cli} would not start: {self.refusal.rstrip('.')}. "
                f"Install the tested version (npm install -g {cli.PACKAGE}@{cli.TESTED}), "
                "and check its entry in lab.yaml."
            )
        if ending.how == "interrupted":
            trouble = blocked = None
        failed = stream.failed if by_itself and not blocked else None
        return evolve(
            run,
            ending=ending,
            model=run.model or stream.model,
            blocked=run.blocked or blocked,
            retry_at=trouble.reset if trouble else None,
            failed=failed and brief(failed, 500),
            answer=stream.answer,
            mcp_failed=tuple(sorted(stream.mcp_failed)),
        )


def _refusal(line: str) -> str | None:
    text = brief(plain(line[:500]))
    if text.startswith(_HELP):
        return "it printed its help, so it does not know one of the flags"
    return text if re.match(_REFUSED, text, re.IGNORECASE) else None
