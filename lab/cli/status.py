import os
import sys
import time

from lab.cli.output import emit, reader_left, say
from lab.cli.verb import flag, json_flag, lab_flag, settings_of, verb
from lab.store.lab import Lab
from lab.store.state import State, read_states
from lab.views.board import Entry, board, status_rows

_REFRESH = 2.0
_CLEAR = "\x1b[H\x1b[J"


@verb("sense-lab status\nsense-lab status -json | jq .standing")
@flag("watch", help="Show it again whenever it changes, until Ctrl-C.")
@json_flag
@lab_flag
def command(watch: bool, as_json: bool, lab: Lab) -> None:
    """Show where every repository stands.

    Those that need a person come first. A study has one line for all its runs, except with -json.
    A cost that ends in + is a lower bound.
    """
    lab.require_folder()
    if watch:
        _watch(lab, as_json)
    elif as_json:
        emit(*status_rows(lab, read_states(lab, settings_of(lab))))
    else:
        say(_board(lab, list(read_states(lab, settings_of(lab)))))


def _board(lab: Lab, entries: list[Entry]) -> str:
    # Only now: -json is timed, and needs no fleet or study.
    from lab.bench.study.report import study_rows
    from lab.fleet.report import fleet_rows

    width = (os.get_terminal_size().columns or 80) if os.isatty(1) else 80
    states = (state for _, state in entries if isinstance(state, State))
    return board(lab, entries, width, fleet_rows(lab, entries), study_rows(lab, states))


def _watch(lab: Lab, as_json: bool) -> None:
    before = None
    while not reader_left():
        entries = list(read_states(lab, settings_of(lab)))
        rows = status_rows(lab, entries)
        if as_json and rows != before:
            emit(*rows)
        elif not as_json and os.isatty(1):
            lines = _board(lab, entries).splitlines()
            sys.stdout.write(_CLEAR)
            say("\n".join(lines[: (os.get_terminal_size().lines or len(lines) + 1) - 1]))
        elif rows != before:
            say(_board(lab, entries) + "\n")
        before = rows
        time.sleep(_REFRESH)
