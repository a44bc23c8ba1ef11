"""sense-lab verify"""

import os
import sys
from pathlib import Path
from typing import Any

import click

from lab.cli.output import emit, note, say
from lab.cli.verb import as_seconds, flag, json_flag, settings_of, verb
from lab.gates.options import Options
from lab.gates.render import render
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import read_ticket
from lab.gates.verify import verify
from lab.store.lab import Lab, open_lab

_PATH = click.Path(path_type=Path)
_REVIEWS = click.Choice(("approve", "reject"), case_sensitive=False)


def _starting(gate: Gate) -> None:
    if sys.stderr and sys.stderr.isatty():
        note(f"Running {gate.id} [{gate.tier}:{gate.check}]")


def _setting_up(title: str) -> None:
    if title:
        note(f"Running {title}")


@verb(
    "sense-lab verify tickets/add.md -frozen HEAD~1",
    {
        0: "pass",
        1: "error: the ticket is malformed, or has nothing to check",
        11: "blocked: a gate could not run",
        12: "failed: a gate is red",
        13: "drift: a sentence of the oath matches no step",
        14: "rejected: all held, and the reviewer rejected",
        15: "suspect: no gate is red, but a test or what configures a gate was changed",
    },
)
@click.argument("ticket", type=_PATH)
@flag("in", "folder", metavar="DIR", type=_PATH, default=".", help="The work. Default: here.")
@flag("base", metavar="REV", help="Changes count from here. Default: the default branch's fork.")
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
@json_flag
def command(ticket: Path, lab: str | None, as_json: bool, **flags: Any) -> int:
    """Run a ticket's gates and its oath against the work."""
    root = open_lab(lab or os.environ.get("LAB_DIR")).root
    options = Options(lab=root, **flags)
    settings_of(Lab(options.settings_folder))
    report = verify(read_ticket(ticket), options, _starting, _setting_up)
    if as_json:
        emit(report.as_data())
    else:
        say(render(report))
    return report.exit
