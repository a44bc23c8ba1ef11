"""What the CLIs' event streams have in common, and reading one while it grows."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lab.agents.trouble import Cause, Trouble
from lab.core.cost import Price, Usage, quantity, total
from lab.formats import json_lines
from lab.store.files import fault

Event = dict[str, Any]
_ARGUMENTS = ("command", "file_path", "filePath", "pattern", "path", "url")
_CUT = b"[sense-lab: output truncated"
# How a CLI, or what starts it, refuses its command line or its configuration.
_REFUSED = (
    r"error:? (unknown (option|command|feature)|unexpected argument|unrecognized|invalid value"
    r"|option '|(loading )?config|invalid mcp config|missing optional dependency)"
    r"|unknown arguments?:|.*env: .*no such file"
)


class Action(NamedTuple):
    """One thing that an agent said or did."""

    kind: Literal["said", "ran", "output", "problem", "note"]
    text: str


class Stream:
    """What a CLI's own events have said so far. Tool output and model text decide nothing.

    `trouble` is a refusal that ended the run, and `retrying` one that it is waiting out.
    `parts` is the spend; a reply that is reported twice has one key. `denied` is what it was not
    allowed to write.
    """

    patience = math.inf  # how long it may stay `retrying`, in seconds, where it states no reset

    def __init__(self) -> None:
        self.started = False
        self.finished = False
        self.acted = False
        self.cut = False
        self.model: str | None = None
        self.answer = ""
        self.failed: str | None = None
        self.trouble: Trouble | None = None
        self.retrying: Trouble | None = None
        self.mcp_failed: set[str] = set()
        self.denied: list[str] = []
        self.parts: dict[object, Usage] = {}

    @staticmethod
    def recognises(event: Event) -> bool:
        raise NotImplementedError

    def read(self, event: Event) -> Iterator[Action]:
        raise NotImplementedError

    def read_stderr(self, line: str) -> bool:
        """Take in what a CLI reports only there. True for a routine line of its log."""
        return False

    def refusal_in(self, line: str) -> str | None:
        """What a line of stderr says of why it would not start, if anything."""
        return line if re.match(_REFUSED, line, re.IGNORECASE) else None

    def settled(self) -> bool:
        """Whether all that is left for it to do is to exit."""
        return self.finished

    def unnamed_refusal(self) -> Cause | None:
        """For a failure that its events do not explain, where its log shows a refused request."""
        return None

    def is_to_blame(self, trouble: Trouble) -> bool:
        """For what the conversation holds, and only once the model has added to it."""
        has_worked = self.acted or any(part.tokens for part in self.parts.values())
        return trouble.cause == "content" and has_worked

    def feed(self, line: bytes) -> list[Action]:
        self.cut = self.cut or line.startswith(_CUT)
        steps: list[Action] = []
        for event in json_lines(line):
            self.started = self.started or self.recognises(event)
            # An event that a later version shapes differently must not end the phase.
            with suppress(AttributeError, LookupError, TypeError, ValueError):
                steps.extend(self.read(event))
        self.acted = self.acted or any(step.kind in ("said", "ran", "output") for step in steps)
        return steps

    def usage(self, price: Price | None) -> Usage | None:
        """None if the stream says nothing of it. Of a run that was cut short, a lower bound."""
        if not self.parts:
            refused = self.trouble or self.retrying or self.mcp_failed
            return Usage(0, 0, 0, 0) if refused and not self.acted else None
        spent = total(part.priced(price) for part in self.parts.values())
        short = spent.partial or not self.finished or (self.cut and len(self.parts) > 1)
        return spent._replace(partial=short)


def spend(
    cost: object, fresh: object, cached: object, output: object, written: object = 0
) -> Usage:
    """`written` is the part of the `fresh` tokens that went into the cache.

    A CLI that does not know a model's price reports 0, which is no cost at all.
    """
    new, old, out = (count(value) for value in (fresh, cached, output))
    dollars = quantity(cost)
    known = dollars or (None if new or old or out else dollars)
    return Usage(known, new + old, out, old, cache_write_tokens=count(written))


def count(*values: object) -> int:
    return sum(int(quantity(value) or 0) for value in values)


def log_fields(line: str) -> dict[str, str]:
    """The `key=value` and `key="some words"` of a log line. A key's first value counts."""
    pairs = re.findall(r'(?<!\S)([\w.]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))', line[:10_000])
    return {key: quoted or bare for key, quoted, bare in reversed(pairs)}


def tool_action(name: str, arguments: object) -> Action:
    given = arguments if isinstance(arguments, dict) else {}
    main = next((given[key] for key in _ARGUMENTS if key in given), None)
    rest = " ".join(f"{key}={value}" for key, value in given.items())
    return Action("ran", f"{name} {main or rest}".strip())


def text_of(content: Any) -> str:
    """A tool's result, which is text or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content)
    return str(content or "")


class Tail:
    """The lines that a file has gained since it was last asked."""

    def __init__(self, path: Path) -> None:
        self.path, self.offset, self.held = path, 0, b""

    def lines(self, last: bool = False) -> list[bytes]:
        """An unfinished line is held back, unless this is the `last` call."""
        if not fault(self.path):
            with suppress(OSError), self.path.open("rb") as file:
                file.seek(self.offset)
                # A log is capped far below this; anything larger is not one of the lab's.
                self.held += file.read(min(os.fstat(file.fileno()).st_size, 1 << 26))
                self.offset = file.tell()
        *lines, self.held = self.held.split(b"\n")
        if last and self.held:
            lines, self.held = [*lines, self.held], b""
        return lines
