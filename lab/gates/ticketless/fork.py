"""Where a change left the branch that it is for, or what to do if git cannot say."""

from shlex import quote
from typing import NamedTuple

from lab.formats import Exit, LabError, brief, nearest
from lab.git.worktree import WorkingTree
from lab.store.files import shown

_ALL_HISTORY = "In GitHub Actions, give actions/checkout `fetch-depth: 0`."


class Fork(NamedTuple):
    """`rev` names the commit `tip`, and `base` is its merge base with HEAD."""

    rev: str
    tip: str
    base: str


def fork_of(work: WorkingTree, rev: str) -> Fork:
    git = work.git
    if not work.git_dir:
        raise _stop(f"{shown(work.folder)} is in no git repository. Name your checkout with -in.")
    if not git.commit_of("HEAD"):
        raise _stop(f"{work.top} has no commit yet. Commit what the change starts from.")
    # A checkout in CI has no local branch but its own.
    if not git.commit_of(rev) and git.commit_of(f"refs/remotes/origin/{rev}"):
        rev = f"origin/{rev}"
    if not (tip := git.commit_of(rev)):
        raise _stop(f'-base: there is no commit "{brief(rev)}" in {work.top}. {_find(work, rev)}')
    if base := git.ask("merge-base", "HEAD", tip):
        return Fork(rev, tip, base)
    if _is_shallow(work):
        raise _stop(
            f"This clone is shallow, and does not reach back to where HEAD left {rev}. "
            f"Run `git fetch --unshallow`. {_ALL_HISTORY}"
        )
    raise _stop(f"HEAD and {rev} share no history. Give -base the branch that this change is for.")


def _find(work: WorkingTree, rev: str) -> str:
    if not rev.strip():
        return "Give it the branch that this change is for, such as main."
    refs = ("refs/heads", "refs/remotes")
    branches = work.git("for-each-ref", "--format=%(refname:short)", *refs).split()
    branch = rev.removeprefix("origin/")
    if match := nearest(branch, (name.removeprefix("origin/") for name in branches), 0.75):
        return f'Did you mean "{match}"?'
    if not work.git.ask("config", "remote.origin.url"):
        return "Give it the branch that this change is for; `git branch -a` lists them."
    words = ["git fetch"]
    if _is_shallow(work):
        words.append("--unshallow")
    if not set(rev) & set("~^"):
        words += ["origin", quote(f"{branch}:refs/remotes/origin/{branch}")]
    return f"Check its name, or run `{' '.join(words)}`. {_ALL_HISTORY}"


def _is_shallow(work: WorkingTree) -> bool:
    return work.git("rev-parse", "--is-shallow-repository") == "true"


def _stop(why: str) -> LabError:
    return LabError(why, code=Exit.BLOCKED)
