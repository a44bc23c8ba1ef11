"""An agent's logs as a person would read them."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lab.agents.kinds import KINDS
from lab.agents.stream import Action, Stream, Tail
from lab.bench.arms.results import arm_folders
from lab.core.plan import STDERR, STDOUT
from lab.core.record import Attempt
from lab.formats import LabError, brief, counted, json_lines, suggest
from lab.store.files import shown
from lab.store.inflight import read_inflight
from lab.store.lock import is_held
from lab.store.state import State

_MARKS = {"said": "", "ran": "> ", "output": "    ", "problem": "! ", "note": "# "}
_OUTPUT_LINES = 6


def attempt_named(state: State, asked: str | None) -> Attempt | None:
    """The latest that answers to `asked` by its phase, its folder or its record."""
    attempts = [*state.history.attempts, *([state.inflight.attempt] if state.inflight else [])]
    if asked is None:
        return attempts[-1] if attempts else None
    names = {attempt.folder: attempt for attempt in attempts}
    names |= {attempt.phase: attempt for attempt in attempts}
    names |= {Path(attempt.file).stem: attempt for attempt in attempts}
    name = asked.rstrip("/").removesuffix(".json").rpartition(f"runs/{state.repo}/")[2]
    if found := names.get(name.removeprefix("attempts/")):
        return found
    remedy = suggest(name, [attempt.folder for attempt in attempts])
    raise LabError(f'{state.repo} has no attempt "{brief(asked)}". {remedy}')


def read_logs(
    state: State, attempt: Attempt, arm: str | None, follow: bool, full: bool
) -> Iterator[tuple[Path, list[str]]]:
    """What is new in the attempt's folder and in each of its arms', or in one `arm` alone."""
    lab, folder = state.lab, state.tree / attempt.folder

    def goes_on() -> bool:
        inflight = read_inflight(lab, state.repo) if follow else None
        return bool(inflight and inflight.attempt.file == attempt.file and is_held(lab, state.repo))

    names = [path.name for path in arm_folders(folder)]
    if arm and arm not in names and not goes_on():
        raise LabError(f'{shown(folder)} has no arm "{brief(arm)}". {suggest(arm, names)}')
    transcript = cache(lambda source: Transcript(source, full))
    while True:
        last = not goes_on()
        arms = [path for path in arm_folders(folder) if arm in (None, path.name)]
        for source in arms if arm else (folder, *arms):
            yield source, list(transcript(source).lines(last))
        if last:
            return
        time.sleep(0.2)


class Transcript:
    """The logs in one folder. A CLI's events are known by their shape; other text is kept."""

    def __init__(self, folder: Path, full: bool = False) -> None:
        self.out, self.err = Tail(folder / STDOUT), Tail(folder / STDERR)
        self.full = full
        self.readers = [kind.stream() for kind in KINDS.values() if kind.stream]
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
            for action in self.stream.feed(line):
                yield from self._action(action)
        else:
            yield line.decode(errors="replace").rstrip("\r")

    def _action(self, action: Action) -> Iterator[str]:
        lines, mark = action.text.strip("\n").splitlines(), _MARKS[action.kind]
        if not self.full and action.kind in ("output", "ran"):
            more = len(lines) - _OUTPUT_LINES
            lines = [line if len(line) <= 200 else f"{line[:197]}..." for line in lines]
            if more > 0:
                lines[_OUTPUT_LINES:] = [f"... {counted(more, 'more line')}"]
        for number, line in enumerate(lines):
            yield (" " * len(mark) if number else mark) + line
