from pathlib import Path

import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.core.position import Standing, account
from lab.core.script import parse_script
from lab.formats import limits
from lab.process.environment import scratch
from lab.store.files import read_bytes
from lab.store.lab import Lab
from lab.store.plansets import DEFAULT, load_plans, set_folder, stored_form
from lab.turn import rehearsal
from lab.views.position import position_row

EXAMPLE = """\
echo '[DRAFT, REQUESTION, DRAFT, PROCEED, AUTO, PAY]' > night.yaml
sense-lab rehearse night.yaml"""


@verb(EXAMPLE, {0: "the whole script was played", 1: "the script does not fit the plan set"})
@click.argument("script", type=click.Path())
@flag("plans", metavar="SET", default=DEFAULT, help="A plan set's name or folder. Default: repo.")
@json_flag
@lab_flag
def command(script: str, plans: str, as_json: bool, lab: Lab) -> None:
    """Play scripted verdicts through a plan set.

    SCRIPT is a YAML list of verdicts and outcomes. They go through the real crank, in a temporary
    lab, and nothing is launched.
    """
    folder = set_folder(lab, stored_form(lab, plans))
    load_plans(folder)
    cues = parse_script(read_bytes(Path(script), limits.PLAN_BYTES), script)
    turn = None
    with scratch() as private:
        for turn in rehearsal.rehearse(Lab(private), str(folder), cues):
            if as_json:
                emit(position_row(turn.state, turn.standing) | {"next": None})
            elif turn.attempt:
                code, cycle = turn.standing.exit, turn.attempt.during
                say(f"exit {code:<3} cycle {cycle}: {account(turn.attempt)}")
    if turn and not as_json:
        position = turn.state.position
        word = "ready" if turn.standing == Standing.ADVANCED else turn.standing
        say(f"It ends {word} (cycle {position.cycle} of {position.ceiling}): {position.because}")
