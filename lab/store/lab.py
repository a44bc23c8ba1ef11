"""A lab's folder, and where things are in it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lab.core.planset import PlanSet
from lab.formats import Exit, LabError, brief, suggest
from lab.formats.document import Node
from lab.store.files import names_in, shown

INTERNAL = ".sense-lab"


class Lab(NamedTuple):
    """`readers` check the keys of lab.yaml that higher layers own. A `pinned` plan set, with its
    name, is used in place of the files."""

    root: Path
    readers: tuple[Callable[[dict[str, Node]], object], ...] = ()
    pinned: tuple[tuple[str, PlanSet], ...] = ()

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def settings_file(self) -> Path:
        return self.root / "lab.yaml"

    def tree(self, repo: str) -> Path:
        """A repository's run tree: its records and their evidence."""
        return self.root.joinpath("runs", repo)

    def internal(self, repo: str) -> Path:
        """A repository's clone, checkout and locks, outside the tree that agents may not touch."""
        return self.root.joinpath(INTERNAL, repo)

    def checkout(self, repo: str) -> Path:
        return self.internal(repo) / "checkout"

    def stored(self, path: Path) -> str:
        """A path within the lab moves with it. Read it back with `root / stored`."""
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def make_internal(self, repo: str) -> Path:
        folder = self.internal(repo)
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            (folder.parent / ".gitignore").write_text("*\n")
        return folder

    def repos(self) -> list[str]:
        return sorted(name for name in names_in(self.runs) if self.has(name))

    def has(self, repo: str) -> bool:
        if id_fault(repo):
            return False
        # An open launch counts: its agent may have removed the tree, and its crank been killed.
        return os.path.isdir(f"{self.root}/runs/{repo}") or os.path.exists(
            f"{self.root}/{INTERNAL}/{repo}/launch.json"
        )

    def require_folder(self) -> None:
        """A mistyped -lab must not pass for a lab with nothing wrong in it."""
        if not self.root.is_dir():
            raise LabError(f"{shown(self.root)} does not exist. Check -lab and SENSE_LAB_DIR.")

    def require(self, repo: str) -> None:
        if self.has(repo):
            return
        known = self.repos()
        remedy = suggest(repo, known) if known else "Admit one with `sense-lab repo PATH`."
        if tickets := [name for name in known if name.startswith(f"{repo}.")]:
            remedy = f"If that is a fleet, name one of its tickets, such as {tickets[0]}."
        elif runs := [name for name in known if name.startswith(f"{repo}+")]:
            remedy = f"If that is a study, see `status`, or name one of its runs: {runs[0]}."
        raise LabError(f'{shown(self.runs)} has no repository "{brief(repo)}". {remedy}')


def open_lab(folder: str | None = None) -> Lab:
    """The lab at `folder`, else at SENSE_LAB_DIR, else here. It need not exist yet."""
    root = Path(folder or os.environ.get("SENSE_LAB_DIR") or ".").expanduser().resolve()
    if root.exists() and not root.is_dir():
        raise LabError(f"{shown(root)} is not a folder. Give -lab a folder.", code=Exit.USAGE)
    return Lab(root)


def id_fault(repo: str) -> str | None:
    if not repo or repo[0] in ".-":
        return "it is empty, or starts with a dot or a dash"
    if "/" in repo or "\\" in repo or not repo.isprintable() or repo != repo.strip():
        return "it holds a slash or a control character, or starts or ends with a space"
    return "it is over 200 bytes long" if len(repo.encode()) > 200 else None
