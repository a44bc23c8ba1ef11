"""Writing a report where it overwrites nothing but another of its kind."""

import os
from pathlib import Path
from typing import NamedTuple

from lab.formats import Exit, LabError
from lab.store.admission import FILE
from lab.store.files import fault, replace, shown
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import ATTEMPTS


class Output(NamedTuple):
    """A kind of report, whose file `flag` names.

    A file is of this kind if it has one of the `suffixes`, or the `mark` near its start.
    """

    noun: str
    flag: str
    suffixes: tuple[str, ...]
    mark: bytes

    def target(self, lab: Lab, typed: Path) -> Path:
        """The file that would be written, unless something would be lost by that."""
        target = Path(os.path.realpath(typed))
        if why := self._objection(lab, target):
            raise LabError(
                f"{shown(typed)}: {why}. Choose another file with {self.flag}.", code=Exit.USAGE
            )
        return target

    def write(self, target: Path, content: bytes) -> None:
        try:
            replace(target, content)
        except OSError as error:
            raise LabError(
                f"{shown(target)}: {error.strerror}. "
                f"Mend that, or choose another file with {self.flag}."
            ) from None

    def _objection(self, lab: Lab, target: Path) -> str | None:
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
        if target.suffix.lower() in self.suffixes:
            return None
        with target.open("rb") as file:
            if self.mark in file.read(1024):
                return None
        return f"that file is no {self.noun}, and would be lost"
