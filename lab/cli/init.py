from lab.cli.output import say
from lab.cli.verb import flag, lab_flag, verb
from lab.store.lab import Lab
from lab.store.plansets import set_folder, stored_form
from lab.store.starter import start_lab
from lab.turn.invocation import invoke


@verb("sense-lab init\nsense-lab init -plans repo")
@flag("plans", metavar="SET", help="Also make an editable copy of this plan set.")
@lab_flag
def command(plans: str | None, lab: Lab) -> None:
    """Write a commented lab.yaml. Never overwrites."""
    for line in start_lab(lab, set_folder(lab, stored_form(lab, plans)) if plans else None):
        say(line)
    say(f"Next: {invoke(lab, 'check')}")
