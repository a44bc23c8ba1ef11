"""Making one change on another commit, as a cherry-pick does. No checkout or ref is touched."""

import os
from pathlib import Path
from typing import NamedTuple

from lab.formats import brief
from lab.git.command import Git, GitError
from lab.git.revision import Revision, commit_tree
from lab.process.folders import temporary


class Carried(NamedTuple):
    """The `tree` is of use only if no path is in conflict."""

    tree: str
    conflicts: list[str]


def carry(git: Git, base: str, change: str, onto: str) -> Carried:
    """`onto`, with all that was done from `base` to its descendant `change`."""
    if base == onto:
        return Carried(Revision(git, change).tree, [])
    # Before 2.40 git cannot be told the merge base, so it is made a parent.
    ours = commit_tree(git, f"{onto}^{{tree}}", "carry", onto, base)
    flags = ("--write-tree", "--name-only", "--no-messages", "-z")
    with temporary() as folder:
        _write_attributes(Revision(git, onto), folder)
        places = {"GIT_DIR": str(git.cwd), "GIT_WORK_TREE": str(folder)}
        done = Git(folder, places).run("merge-tree", *flags, ours, change)
    tree, *conflicts = os.fsdecode(done.stdout).split("\0")
    if done.returncode not in (0, 1) or not tree:
        raise GitError(f"git merge-tree failed: {brief(done.stderr.decode(errors='replace'))}")
    return Carried(tree, list(filter(None, conflicts)) or ["(folders)"] * done.returncode)


def _write_attributes(commit: Revision, folder: Path) -> None:
    """git looks for `merge=union` in a working tree alone."""
    names = (name for name in commit.blobs if os.path.basename(name) == ".gitattributes")
    for name, data in commit.read(name for name in names if ".." not in name.split("/")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
