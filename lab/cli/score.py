"""`sense-lab score`."""

import sys
from pathlib import Path

import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats import limits
from lab.formats.errors import LabError
from lab.formats.text import decode
from lab.formats.wording import counted
from lab.store.files import read_bytes, shown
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
    from lab.bench.scenario import load_scenario
    from lab.bench.scoring.citations import find_citations
    from lab.bench.scoring.paths import Paths, files_in
    from lab.bench.scoring.score import score

    gold = load_scenario(scenario, required=("gold",)).gold
    if not gold:
        raise LabError(f'{shown(scenario)}:1: the gold is empty. Add rows like {{at: "a.py:12"}}.')
    if folder and not folder.is_dir():
        raise LabError(f"{shown(folder)} is not a folder. Give -in the repository's root.")
    data = sys.stdin.buffer.read() if str(answer) == "-" else read_bytes(answer, 64 * limits.MIB)
    paths = Paths(files_in(folder) if folder else (), (row.path for row in gold))
    roots = (str(folder.absolute()), str(folder.resolve())) if folder else ()
    result = score(find_citations(decode(data, str(answer), "replace"), paths, roots), gold)
    if as_json:
        emit(result.as_data())
        return
    say(
        f"Recall {result.recall:.2f}: {result.cited} of {counted(result.total, 'gold row')}, "
        f"among {counted(result.places, 'place')} cited."
    )
    for row in gold:
        say(f"  {'cited ' if row.at in result.hits else 'missed'}  {row.at}")
