"""The results of gates, by tree. Only those that let work go on outlast their judgment."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import astuple

from lab.gates.report import Outcome, Results, Toothless
from lab.store.files import read_json, replace

Key = tuple[str, str]


class Memory:
    """A key is a tree, and a hash of all else that the result depends on."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.noted: dict[Key, Outcome] = {}
        self.doubted: set[str] = set()

    def recall(self, key: Key) -> Outcome | None:
        if key in self.noted or key[0] in self.doubted or not self.folder:
            return self.noted.get(key)
        with suppress(KeyError, TypeError):  # what cannot be read is run again
            return _outcome(read_json(self.folder / "-".join(key)))
        return None

    def note(self, key: Key, outcome: Outcome) -> None:
        self.noted[key] = outcome

    def forget(self, tree: str) -> None:
        self.doubted.add(tree)
        self.noted = {key: outcome for key, outcome in self.noted.items() if key[0] != tree}

    def keep(self) -> None:
        for key, outcome in self.noted.items():
            # A red command or oath is told by its output, which is not kept.
            if self.folder and (outcome.results or not outcome.stops):
                self.folder.mkdir(exist_ok=True)
                replace(self.folder / "-".join(key), json.dumps(_data(outcome)).encode())


def _data(outcome: Outcome) -> dict[str, Any]:
    keys = ("result", "summary", "command", "seconds", "results", "rewrote")
    toothless = [astuple(test) for test in outcome.toothless]
    return {key: getattr(outcome, key) for key in keys} | {"toothless": toothless}


def _outcome(data: dict[str, Any]) -> Outcome:
    return Outcome(
        data["result"],
        data["summary"],
        command=data["command"],
        seconds=data["seconds"],
        recalled=True,
        results=data["results"] and Results(*data["results"]),
        rewrote=tuple(data["rewrote"]),
        toothless=tuple(Toothless(*test) for test in data["toothless"]),
    )
