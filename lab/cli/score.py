"""`sense-lab score`."""

import sys
from pathlib import Path

import click

from lab.bench.scoring.score import Score, load_gold, score_text
from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats import LabError, counted, decode, limits
from lab.store.files import read_bytes
from lab.store.lab import Lab


@verb("sense-lab score answer.md -scenario scenario.yaml -in ../demo", {0: "scored"})
@click.argument("answer", type=click.Path(allow_dash=True, path_type=Path))
@flag(
    "scenario",
    metavar="FILE",
    required=True,
    type=click.Path(path_type=Path),
    help="The scenario that holds the gold.",
)
@flag(
    "in",
    "folder",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The repository. Without it, only whole paths from its root count.",
)
@json_flag
@lab_flag
def command(answer: Path, scenario: Path, folder: Path | None, as_json: bool, lab: Lab) -> None:
    """Score an answer against a scenario's gold. ANSWER is a file, or - for stdin."""
    gold = load_gold(scenario)
    try:
        load_gold(scenario, strict=True)
    except LabError as error:
        note(f"{error}\nScoring goes on without that.")
    data = sys.stdin.buffer.read() if str(answer) == "-" else read_bytes(answer, 64 * limits.MIB)
    result = score_text(decode(data, str(answer), "replace"), gold, folder)
    if as_json:
        emit(result._asdict())
        return
    say(
        f"Recall {result.recall:.2f}: {result.cited} of {counted(result.total, 'gold row')}, "
        f"among {counted(result.places, 'place')} cited."
    )
    say(f"Precision {result.precision:.2f}, F1 {result.f1:.2f}.")
    say(_near_and_unresolved(result))
    marks = dict.fromkeys(result.hits, "cited") | dict.fromkeys(result.near_misses, "near")
    for row in gold:
        span = f" (any of lines {row.span[0]}-{row.span[1]})" if row.span else ""
        say(f"  {marks.get(row.at, 'missed'):6}  {row.at}{span}")


def _near_and_unresolved(result: Score) -> str:
    if result.unresolved is None:
        return "Near misses and unresolved citations need the repository. Give it with -in DIR."
    rate = result.unresolved / max(result.citations, 1)
    return (
        f"Near misses: {result.near}. Unresolved or ambiguous: {result.unresolved} of "
        f"{counted(result.citations, 'citation')} ({rate:.0%})."
    )
