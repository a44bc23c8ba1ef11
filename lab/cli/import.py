import os
from pathlib import Path

import click

from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, settings_of, verb
from lab.formats import counted
from lab.store.files import shown
from lab.store.lab import Lab
from lab.tasks.importing import import_source
from lab.tasks.request import ImportRequest

EXAMPLE = """\
sense-lab import https://github.com/acme/kv sprint -label ready
sense-lab import ~/src/kv/backlog sprint"""
EXITS = {
    0: "done, also if there was no open item",
    1: "error: the source cannot be read",
    11: "blocked: the forge refused the token, or could not be reached",
}


@verb(EXAMPLE, EXITS)
@click.argument("source", type=click.Path(readable=False))
@click.argument("typed_folder", metavar="DIR", type=click.Path(readable=False))
@flag(
    "label",
    "labels",
    metavar="L",
    multiple=True,
    help="Only items with this label. If repeated, with all of them.",
)
@flag("gates", help="Let the items' gate lines run commands. Default: they become human gates.")
@json_flag
@lab_flag
def command(
    source: str, typed_folder: str, labels: tuple[str, ...], gates: bool, as_json: bool, lab: Lab
) -> None:
    """Write a ticket into DIR for each open item of a task list.

    SOURCE is a repository or an issue on GitHub or Gitea, the output of `gh issue list --json`, or
    a list of Backlog.md, spec-kit, Ralph or beads. A pull request that the lab published gives
    one ticket for its review. Run again, it never overwrites a ticket that you edited.
    """
    if not (source and typed_folder):
        raise click.UsageError("SOURCE and DIR cannot be empty.")
    folder = Path(os.path.abspath(os.path.expanduser(typed_folder)))
    request = ImportRequest(source, folder, lab, settings_of(lab), labels, gates, note)
    report = import_source(request)
    if as_json:
        emit({"folder": str(folder), "exit": 0, **report._asdict()})
        return
    for line in report.notes:
        note(line)
    others = {"refreshed": report.refreshed, "unchanged": report.unchanged, "kept": report.kept}
    counts = [f"{len(names)} {what}" for what, names in others.items() if names]
    added = f"{counted(len(report.added), 'ticket')} added"
    say(f"{shown(folder)}: {', '.join((added, *counts))}.")
    if report.next:
        say(f"Next: {report.next}")
