import math
import time

import click

from lab.agents.settings import agent_named
from lab.cli.notices import Herald
from lab.cli.turns import EXITS, Printer, progress
from lab.cli.verb import (
    AGENT_HELP,
    allowance_flags,
    flag,
    json_flag,
    lab_flag,
    repo_argument,
    settings_of,
    verb,
)
from lab.core.position import Standing
from lab.core.record import LIMITS
from lab.crank import Crank, Turn
from lab.store.files import shown
from lab.store.lab import Lab
from lab.turn.invocation import as_flags, invoke
from lab.turn.request import preview, request
from lab.views.position import exit_status

EXAMPLE = """\
while sense-lab repo ~/src/demo; do :; done
sense-lab repo -until pallets/click -agent claude
sense-lab repo -all -until -jobs 4"""


@verb(EXAMPLE, EXITS)
@repo_argument("NAME", required=False)
@flag("until", help="Go on until it stops by itself.")
@flag("show", help="Say what would be admitted or launched, and write nothing.")
@flag("wait", help="With -until: when blocked, sleep and try again, for 8 hours at most.")
@flag("id", "chosen_id", metavar="ID", help="Default: the last part of the path, less .git.")
@flag("plans", metavar="SET", help="A plan set's name or folder. Default: repo.")
@flag("agent", metavar="NAME", help=AGENT_HELP)
@flag("model", metavar="NAME", help="The model for every phase.")
@flag("all", "everything", help="With -until: every ready repository in the lab.")
@flag("jobs", metavar="N", type=click.IntRange(1), help="With -all: how many at once.")
@flag("on", metavar="ADDRESS", help="With -all: run on this Dask scheduler, tcp://HOST:PORT.")
@allowance_flags("the lab")
@json_flag
@lab_flag
def command(
    repo: str | None,
    until: bool,
    show: bool,
    wait: bool,
    chosen_id: str | None,
    plans: str | None,
    agent: str | None,
    model: str | None,
    everything: bool,
    jobs: int | None,
    on: str | None,
    budget: float | None,
    seconds: float,
    as_json: bool,
    lab: Lab,
) -> int:
    """Run the one phase that a repository owes.

    NAME is a path, a URL or owner/name, which is admitted if it is new; later it may be the id.
    -plans, -agent and -model given at admission are remembered.
    """
    if wait and not until:
        raise click.UsageError("-wait goes with -until.")
    if everything:
        if repo or chosen_id or plans or agent or model or show or not until:
            raise click.UsageError("write it as `repo -all -until`, with no NAME and no -show.")
        # What launches is imported only when it is needed, because `-show` must start quickly.
        from lab.fleet.order import startable
        from lab.turn.allowance import Allowance
        from lab.turn.many import Pace, turn_all

        herald = Herald(lab, settings := settings_of(lab), as_json)
        allowance = Allowance(None if budget == math.inf else budget, seconds, time.time())
        with herald.through_the_night():
            return turn_all(lab, settings, herald, startable, Pace(jobs, on, wait), allowance)
    if jobs or on or seconds or budget is not None:
        raise click.UsageError("-jobs and -on go with -all, as do -budget and -for.")
    if not repo:
        raise click.UsageError("name a repository: a path, a URL, owner/name or an id.")

    printer = Printer(lab, as_json)
    asked = request(lab, repo, chosen_id, plans, agent, model)
    with printer.errors_of(asked.repo):
        state, source = asked.state(lab, settings_of(lab)), asked.source
        agent_named(state.settings, agent)
        job = preview(state, agent, model) if show or source else None
        if not show:
            if state.history.withdrawal and state.position.owes:
                printer.turn(Turn(Standing.BLOCKED, state))
                return exit_status(Standing.BLOCKED)
            limits = state.history.decided(LIMITS)
            if limits and limits.budget_usd is not None and state.position.owes:
                printer.note("Its fleet's -budget binds `fleet`, and not this command.")
            from lab.turn.launcher import Launcher
            from lab.turn.one import turn_requested

            crank = Crank(lab, Launcher(progress), agent=agent, model=model)
            herald = Herald(lab, state.settings, as_json)
            with herald.through_the_night(repo=asked.repo):
                return exit_status(turn_requested(crank, asked, state, herald, until, wait))
        if not source:
            return printer.show(state, job)
        flags = as_flags(id=chosen_id, plans=plans, agent=agent, model=model)
        step = invoke(lab, "repo", "-until", repo if source.path else source.public, *flags)
        return printer.show(state, job, shown(source.public), step)
