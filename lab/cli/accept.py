from pathlib import Path
from shlex import join

import click

from lab.cli.notices import send_notice
from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, settings_of, verb
from lab.core.position import Standing
from lab.fleet.accept import accept
from lab.store.files import shown
from lab.store.lab import Lab
from lab.views.fleet import fleet_data, ledger_text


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

    It has one commit for each ticket, made as your own git would make it.
    Your working tree and current branch are left alone, and nothing is pushed.
    """
    settings = settings_of(lab)
    done, row = accept(lab, settings, name, into, branch)
    if done.is_new and row.standing == Standing.FINISHED:
        send_notice(lab, settings, fleet_data(row))
    place, row = shown(done.repository), row._replace(notes=[*row.notes, *done.notes])
    look = join(("git", "-C", place, "diff", f"{done.pin[:12]}..{done.branch}"))
    if as_json:
        facts = {"branch": done.branch, "commit": done.commit, "into": str(done.repository)}
        emit(fleet_data(row) | facts | {"exit": 0, "next": look})
        return
    without = f" It is without {', '.join(done.without)}." if done.without else ""
    say(f"{ledger_text(row)}\n\n{place} now has {done.branch}, at {done.commit[:12]}.{without}")
    say(f"To review it: {look}")
