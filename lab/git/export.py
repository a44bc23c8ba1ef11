"""A bench arm's repository: one commit, with no history and nothing that leads to the clone."""

import os
from pathlib import Path

from lab.git.checkout import Checkout, outline_of
from lab.git.command import Git
from lab.git.git_dir import make_inert, write_git_dir

_NO_REFLOG = ("-c", "core.logAllRefUpdates=false")  # it would name the clone


def export(clone: Path, commit: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    git, git_dir = Git(folder), folder / ".git"
    write_git_dir(git_dir, commit, "main")
    make_inert(git_dir)
    flags = ("--depth=1", "--update-head-ok", "--no-write-fetch-head", "--no-recurse-submodules")
    git(*_NO_REFLOG, "fetch", *flags, clone, f"{commit}:refs/heads/main")
    Checkout(clone, folder, git_dir / "index").git("read-tree", "--reset", "-u", commit)
    if (clone / "lfs").exists():  # hashing an LFS file puts its content in the arm's own store
        large = git("ls-files", "--", ":(attr:filter=lfs)")
        git.run("hash-object", "--stdin-paths", stdin=os.fsencode(large))
    for path, pinned in outline_of(clone, commit).submodules.items():
        if Git(clone).commit_of(pinned):
            export(clone, pinned, folder / path)
