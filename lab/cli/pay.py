import click

from lab.cli.notices import Herald
from lab.cli.turns import EXITS, Printer, progress
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, settings_of, verb
from lab.crank import Crank
from lab.store.lab import Lab
from lab.store.state import state_of
from lab.turn.launcher import Launcher
from lab.turn.one import pay
from lab.turn.request import preview
from lab.views.position import exit_status


@verb("sense-lab pay -until demo", EXITS)
@repo_argument()
@flag("until", help="Go on through phases of either kind, to the end of this cycle.")
@flag("show", help="Say what would be launched, and write nothing.")
@flag("wait", help="With -until: when blocked, sleep and try again, for 8 hours at most.")
@json_flag
@lab_flag
def command(repo: str, until: bool, show: bool, wait: bool, as_json: bool, lab: Lab) -> int:
    """Run the by_hand phase that is owed.

    Typing this is the consent. With nothing by hand owed, it acts as `repo -show`.
    """
    if wait and not until:
        raise click.UsageError("-wait goes with -until.")
    crank, printer = Crank(lab, Launcher(progress), consent=True), Printer(lab, as_json)
    with printer.errors_of(repo):
        settings = settings_of(lab)
        herald = Herald(lab, settings, as_json)
        with herald.through_the_night(repo=repo):
            if not show and (standing := pay(crank, repo, herald, until, wait)):
                return exit_status(standing)
        state = state_of(lab, repo, settings)
        return printer.show(state, preview(state))
