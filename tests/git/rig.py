"""A fleet's clone of a real repository, with one checkout, driven in the test's own process."""

import os
import shutil

import pytest

from lab.git.checkout import Checkout, reset
from lab.git.clone import make_clone
from lab.git.edits import commit_changes
from lab.git.habits import adopt_habits
from lab.git.source import Source
from lab.git.storing import Storer
from lab.store.lab import Lab
from tests.world import write


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def enter(world, monkeypatch):
    """Give this process the world's variables in place of its own."""
    world.env["GIT_CONFIG_NOSYSTEM"] = "1"
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)


class Work:
    """`head` is the last commit that was made of the checkout's `folder`."""

    def __init__(self, world, source):
        self.world, self.source = world, source
        self.clone, self.folder = world.lab / "repo.git", world.lab / "work"
        self.pin = self.head = make_clone(Lab(world.lab), Source(str(source)), self.clone)
        adopt_habits(self.clone, source, self.pin)
        self.checkout = Checkout(self.clone, self.folder, world.lab / "index")
        reset(self.checkout, self.pin)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def commit(self, files):
        """Write `files` as an agent would, and name all that then differs from the pin."""
        write(self.folder, files)
        self.head = commit_changes(self.checkout, self.head, "work")
        return self.world.git(self.clone, "diff", "--name-only", self.pin, self.head).splitlines()

    def stored(self):
        return Storer(self.clone, self.source, self.pin).tree(self.head)

    def theirs(self, files):
        """The tree that the user's own git makes of the same edits."""
        write(self.source, files)
        self.world.git(self.source, "add", "--", *files)
        return self.world.git(self.source, "write-tree")
