import click

from lab.agents.confinement import missed_sandbox
from lab.cli.asking import agrees, can_ask
from lab.cli.notices import Herald
from lab.cli.output import emit, note, say
from lab.cli.verb import AGENT_HELP, allowance_flags, flag, json_flag, lab_flag, settings_of, verb
from lab.core.position import Standing
from lab.fleet.intake import take_in
from lab.fleet.launches import require_prices
from lab.fleet.night import run_fleet
from lab.fleet.preview import outlook, preview_row, preview_text
from lab.store.lab import Lab
from lab.turn.invocation import as_flags, invoke, limit_flags
from lab.turn.limits import allowance_of
from lab.turn.many import Pace
from lab.views.fleet import FleetRow, files_text, fleet_data, ledger_text, standing_text
from lab.views.position import exit_status

EXAMPLE = """\
sense-lab fleet sprint -repo ~/src/demo -agent claude -show
sense-lab fleet sprint -repo ~/src/demo -agent claude -jobs 4 -budget 40 -for 8h -yes"""
EXITS = {
    3: "finished: every ticket is merged, and the branch was accepted or published",
    4: "parked: a ticket is parked or stopped, or -budget or -for is spent",
    5: "waiting: for consent, or for `accept`",
    6: "unusable: an agent wrote where it may not (7, 8: a phase died or stalled)",
    9: "ready: -show only",
    10: "busy: another command is running this fleet, or one of its tickets",
    11: "blocked: some work could not be tried, or published; nothing is charged",
    130: "interrupted (143 for TERM); nothing is charged",
}


@verb(EXAMPLE, EXITS)
@click.argument("tickets", metavar="DIR", type=click.Path())
@flag("repo", metavar="NAME", help="The repository: a path, a URL or owner/name. Remembered.")
@flag("show", "preview", help="Print the waves, gates, models and launches. Write nothing.")
@flag("yes", help="Consent to the tickets as they now read.")
@flag("update", help="Move the fleet onto the repository's present HEAD, and judge it again.")
@flag("publish", help="Comment on the tickets' issues as it runs, and then open a pull request.")
@flag("to", metavar="ADDRESS", help="With -publish: the repository's web address, if not origin's.")
@flag("jobs", metavar="N", type=click.IntRange(1), help="How many phases at once. Default: 1.")
@flag("on", metavar="ADDRESS", help="Run on this Dask scheduler, tcp://HOST:PORT.")
@flag("wait", help="When blocked, sleep and try again for 8 hours, not for 7 seconds.")
@allowance_flags("the fleet")
@flag(
    "repairs",
    metavar="N",
    type=click.IntRange(0, 1000),
    help="Repairs after a ticket's first attempt. Remembered.",
)
@flag("agent", metavar="NAME", help=f"{AGENT_HELP} Remembered.")
@flag("model", metavar="NAME", help="The model for every phase. Remembered.")
@flag("id", "name", metavar="NAME", help="The fleet's name. Default: that of DIR.")
@json_flag
@lab_flag
def command(
    tickets: str,
    repo: str | None,
    preview: bool,
    yes: bool,
    update: bool,
    publish: bool,
    to: str | None,
    jobs: int | None,
    on: str | None,
    wait: bool,
    budget: float | None,
    seconds: float,
    repairs: int | None,
    agent: str | None,
    model: str | None,
    name: str | None,
    as_json: bool,
    lab: Lab,
) -> int:
    """Take a folder of tickets, or one, to a verified branch.

    The same command goes on after any stop, and repeats nothing that is finished.
    """
    if to and not publish:
        raise click.UsageError("-to says where to publish, so it needs -publish.")
    intake = take_in(lab, settings_of(lab), tickets, repo, name, agent, model, repairs)
    target = None
    if publish:
        # Only now: httpx is slow to load.
        from lab.forge.publishing.destination import Aim, destination_of
        from lab.forge.publishing.night import Correspondent, intent

        target = destination_of(
            intake.settings, intake.repository, intake.name, intake.members, Aim(to)
        )
        intake = intake._replace(publish=target.address.home)
    states = [member.state for member in intake.members.values()]
    allowance = allowance_of(states, budget, seconds)
    if allowance.budget is not None and intake.unmerged:
        require_prices(intake)
    if repo and not intake.source.path:
        repo = intake.source.public  # without a token that the URL may hold
    given = as_flags(repo=repo, id=name, agent=agent, model=model, jobs=jobs, on=on, wait=wait)
    given += as_flags(publish=publish, to=to and intake.publish)
    again = invoke(lab, "fleet", tickets, *given, *limit_flags(None, allowance.seconds))
    for oddity in intake.oddities():
        note(oddity)
    if preview or (intake.needs_consent and not yes):
        # These need no repeating once the fleet has run with them.
        more = () if repairs is None else ("-repairs", str(repairs))
        whole = " ".join((again, *limit_flags(budget, None), *more))
        standing = Standing.READY if preview else Standing.WAITING
        row = preview_row(intake, standing, whole, update, allowance)
        if target:
            row = row._replace(notes=[*row.notes, *intent(intake, target)])
        ahead = outlook(intake)
        parts = preview_text(intake, ahead, allowance), files_text(row), "\n".join(row.notes)
        plan = "\n\n".join(filter(None, parts))
        if preview or not can_ask():
            return _end(row, plan, as_json, **ahead._asdict())
        if not agrees(plan, "Start?"):
            return _end(row, "", as_json, **ahead._asdict())
        allowance = allowance_of(states, budget, seconds)  # the clock starts now
    if allowance.seconds and intake.unmerged:
        note(f"Nothing is launched after {allowance.deadline_text}.")
    how = "with -yes" if yes else "on a terminal"
    herald = Herald(lab, intake.settings, as_json, in_passing=True)
    if correspondent := target and Correspondent(intake, target, note):
        herald.listeners.append(correspondent.hear)
    if intake.unmerged and not on:  # a worker speaks for its own machine
        for missed in filter(None, map(missed_sandbox, intake.agents)):
            herald.note_once(missed)
    with herald.through_the_night(fleet=intake.name):
        row = run_fleet(intake, how, Pace(jobs, on, wait), allowance, herald, again, update)
        if correspondent and row.standing != Standing.INTERRUPTED:
            row = correspondent.close(row, again)
    if herald.has_turned and row.standing != Standing.INTERRUPTED:
        herald.send(fleet_data(row))
    return _end(row, ledger_text(row), as_json)


def _end(row: FleetRow, text: str, as_json: bool, **more: object) -> int:
    if as_json:
        emit(fleet_data(row) | more)
    else:
        say(f"{text}\n\n{standing_text(row)}".lstrip())
    return exit_status(row.standing)
