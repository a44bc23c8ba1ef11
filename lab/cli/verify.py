"""sense-lab verify"""

import os
import sys
from pathlib import Path
from typing import Any

import click
from attrs import evolve

from lab.cli.output import emit, note, say
from lab.cli.verb import READERS, as_seconds, flag, json_flag, settings_of, verb
from lab.formats import LabError
from lab.gates.markdown import markdown, stopped
from lab.gates.options import Options
from lab.gates.render import render
from lab.gates.report import Report
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import read_ticket
from lab.gates.ticketless.judgment import verify_change
from lab.gates.verify import verify
from lab.store.lab import Lab, open_lab
from lab.store.settings import Settings

_PATH = click.Path(path_type=Path)
_REVIEWS = click.Choice(("approve", "reject"), case_sensitive=False)


def _starting(gate: Gate) -> None:
    if sys.stderr and sys.stderr.isatty():
        note(f"Running {gate.id} [{gate.tier}:{gate.check}]")


def _setting_up(title: str) -> None:
    if title:
        note(f"Running {title}")


@verb(
    "sense-lab verify -base main\nsense-lab verify tickets/add.md -frozen HEAD~1",
    {
        0: "pass",
        1: "error: the ticket is malformed, or has nothing to check",
        11: "blocked: a gate could not run, or there is no base or suite to judge by",
        12: "failed: a gate is red",
        13: "drift: a sentence of the oath matches no step",
        14: "rejected: all held, and the reviewer rejected",
        15: "suspect: no gate is red, but a test or what configures a gate was changed",
    },
)
@click.argument("ticket", type=_PATH, required=False)
@flag("in", "folder", metavar="DIR", type=_PATH, help="The work. Default: here.")
@flag(
    "base",
    metavar="REV",
    help="Changes count from here. With no ticket, the branch that the change is for.",
)
@flag("project", is_flag=True, help="Also the project's gates, and compare each test with -base.")
@flag("frozen", metavar="REV", help="Also run the tests as they were at this commit.")
@flag("steps", metavar="FILE", type=_PATH, help="The oath's steps, instead of the header's.")
@flag("python", metavar="EXE", help="The interpreter. Default: the work's .venv, else the lab's.")
@flag(
    "reviewer", metavar="approve|reject", type=_REVIEWS, help="Can block a pass; never makes one."
)
@flag(
    "wall",
    metavar="TIME",
    callback=as_seconds,
    help="For each gate. Default: the header's, or 10m.",
)
@flag(
    "log", metavar="FILE", type=_PATH, help="Append each gate's whole output here, as JSON Lines."
)
@flag("lab", metavar="DIR", type=click.Path(), help="Where lab.yaml and runs/ are. None is needed.")
@flag("sandbox", help="Confine the gates and `setup` with bubblewrap.")
@flag("markdown", "as_markdown", help="Print a summary for a pull request.")
@json_flag
def command(
    ticket: Path | None,
    folder: Path | None,
    lab: str | None,
    as_markdown: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Judge any change against -base, or run a ticket's gates and its oath."""
    if as_markdown and as_json:
        raise click.UsageError("-markdown and -json exclude each other. Pass one.")
    root = open_lab(lab or os.environ.get("LAB_DIR")).root
    options = Options(folder=folder or Path(), lab=root, **flags)
    try:
        if ticket:
            steps = settings_of(Lab(options.settings_folder)).steps
            report = verify(read_ticket(ticket, steps), options, _starting, _setting_up)
        else:
            report = _any_change(evolve(options, lab=root if lab else None), root, bool(folder))
    except LabError as error:
        if as_markdown:
            say(stopped(error.code, str(error)))
        raise
    if as_json:
        emit(report.as_data())
    elif as_markdown:
        say(markdown(report))
    else:
        say(render(report))
    return report.exit


def _any_change(options: Options, lab: Path, is_folder_named: bool) -> Report:
    if options.base is None:
        raise click.UsageError(
            "there is nothing to verify. To judge this checkout's change, name the branch that it "
            "is for: `-base main`. Or name a ticket."
        )
    for name in ("frozen", "steps", "reviewer"):
        if getattr(options, name):
            raise click.UsageError(f"-{name} needs a ticket. Name one, or leave it out.")
    return verify_change(options, lab, is_folder_named, _check, _starting, _setting_up)


def _check(settings: Settings) -> None:
    settings.section(lambda keys: [reader(keys) for reader in READERS])
