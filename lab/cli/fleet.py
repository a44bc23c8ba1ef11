import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats.codes import Exit
from lab.process import signals
from lab.store.lab import Lab
from lab.turn.invocation import invoke

if TYPE_CHECKING:
    from lab.fleet.intake import Intake
    from lab.fleet.report import Row

EXAMPLE = """\
sense-lab fleet sprint -repo ~/src/demo -agent claude -show
sense-lab fleet sprint -repo ~/src/demo -agent claude -jobs 4 -yes"""
EXITS = {
    3: "finished: every ticket is merged, and the branch was accepted",
    4: "parked: a ticket is parked; all that does not need it has run",
    5: "waiting: for consent, or for `accept`",
    6: "unusable: an agent wrote where it may not (7, 8: a phase died or stalled)",
    9: "ready: -show only",
    10: "busy: another command is running this fleet, or one of its tickets",
    11: "blocked: some work could not be tried; nothing is charged",
    130: "interrupted (143 for TERM); nothing is charged",
}


@verb(EXAMPLE, EXITS)
@click.argument("tickets", metavar="DIR", type=click.Path())
@flag("repo", metavar="NAME", help="The repository: a path, a URL or owner/name. Remembered.")
@flag("show", "preview", help="Print the waves, agent, models and most launches. Write nothing.")
@flag("yes", help="Consent to the tickets as they now read.")
@flag("jobs", metavar="N", type=click.IntRange(1), help="How many phases at once. Default: 1.")
@flag("on", metavar="ADDRESS", help="Run on this Dask scheduler, tcp://HOST:PORT.")
@flag("wait", help="When blocked, sleep and try again for 8 hours, not for 7 seconds.")
@flag("agent", metavar="NAME", help="claude, codex, opencode, or one from lab.yaml. Remembered.")
@flag("model", metavar="NAME", help="The model for every phase. Remembered.")
@flag("id", "name", metavar="NAME", help="The fleet's name. Default: that of DIR.")
@json_flag
@lab_flag
def command(
    tickets: str,
    repo: str | None,
    preview: bool,
    yes: bool,
    jobs: int | None,
    on: str | None,
    wait: bool,
    agent: str | None,
    model: str | None,
    name: str | None,
    as_json: bool,
    lab: Lab,
) -> int:
    """Take a folder of tickets, or one, to a verified branch.

    The same command goes on after any stop, and repeats nothing that is finished.
    """
    from lab.fleet.intake import take_in
    from lab.fleet.preview import preview_row, preview_text

    intake = take_in(lab, tickets, repo, name, agent, model)
    public = repo and (repo if intake.source.path else intake.source.public)
    flags = {
        "-repo": public,
        "-id": name,
        "-agent": agent,
        "-model": model,
        "-jobs": jobs,
        "-on": on,
    }
    given = [str(word) for key, value in flags.items() if value for word in (key, value)]
    again = invoke(lab, "fleet", tickets, *given, *["-wait"] * wait)
    _note_oddities(intake)
    if preview:
        row = preview_row(intake, Exit.READY, again)
        return _end(row, preview_text(intake, row), as_json)
    if intake.pending and not yes:
        row = preview_row(intake, Exit.WAITING, again)
        if not (sys.stdin and sys.stdin.isatty()):
            return _end(row, preview_text(intake, row), as_json)
        if not _agrees(preview_text(intake, row)):
            return _end(row, "", as_json)
    how = "with -yes" if yes else "on a terminal"
    return _run(intake, how, jobs, on, wait, again, as_json)


def _run(
    intake: "Intake",
    how: str,
    jobs: int | None,
    on: str | None,
    wait: bool,
    again: str,
    as_json: bool,
) -> int:
    from lab.cli.everything import at_once, patiently, reporter
    from lab.fleet.consent import settle
    from lab.fleet.drive import Driver, briefly, executor
    from lab.fleet.member import holding_fleet, read_fleet
    from lab.fleet.report import fleet_row
    from lab.fleet.table import ledger_text

    lab, name, settings = intake.lab, intake.name, intake.settings
    told = reporter(as_json, lambda text: note(text.partition("\n")[0]))
    with executor(lab, on, note) as turns, holding_fleet(lab, name):
        # Another command may have come first. It is still the text that was shown that counts.
        current = intake._replace(members=read_fleet(lab, name, settings))
        for id in settle(current, intake.pending, how):
            note(f"{id} has left the folder, so it is withdrawn. Its record stays.")
        states = [member.state for member in read_fleet(lab, name, settings).values()]
        driver = Driver(states, settings, patiently if wait else briefly, told, note)
        with suppress(signals.Interrupted):
            driver.run(turns, at_once(jobs, on))
    row = fleet_row(lab, name, read_fleet(lab, name, settings), driver.given_up, again)
    if number := signals.received():
        said = "nothing is charged, and the same command goes on."
        row |= {"standing": "interrupted", "exit": 128 + number, "because": said, "next": again}
    return _end(row, ledger_text(row), as_json)


def _note_oddities(intake: "Intake") -> None:
    for id, ticket in intake.tickets.items():
        if id in intake.pending and ticket.notes:
            note("\n".join(ticket.notes))
        if intake.is_edited(id) and intake.members[id].merged:
            note(
                f"{ticket.file}: it was merged as it read before, so this edit changes nothing. "
                "Put the change in a new ticket."
            )


def _agrees(plan: str) -> bool:
    note(f"{plan}\n\nStart? [y/N]")
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def _end(row: "Row", text: str, as_json: bool) -> int:
    from lab.fleet.table import standing_text

    if as_json:
        emit(row)
    else:
        say(f"{text}\n\n{standing_text(row)}".lstrip())
    return int(row["exit"])
