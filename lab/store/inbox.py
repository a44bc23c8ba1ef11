"""What a person decides while a crank may hold the repository: a `stop`, or a note.

Only the lock's holder can append a record, and only between launches. So such a decision waits
here as a letter, outside the watched tree, until a holder delivers it. The record names its
letter, so that a kill between the append and the removal delivers nothing twice.
"""

from collections.abc import Mapping
from pathlib import Path

from lab.core.history import History
from lab.core.record import STOP, encode, read_object
from lab.formats import limits
from lab.store.files import names_in, read_bytes, remove, replace, shown
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import append_decision


def _folder(lab: Lab, repo: str) -> str:
    return f"{lab.root}/{INTERNAL}/{repo}/inbox"


def post(lab: Lab, repo: str, key: str, fields: Mapping[str, object]) -> str:
    """Returns the letter's name. Letters are delivered in the order of their keys."""
    name = f"{key}.{fields['kind']}"
    lab.make_internal(repo)
    replace(Path(_folder(lab, repo), f"{name}.json"), encode(fields))
    return name


def letters(lab: Lab, repo: str) -> list[str]:
    files = (name for name in names_in(_folder(lab, repo)) if name[0] != ".")
    return sorted(name.removesuffix(".json") for name in files if name.endswith(".json"))


def holds_stop(lab: Lab, repo: str) -> bool:
    return any(name.endswith(f".{STOP}") for name in letters(lab, repo))


def deliver(lab: Lab, repo: str, history: History) -> History:
    """Hold the lock, with no launch left open."""
    for name in letters(lab, repo):
        file = f"{_folder(lab, repo)}/{name}.json"
        if all(decision.letter != name for decision in history.decisions):
            fields = read_object(read_bytes(file, limits.RECORD_BYTES), shown(file))
            history = history.then(append_decision(lab, repo, history, fields | {"letter": name}))
        remove(file)
    return history
