import click

from lab.cli.output import note
from lab.cli.turns import Printer
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, settings_of, verb
from lab.crank import Turn
from lab.store.lab import Lab
from lab.turn.decisions import chosen, holding, resume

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
    printer = Printer(lab, as_json)
    with printer.errors_of(repo):
        settings_of(lab)
        with holding(lab, repo) as state:
            has_effect = resume(state, why, cycles, back_to, chosen(agent, model))
            state = state.again()
    if not has_effect:
        note(f"{repo} had not stopped, so only your reason is recorded. -from PHASE goes back.")
    printer.turn(Turn(state.position.standing, state))
