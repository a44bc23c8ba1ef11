"""Writing the page where it overwrites nothing but another page."""

import os
from collections.abc import Callable
from pathlib import Path

from lab.formats import Exit, LabError
from lab.store.admission import FILE
from lab.store.files import fault, replace, shown
from lab.store.lab import INTERNAL, Lab
from lab.store.ledger import ATTEMPTS

_MARK = b'<meta name="generator" content="sense-lab">'


def write_page(lab: Lab, typed: Path, page: Callable[[], bytes]) -> tuple[Path, int]:
    """Returns where it is, and its size."""
    target = Path(os.path.realpath(typed))
    if why := _objection(lab, target):
        raise LabError(f"{shown(typed)}: {why}. Choose another file with -out.", code=Exit.USAGE)
    content = page()
    try:
        replace(target, content)
    except OSError as error:
        raise LabError(
            f"{shown(target)}: {error.strerror}. Mend that, or choose another file with -out."
        ) from None
    return target, len(content)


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
