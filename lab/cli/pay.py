import click

from lab.cli.turns import EXITS, errors_as_rows, progress, show, turn_crank
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, verb
from lab.crank import Crank, Turn
from lab.formats.codes import Exit
from lab.store import lock
from lab.store.lab import Lab
from lab.store.ledger import append_decision
from lab.turn.spawner import Processes, now


@verb("sense-lab pay -until demo", EXITS)
@repo_argument()
@flag("until", help="Go on through phases of either kind, to the end of this cycle.")
@flag("show", "preview", help="Say what would be launched, and write nothing.")
@flag("wait", help="With -until: when blocked, sleep and try again, for 8 hours at most.")
@json_flag
@lab_flag
def command(repo: str, until: bool, preview: bool, wait: bool, as_json: bool, lab: Lab) -> int:
    """Run the by_hand phase that is owed.

    Typing this is the consent. With nothing by hand owed, it acts as `repo -show`.
    """
    if wait and not until:
        raise click.UsageError("-wait goes with -until.")
    crank = Crank(lab, Processes(progress), consent=True)
    with errors_as_rows(lab, repo, as_json):
        state = crank.read(repo)
        if state.running and not preview:
            raise lock.busy(repo)
        if preview or state.position.standing != Exit.WAITING:
            return show(crank.preview(state), as_json)
        with crank.holding(repo) as state:
            if state.position.standing != Exit.WAITING:
                return show(crank.preview(state), as_json)
            cycle, job = state.position.cycle, crank.job(state)
            why = f"pay{' -until' if until else ''}, from {job.plan.phase}"
            consent = {"kind": "consent", "why": why, "cycle": cycle, "time": now()}
            append_decision(lab, repo, state.history, consent)

            def goes_on(turn: Turn) -> bool:
                owed = turn.code in (Exit.ADVANCED, Exit.WAITING)
                return until and owed and turn.state.position.cycle == cycle

            return turn_crank(crank, repo, as_json, goes_on, wait)
