from lab.cli.steering import EXITS, steer
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, verb
from lab.core.record import STOP
from lab.store.lab import Lab

EXAMPLE = """\
sense-lab stop sprint.parser -why "it is rewriting the wrong module"
sense-lab stop sprint"""


@verb(EXAMPLE, EXITS)
@repo_argument()
@flag("why", metavar="TEXT", default="", help="Your reason, for the ledger.")
@json_flag
@lab_flag
def command(repo: str, why: str, as_json: bool, lab: Lab) -> None:
    """End the running attempt, uncharged, and park until `resume`.

    ID may be a fleet's name. That stops all its tickets, until `fleet` is run again.
    A study's name does the same for its runs.
    """
    steer(lab, repo, STOP, why.strip(), as_json)
