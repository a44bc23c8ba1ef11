import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lab.cli.output import emit, say
from lab.cli.verb import flag, json_flag, lab_flag, verb
from lab.core.record import read_object
from lab.formats import limits
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.store.admission import FILE
from lab.store.files import fault, read_bytes, replace, shown
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import ATTEMPTS
from lab.store.settings import load_settings
from lab.store.state import State, read_states

if TYPE_CHECKING:
    from lab.views.page.recall import Chart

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
    from lab.bench.phases.wording import CAVEAT
    from lab.fleet.report import fleet_rows
    from lab.views.page.render import render

    entries = list(read_states(lab, load_settings(lab)))
    trials = {repo: _trials(state) for repo, state in entries if isinstance(state, State)}
    return render(lab, entries, trials, fleet_rows(lab), CAVEAT)


def _trials(state: State) -> "list[Chart]":
    from lab.bench.arms.results import ARMS, RESULT
    from lab.views.page.recall import trial

    found = []
    for attempt in state.history.attempts:
        plan = state.plans.plans.get(attempt.phase)
        # Only a command runs arms. What an agent leaves in its own folder measures nothing.
        if attempt.data.get("run") or (plan and plan.run):
            arms = _folders(state.tree / state.plans.folder_of(attempt) / ARMS)
            if results := {folder.name: _result(folder / RESULT) for folder in arms}:
                found.append(trial(attempt, results))
    return found


def _folders(parent: Path) -> list[Path]:
    try:
        return [path for path in parent.iterdir() if path.is_dir()]
    except (OSError, ValueError):
        return []


def _result(path: Path) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {"void": True, "because": "it left no result"}
    try:
        return read_object(read_bytes(path, limits.RECORD_BYTES), shown(path))
    except LabError:
        return {"void": True, "because": f"{shown(path)} cannot be read"}
