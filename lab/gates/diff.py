"""The diff of the frozen files, and a command that prints it."""

from pathlib import Path
from shlex import join

from lab.gates.frozen_files import FrozenFiles
from lab.gates.report import Frozen
from lab.git.command import Git
from lab.git.worktree import WorkingTree


def frozen_diff(files: FrozenFiles, work: WorkingTree, folder: Path) -> Frozen:
    """Made in the new `folder`, so the repository's attributes and diff drivers have no say."""
    if not files.changes:
        return Frozen(files.commit)
    for side in "ab":
        (folder / side).mkdir(parents=True)
    for name, then in files.changes.items():
        for side, data in (("a", then), ("b", work.content(name))):
            if data is not None:
                (path := folder / side / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
    flags = ("--no-index", "--no-prefix", "--no-renames")
    env = {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    diff = Git(folder, env).run("diff", *flags, "a", "b").stdout
    text = diff.decode(errors="backslashreplace").removesuffix("\n")
    return Frozen(files.commit, tuple(files.changes), text, _command(files, work))


def _command(files: FrozenFiles, work: WorkingTree) -> str:
    tracked = work.tracked()
    new = [name for name, then in files.changes.items() if then is None and name not in tracked]
    old = [name for name in files.changes if name not in new]
    git = ("git", "-C", str(work.top), "diff")
    commands = [join((*git, files.commit, "--", *old))] if old else []
    commands += [join((*git, "--no-index", "--", "/dev/null", name)) for name in new]
    return "; ".join(commands)
