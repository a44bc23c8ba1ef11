"""What a person decides while a crank may hold the repository: a `stop`, or a note.

Only the lock's holder can append a record, and only between launches. So such a decision waits
here as a letter, outside the watched tree, until a holder delivers it. The record names its
letter, so that a kill between the append and the removal delivers nothing twice.

An agent outside the sandbox could write here. So a letter can stop work or say something, and no
more: whatever else it holds is left out of the record.
"""

from pathlib import Path

from lab.core.history import History
from lab.core.record import STOP, TELL, encode
from lab.store.files import names_in, read_json, remove, replace
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import append_decision


def _folder(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/inbox"


def post(lab: Lab, repo: str, name: str, why: str, time: str, whole_fleet: bool) -> None:
    """`name` ends in a dot and the letter's kind. Letters are delivered in the order of names."""
    lab.make_internal(repo)
    fields = {"why": why, "time": time, "whole_fleet": whole_fleet}
    replace(Path(_folder(lab, repo), name), encode(fields))


def letters(lab: Lab, repo: str) -> list[str]:
    return sorted(name for name in names_in(_folder(lab, repo)) if _kind(name) in (STOP, TELL))


def _kind(name: str) -> str:
    return name.rpartition(".")[2]


def holds_stop(lab: Lab, repo: str) -> bool:
    return STOP in map(_kind, letters(lab, repo))


def deliver(lab: Lab, repo: str, history: History) -> History:
    """Hold the lock, with no launch left open."""
    for name in letters(lab, repo):
        file = Path(_folder(lab, repo), name)
        if all(decision.letter != name for decision in history.decisions):
            given = read_json(file)
            fields = {
                "kind": _kind(name),
                **{key: str(given.get(key, "")) for key in ("why", "time")},
                "whole_fleet": given.get("whole_fleet") is True,
                "letter": name,
            }
            history = history.then(append_decision(lab, repo, history, fields))
        remove(file)
    return history
