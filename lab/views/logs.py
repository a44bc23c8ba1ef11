"""An agent's logs as a person would read them."""

from collections.abc import Iterator
from pathlib import Path

from lab.agents.kind import adapter
from lab.agents.stream import Action, Stream, Tail
from lab.formats.text import json_lines
from lab.formats.wording import brief, counted
from lab.store.settings import CLIS

_MARKS = {"said": "", "ran": "> ", "output": "    ", "problem": "! ", "note": "# "}
_OUTPUT_LINES = 6


class Transcript:
    """The logs in one folder. A CLI's events are known by their shape; other text is kept."""

    def __init__(self, folder: Path, full: bool = False) -> None:
        self.out, self.err = Tail(folder / "stdout"), Tail(folder / "stderr")
        self.full = full
        self.readers = [adapter(name).Reader() for name in CLIS]
        self.stream: Stream | None = None

    def lines(self, last: bool = False) -> Iterator[str]:
        """What is new. The `last` call ends with the totals."""
        for line in self.out.lines(last):
            yield from self._rendered(line)
        for line in self.err.lines(last):
            text = line.decode(errors="replace").rstrip()
            routine = [reader.read_stderr(text) for reader in self.readers]
            if text and (self.full or not any(routine)):
                yield f"stderr: {text if self.full else brief(text, 500)}"
        usage = self.stream.usage(None) if last and self.stream else None
        if usage and usage.tokens:
            cost = f", {usage.cost_text}" if usage.cost_usd else ""
            yield f"# {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}"

    def _rendered(self, line: bytes) -> Iterator[str]:
        events = json_lines(line)
        if events and self.stream is None:
            self.stream = next((r for r in self.readers if r.recognises(events[0])), None)
        if events and self.stream and "type" in events[0]:
            for step in self.stream.feed(line):
                yield from self._step(step)
        else:
            yield line.decode(errors="replace").rstrip("\r")

    def _step(self, step: Action) -> Iterator[str]:
        lines, mark = step.text.strip("\n").splitlines(), _MARKS[step.kind]
        if not self.full and step.kind in ("output", "ran"):
            more = len(lines) - _OUTPUT_LINES
            lines = [line if len(line) <= 200 else f"{line[:197]}..." for line in lines]
            if more > 0:
                lines[_OUTPUT_LINES:] = [f"... {counted(more, 'more line')}"]
        for number, line in enumerate(lines):
            yield (" " * len(mark) if number else mark) + line
