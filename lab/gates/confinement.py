"""What the gates and `setup` may touch under `verify -sandbox`."""

from pathlib import Path

from lab.agents.confinement import INSTALL
from lab.formats import Exit, LabError
from lab.git.worktree import WorkingTree
from lab.process.command import Reach
from lab.process.sandbox import unavailable


def require_sandbox() -> None:
    if why := unavailable():
        raise LabError(
            f"-sandbox is given, but {why}. {INSTALL}, or leave out -sandbox.", code=Exit.BLOCKED
        )


def reading(work: WorkingTree, lab: Path, let_through: Reach) -> Reach:
    """All that a clean room needs from outside. Its checkout borrows the work's objects."""
    stores = []
    if work.git_dir:
        stores = [work.git_dir, work.top / work.git("rev-parse", "--git-common-dir")]
    return Reach(
        writable=tuple(lab / path for path in let_through.writable),
        readable=(work.top, *stores, *(lab / path for path in let_through.readable)),
        needed=(lab,),
    )


def in_the_tree(reach: Reach, work: WorkingTree, scratch: Path) -> Reach:
    """Tests may write beside themselves, but not to what the lab or the user runs afterwards."""
    repositories = (work.top / ".git", scratch / "git", scratch / "empty.git")
    environments = (work.top / ".venv", work.folder / ".venv")
    return reach.plus(Reach((work.top, scratch), (*repositories, *environments)))
