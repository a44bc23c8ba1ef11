"""A folder that is no repository, taken as one commit."""

import os
from pathlib import Path

from lab.git.checkout import Checkout
from lab.git.command import Git
from lab.git.edits import snapshot
from lab.git.ignores import rules_above
from lab.git.origin import Origin, new_repository, no_commit, read_also
from lab.git.source import Source
from lab.store.files import replace
from lab.store.lab import INTERNAL, Lab

# With no date of its own, the same files give the same commit if the clone is made again.
_UNDATED = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")


def open_folder(lab: Lab, folder: Path, scratch: Path, clone: Path, wanted: str | None) -> Origin:
    """Its files as they are, less what is ignored. `scratch` becomes the repository."""
    source, git = Source(str(folder)), new_repository(scratch, "sha1")
    read_also(git, clone)
    if wanted and git.commit_of(wanted):
        return Origin(source, git, wanted)
    checkout = Checkout(scratch, folder, scratch / "snapshot")
    inside = (path for path in (lab.runs, lab.root / INTERNAL) if path.is_relative_to(folder))
    own = [str(path.relative_to(folder)) for path in inside]
    tracked = _tracked(folder, own)
    replace(scratch / "info/exclude", rules_above(folder, git, bool(tracked)))
    if tracked:  # git ignores nothing that its index names, whatever content it has there
        blob = git("hash-object", "-w", "--stdin")
        rows = os.fsencode("".join(f"100644 {blob}\t{name}\0" for name in tracked))
        checkout.git("update-index", "-z", "--index-info", stdin=rows)
    tree = snapshot(checkout, *own)
    if not git("ls-tree", tree):
        raise no_commit(source)
    commit = git._replace(env=_UNDATED)("commit-tree", tree, "-m", "Snapshot")
    if wanted not in (None, commit):
        raise no_commit(source, wanted)
    return Origin(source, git, commit)


def _tracked(folder: Path, left_out: list[str]) -> list[str]:
    """The files in it that a repository around it tracks."""
    scope = (".", *(f":(exclude,literal){path}" for path in left_out))
    listing = Git(folder, user_config=True).ask("ls-files", "-z", "--", *scope) or ""
    return [name for name in listing.split("\0") if name and not os.path.isdir(folder / name)]
