"""Making the lab's own bare clone of a source. The source is only ever read."""

from pathlib import Path

from lab.formats import LabError
from lab.git.checkout import Checkout, make_inert, snapshot
from lab.git.command import ARGV, Git, git_environment
from lab.git.source import Source
from lab.process import signals
from lab.process.command import Command
from lab.process.supervisor import supervise
from lab.store.evidence import last_words
from lab.store.files import names_in, remove, shown, staging_folder
from lab.store.lab import INTERNAL, Lab

_WALL = 2 * 3600


def inspect(source: Source) -> None:
    """Refuse a local source that has nothing to pin. Writes nothing."""
    if source.path is None:
        return
    if source.is_plain_folder:
        if not names_in(source.path):
            raise _empty(source)
        return
    head = Git(source.path, user_config=True).run("rev-parse", "-q", "--verify", "HEAD")
    if head.returncode == 1:  # git's other complaints are better heard from the clone
        raise _empty(source)


def make_clone(lab: Lab, source: Source, clone: Path, wanted: str | None = None) -> str:
    """Create `clone`, whole or not at all, and return the commit to pin.

    `wanted` is the commit that a clone which was lost had got to.
    """
    with staging_folder(clone.with_name("cloning")) as staging:
        if source.path and source.is_plain_folder:
            _snapshot(lab, source, source.path, staging)
        else:
            _fetch(source, staging, wanted is None)
        git = Git(staging / "git")
        head = git.commit_of("HEAD")
        if head is None:
            raise _empty(source)
        if wanted and not git.commit_of(wanted):
            raise LabError(
                f"{shown(clone)} is gone, and {shown(source.public)} does not hold commit "
                f"{wanted[:12]}. Restore that folder, or admit the source again under another -id."
            )
        remove(clone)
        (staging / "git").rename(clone)
        return head


def _fetch(source: Source, staging: Path, is_first: bool) -> None:
    """A later clone must find a commit on any branch, and would bring later tags."""
    refs = ("--single-branch",) if is_first else ("--no-single-branch", "--no-tags")
    # --no-local: a hard link would let damage to the lab's objects reach the user's.
    flags = ("--bare", "--quiet", "--no-local", *refs, "--template=")
    argv = (*ARGV, "clone", *flags, "--origin=origin", "--", source.location, "git")
    log = staging / "log"
    ending = supervise(Command(argv, staging, git_environment(user_config=True), _WALL, log))
    signals.check()
    if ending.how == "unstartable":
        raise LabError(f"git could not be started ({ending.detail}). Install it.")
    if not ending.ok:
        said = (last_words(log) or f"git {ending.how}").replace(source.location, source.public)
        raise LabError(
            f"{shown(source.public)} could not be cloned: {said.rstrip('.')}. "
            "Check that `git clone` reaches it without asking anything."
        )
    # With no remote, nothing can be pushed back, and no token in the URL stays on disk.
    Git(staging)("config", "--file", "git/config", "--remove-section", "remote.origin")
    Git(staging / "git")("pack-refs")  # each checkout takes the tags from that one file
    make_inert(staging / "git")


def _snapshot(lab: Lab, source: Source, folder: Path, staging: Path) -> None:
    Git(staging)("init", "--bare", "--template=", "-b", "main", "git")
    make_inert(staging / "git")
    checkout = Checkout(staging / "git", folder, staging / "index")
    own = [path for path in (lab.runs, lab.root / INTERNAL) if path.is_relative_to(folder)]
    tree = snapshot(checkout, *(str(path.relative_to(folder)) for path in own))
    if not checkout.git("ls-tree", tree):
        raise _empty(source)
    # With no date of its own, the same files give the same commit if the clone is made again.
    undated = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
    commit = Git(checkout.clone, undated)("commit-tree", tree, "-m", "Snapshot")
    checkout.git("update-ref", "HEAD", commit)


def _empty(source: Source) -> LabError:
    return LabError(
        f"{shown(source.public)} is empty: it has no commit or file to pin. Commit something first."
    )
