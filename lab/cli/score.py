"""`sense-lab score`."""

import sys
from pathlib import Path

import click

from lab.bench.scoring.score import load_gold, score_text
from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats import counted, decode, limits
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
    data = sys.stdin.buffer.read() if str(answer) == "-" else read_bytes(answer, 64 * limits.MIB)
    result = score_text(decode(data, str(answer), "replace"), gold, folder)
    if as_json:
        emit(result._asdict())
        return
    say(
        f"Recall {result.recall:.2f}: {result.cited} of {counted(result.total, 'gold row')}, "
        f"among {counted(result.places, 'place')} cited."
    )
    for row in gold:
        say(f"  {'cited ' if row.at in result.hits else 'missed'}  {row.at}")
