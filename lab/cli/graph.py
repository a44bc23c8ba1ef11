import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.store.lab import Lab
from lab.store.plansets import DEFAULT, load_plans, set_folder, stored_form
from lab.views.graph import as_dot, as_mermaid, as_text, graph_row

_FORMATS = {"text": as_text, "mermaid": as_mermaid, "dot": as_dot}


@verb("sense-lab graph ticket\nsense-lab graph ./my-plans -dot | dot -Tsvg > plans.svg")
@click.argument("name", metavar="[SET]", default=DEFAULT)
@flag(
    "format",
    "form",
    metavar="text|mermaid|dot",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="How to draw it. Default: text.",
)
@flag("text", help="The same as -format text.")
@flag("mermaid", help="The same as -format mermaid.")
@flag("dot", help="The same as -format dot, for Graphviz.")
@json_flag
@lab_flag
def command(name: str, form: str | None, as_json: bool, lab: Lab, **switches: bool) -> None:
    """Draw a plan set from its graph.

    SET is a name or a folder; the default is repo. In a picture, the agent's phases are bold and
    rounded, those run by hand are dashed, and a broken arrow is one that no verdict takes.
    """
    asked = {each for each in _FORMATS if switches[each] or each == form}
    if len(asked) + as_json > 1:
        raise click.UsageError("choose one of -text, -mermaid, -dot and -json.")
    plans = load_plans(set_folder(lab, stored_form(lab, name)))
    if as_json:
        emit(graph_row(plans))
    else:
        say(_FORMATS[asked.pop() if asked else "text"](plans))
