import os
from pathlib import Path

import click

from lab.bench.study.report import study_rows
from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, settings_of, verb
from lab.fleet.report import fleet_rows
from lab.fleet.survey import diffs
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.state import State, read_states
from lab.views.page.render import PAGE, render

DEFAULT = "sense-lab.html"


@verb("sense-lab page\nsense-lab page -out report.html")
@flag(
    "out",
    metavar="FILE",
    type=click.Path(readable=False),
    help=f"Where to write it; - is stdout. Default: {DEFAULT} in the lab.",
)
@json_flag
@lab_flag
def command(out: str | None, as_json: bool, lab: Lab) -> None:
    """Write the whole lab as one HTML file.

    It has what needs a person, each repository's timeline and path through its graph, recall,
    studies, fleets and cost. It needs no server, network or script.
    """
    if out == "-" and as_json:
        raise click.UsageError("-out - and -json would both print on stdout. Choose one.")
    lab.require_folder()
    if out == "-":
        return say(_page(lab).decode())
    typed = Path(os.path.expanduser(out)) if out else lab.root / DEFAULT
    target = PAGE.target(lab, typed)
    page = _page(lab)
    PAGE.write(target, page)
    if as_json:
        return emit({"page": str(target), "bytes": len(page)})
    return say(f"Wrote {shown(target)}. Open it in a browser.")


def _page(lab: Lab) -> bytes:
    entries = list(read_states(lab, settings_of(lab)))
    states = [state for _, state in entries if isinstance(state, State)]
    return render(lab, entries, fleet_rows(lab, entries), diffs(states), study_rows(lab, states))
