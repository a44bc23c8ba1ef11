"""Moving the branch on origin, so that no commit of anyone else's is lost."""

from lab.fleet.handover import Handover
from lab.formats import LabError
from lab.git.push import Remote
from lab.store.files import shown


def move_branch(
    remote: Remote, handover: Handover, name: str, tips: dict[str, str], is_known: bool, anew: str
) -> str:
    """Returns its tip afterwards, which is someone else's if they have built on all the work.

    `tips` are origin's branches that were fetched. The branch `is_known` if this fleet has been
    published there. `anew` is the command that publishes under another name.
    """
    commit, tip = handover.commit, tips.get(name)
    if tip and remote.git.is_ancestor(commit, tip):
        return tip
    if tip:
        kept = (other for branch, other in tips.items() if branch != name)
        dropped = remote.git("rev-list", tip, "--not", commit, *kept).split()
        where = f"{name} on {shown(remote.source.public)}"
        if theirs := [each for each in dropped if each not in handover.made]:
            raise LabError(
                f"{where} has a commit that is not the lab's, {theirs[0][:12]}, so nothing was "
                "pushed. If its pull request is merged, delete that branch. If it is open, pull "
                f"and check out the branch, and run the fleet with -update. Or: {anew}"
            )
        if not (is_known or tip in handover.made):
            raise LabError(f"{where} is not the lab's, so nothing was pushed. Instead: {anew}")
    remote.push(commit, name, tip)
    return commit
