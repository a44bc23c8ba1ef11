"""The gate log: one JSON line for every run of a gate, with its whole output."""

import base64
import fcntl
import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError
from lab.gates.report import Outcome
from lab.store.files import shown


class Log(NamedTuple):
    path: Path | None
    ticket: str

    def prepare(self) -> None:
        """Fails before any gate runs, if it is going to."""
        self._write(b"")

    def append(self, outcome: Outcome, frozen_at: str | None = None) -> None:
        row = outcome.as_data() | {
            "detail": outcome.summary,
            "ticket": self.ticket,
            "frozen": frozen_at,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "output": (text := outcome.printed),
        }
        if text.encode() != outcome.output:
            row["output_base64"] = base64.b64encode(outcome.output).decode()
        self._write(json.dumps(row).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        if not self.path:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open(os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666), "wb") as log:
                fcntl.flock(log, fcntl.LOCK_EX)
                size = os.fstat(log.fileno()).st_size
                # A row that was cut short by a kill must not spoil the next.
                torn = data and size and os.pread(log.fileno(), 1, size - 1) != b"\n"
                log.write(b"\n" + data if torn else data)
        except OSError as error:
            raise LabError(
                f"{shown(self.path)}: the log cannot be written: {error.strerror}. "
                "Name another file with -log."
            ) from None
