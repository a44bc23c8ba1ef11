"""What the two test forges share: their accounts, and being a local repository's origin."""

from tests.world import ROOT

PROGRAMS = ROOT / ".forge/bin"
# All but the stranger may write to the repository. The token under test is the lab's.
OWNER, LAB, REVIEWER, STRANGER = "owner", "lab", "reviewer", "stranger"


class Hosted:
    """One repository on a forge, public at first. Its methods are what people do on the web."""

    def __init__(self, site, name, token, variable, way_in):
        self.address = f"{site}/{OWNER}/{name}"
        self.remote = f"{self.address}.git"
        self.token = token
        self.env = {variable: token}
        self.way_in = way_in

    def seed(self, world, folder):
        """Push `folder`'s main, and leave `folder` as if it had been cloned from here."""
        self.push(world, folder, "main")
        world.git(folder, "remote", "add", "origin", self.remote)
        world.git(folder, "update-ref", "refs/remotes/origin/main", "main")
        world.git(folder, "remote", "set-head", "origin", "main")
        world.git(folder, "branch", "--set-upstream-to", "origin/main", "main")

    def push(self, world, folder, refspec):
        """Someone else's push: it stores no login, and moves no remote-tracking branch."""
        world.git(folder, "push", "-q", self.way_in, refspec)
