from pathlib import Path
from shlex import join

import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats.errors import LabError
from lab.formats.wording import brief, suggest
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import load_settings


@verb("sense-lab accept sprint", {0: "the branch is there", 10: "busy: the fleet is running"})
@click.argument("name", metavar="FLEET")
@flag("as", "branch", metavar="NAME", help="The branch's name there. Default: lab/FLEET.")
@flag(
    "into",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The repository. Default: the one that the fleet was given.",
)
@json_flag
@lab_flag
def command(name: str, branch: str | None, into: Path | None, as_json: bool, lab: Lab) -> None:
    """Put a fleet's branch into your repository.

    Your working tree and current branch are left alone, and nothing is pushed.
    """
    from lab.fleet.accept import accept
    from lab.fleet.member import fleet_names, holding_fleet, read_fleet
    from lab.fleet.report import fleet_row
    from lab.fleet.table import ledger_text

    settings, known = load_settings(lab), fleet_names(lab)
    name = name if name in known else Path(name).name.removesuffix(".md")  # its folder or file
    if name not in known:
        raise LabError(f'{shown(lab.runs)} has no fleet "{brief(name)}". {suggest(name, known)}')
    with holding_fleet(lab, name):
        done = accept(lab, read_fleet(lab, name, settings), into, branch)
        row = fleet_row(lab, name, read_fleet(lab, name, settings))
    place = shown(done.repository)
    look = join(("git", "-C", place, "diff", f"{done.pin[:12]}..{done.branch}"))
    if as_json:
        facts = {"branch": done.branch, "commit": done.commit, "into": str(done.repository)}
        emit(row | facts | {"exit": 0, "next": look})
        return
    left = [ticket["id"] for ticket in row["tickets"] if ticket["standing"] != "finished"]
    without = f" It is without {', '.join(left)}." if left else ""
    say(f"{ledger_text(row)}\n\n{place} now has {done.branch}, at {done.commit[:12]}.{without}")
    say(f"To review it: {look}")
