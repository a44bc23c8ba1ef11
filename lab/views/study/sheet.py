"""`study -csv`: one row for each run that has finished, safe to open in a spreadsheet."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from lab.agents.kinds import kind_of
from lab.bench.arms.results import BASELINE, TOOL, ArmResult
from lab.bench.settings import NONE
from lab.bench.study.terms import Observation, StudyRow
from lab.formats import plain
from lab.store.files import shown
from lab.store.lab import Lab
from lab.views.target import Output

_PLACE = (
    "study",
    "repository",
    "scenario",
    "origin",
    "commit",
    "model",
    "subject",
    "arm",
    "repeat",
)
_SCORES = (
    "recall",
    "precision",
    "f1",
    "near",
    "cited",
    "total",
    "places",
    "citations",
    "unresolved",
)
_EFFORT = ("calls", "out_of_clock", "seconds", "tokens", "cost_usd", "cost_partial")
COLUMNS = (*_PLACE, "void", "because", *_SCORES, *_EFFORT, "agent", "measures_no_model", "folder")
_SHEET = Output("CSV", "-csv", (".csv",), ",".join(_PLACE).encode())
# A formula, or what would be taken for a number or a date: 0012, 12e34, 1-2. Text that starts with
# the guard itself gets one too, so that taking one off always gives the text back.
_MISREAD = re.compile(r"""["]*[=+\-@']|\.?\d[\d\s.,:/%e+-]*$""", re.IGNORECASE)


def check_csv(lab: Lab, typed: Path) -> None:
    """Refuses a file that `write_csv` would refuse, before anything is spent."""
    _SHEET.target(lab, typed)


def write_csv(lab: Lab, typed: Path, row: StudyRow) -> Path:
    """Returns where it is."""
    target = _SHEET.target(lab, typed)
    _SHEET.write(target, csv_of(row))
    return target


def csv_of(row: StudyRow) -> bytes:
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, COLUMNS)
    writer.writeheader()
    for run in row.runs:
        if run.result:
            values = _values(row, run, run.result)
            writer.writerow({column: _cell(value) for column, value in values.items()})
    text = sheet.getvalue()
    # Excel needs the byte order mark to read UTF-8. Some programs trip on it, so ASCII has none.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _values(row: StudyRow, run: Observation, result: ArmResult) -> dict[str, object]:
    usage, agent = result.usage, result.agent or row.agent
    scores = {} if result.void else {name: getattr(result, name) for name in _SCORES}
    has_tokens = usage.input_tokens is not None and usage.output_tokens is not None
    return {
        "study": row.study,
        **run.cell._asdict(),
        "arm": BASELINE if run.cell.subject == NONE else TOOL,
        "void": result.void,
        "because": result.because,
        **scores,
        "calls": result.calls,
        "out_of_clock": result.out_of_clock,
        # A launch that left no result has the default, which is no measurement.
        "seconds": None if result.void and not result.seconds else result.seconds,
        "tokens": usage.tokens if has_tokens else None,
        "cost_usd": usage.cost_usd,
        "cost_partial": usage.partial,
        "agent": agent,
        "measures_no_model": not kind_of(agent).has_model,
        "folder": shown(run.folder) if run.folder else None,
    }


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, str) else value


def as_text(text: str) -> str:
    """`text` on one line, with an apostrophe before whatever a spreadsheet would not take as text.

    Where the comma is the decimal sign, a spreadsheet starts a new cell after a semicolon.
    """
    line = " ".join(plain(text).split())
    return ";".join(map(_guarded, line.split(";")))


def _guarded(part: str) -> str:
    visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", part))).strip()
    return f"'{part}" if _MISREAD.match(visible) else part
