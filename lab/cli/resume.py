import click

from lab.cli.output import emit, note, say
from lab.cli.turns import errors_as_rows
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, verb
from lab.core.resume import reopen
from lab.crank import Crank, Turn
from lab.process import signals
from lab.store.lab import Lab
from lab.store.ledger import append_decision
from lab.turn.spawner import Processes, now
from lab.views.position import position_row, turn_text

EXAMPLE = """\
sense-lab resume demo -why "the agent's login was stale"
sense-lab resume demo -why "try a larger model" -model large -cycles 2"""


@verb(EXAMPLE, {0: "the decision is recorded", 10: "busy: another crank holds the repository"})
@repo_argument()
@flag("why", metavar="TEXT", required=True, help="Your reason. Later prompts include it.")
@flag(
    "cycles", metavar="N", type=click.IntRange(1, 10**6), help="How many more cycles. Default: 1."
)
@flag("from", "back_to", metavar="PHASE", help="Go back to this earlier phase.")
@flag("agent", metavar="NAME", help="Replace the remembered agent.")
@flag("model", metavar="NAME", help="Replace the remembered model.")
@json_flag
@lab_flag
def command(
    repo: str,
    why: str,
    cycles: int | None,
    back_to: str | None,
    agent: str | None,
    model: str | None,
    as_json: bool,
    lab: Lab,
) -> None:
    """Record a person's decision to go on. Launches nothing.

    After a refusal, or a park on tries or the budget, the same phase gets fresh tries. After any
    other park, more cycles open.
    """
    if not why.strip():
        raise click.UsageError("-why needs a reason: it goes into the ledger.")
    crank = Crank(lab, Processes())
    with errors_as_rows(lab, repo, as_json):
        lab.require(repo)
        with crank.holding(repo) as state, signals.deferred():
            if agent:
                state.settings.agent(agent)
            opened = reopen(state.plans, state.history, state.position, cycles, back_to)
            chosen = {key: value for key, value in (("agent", agent), ("model", model)) if value}
            decision = {"kind": "resume", "why": why, **opened, **chosen, "time": now()}
            append_decision(lab, repo, state.history, decision)
            state = crank.read(repo)
    if not (opened["opens"] or chosen or cycles):
        note(f"{repo} had not stopped, so only your reason is recorded. -from PHASE goes back.")
    if as_json:
        emit(position_row(state, state.position.standing))
    else:
        say(turn_text(Turn(state.position.standing, state)))
