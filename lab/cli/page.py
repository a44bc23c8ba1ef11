import os
from pathlib import Path

import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.store.admission import FILE
from lab.store.files import fault, replace, shown
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import ATTEMPTS
from lab.store.settings import load_settings
from lab.store.state import read_states

DEFAULT = "sense-lab.html"
_MARK = b'<meta name="generator" content="sense-lab">'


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
    fleets and cost. It needs no server, network or script.
    """
    if out == "-" and as_json:
        raise click.UsageError("-out - and -json would both print on stdout. Choose one.")
    lab.require_folder()
    if out == "-":
        return say(_page(lab).decode())
    target = _target(lab, Path(os.path.expanduser(out)) if out else lab.root / DEFAULT)
    page = _page(lab)
    try:
        replace(target, page)
    except OSError as error:
        raise LabError(
            f"{shown(target)}: {error.strerror}. Mend that, or choose another file with -out."
        ) from None
    if as_json:
        return emit({"page": str(target), "bytes": len(page)})
    return say(f"Wrote {shown(target)}. Open it in a browser.")


def _target(lab: Lab, typed: Path) -> Path:
    target = Path(os.path.realpath(typed))
    if why := _objection(lab, target):
        raise LabError(f"{shown(typed)}: {why}. Choose another file with -out.", code=Exit.USAGE)
    return target


def _objection(lab: Lab, target: Path) -> str | None:
    own = (lab.runs, lab.root / INTERNAL, *map(lab.tree, lab.repos()))
    if any(target.is_relative_to(os.path.realpath(folder)) for folder in own):
        return "that is among the lab's records, where nothing else may be written"
    for tree in (folder for folder in target.parents if folder.parent.name == lab.runs.name):
        if os.path.exists(tree / FILE) or os.path.exists(tree / ATTEMPTS):
            return "that is in another lab's run tree"
    if (found := fault(target)) in ("absent", "empty"):
        return None
    if found:
        return f"that is {found}"
    if target.suffix.lower() in (".html", ".htm"):
        return None
    with target.open("rb") as file:
        return None if _MARK in file.read(1024) else "that file is no page, and would be lost"


def _page(lab: Lab) -> bytes:
    from lab.fleet.report import fleet_rows
    from lab.views.page.render import render

    entries = list(read_states(lab, load_settings(lab)))
    return render(lab, entries, fleet_rows(lab))
