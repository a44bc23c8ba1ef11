"""What goes into the lab's clone, from real repositories."""

import os
import shutil

import pytest

from lab.git.clone import bring, lacking, make_clone
from lab.git.source import Source
from lab.git.submodules import resolved
from lab.store.lab import Lab
from tests.toy import Toy, contents
from tests.world import write

FILE_URLS = ("-c", "protocol.file.allow=always")
HUB = "https://hub.invalid/"


class Cloning:
    """The lab's clone of one source, made in this process under the world's variables."""

    def __init__(self, world):
        self.world, self.lab, self.path = world, Lab(world.lab), world.lab / "repo.git"

    def make(self, source):
        self.source = Source(str(source))
        self.pin = make_clone(self.lab, self.source, self.path)
        return lacking(self.path, self.pin)

    def bring(self, commit):
        bring(self.lab, self.source, self.path, commit)
        return lacking(self.path, commit)

    def git(self, *args):
        return self.world.git(self.path, *args)

    def commits(self):
        """All that it stores, reachable or not."""
        rows = self.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        return {row.split()[0] for row in rows if " commit " in row}


@pytest.fixture
def clone(world, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    return Cloning(world)


def open_hub(world):
    """Have HUB lead to the world's repositories."""
    rules = f'[url "file://{world.root}/sources/"]\ninsteadOf = {HUB}\n'
    write(world.home, {".gitconfig": f'{rules}[protocol "file"]\nallow = always\n'})


def add_submodule(world, folder, url, path):
    world.git(folder, *FILE_URLS, "submodule", "add", "-q", url, path)
    return world.commit(folder, {})


def nested(world):
    """demo holds dep, which holds deep. Both have moved on since. Also gives the pinned commits."""
    deep, dep = world.repository({"deep.txt": "x"}, "deep"), world.repository({"d": "x"}, "dep")
    demo = world.repository()
    add_submodule(world, dep, "../deep", "deep")
    add_submodule(world, demo, "../dep", "vendor/my dep")
    pinned = {
        id for each in (demo, dep, deep) for id in world.git(each, "rev-list", "HEAD").split()
    }
    for folder in (deep, dep):
        world.commit(folder, {"later.txt": "later"})
    return demo, pinned


@pytest.mark.parametrize("prefix", ["{root}/sources/", HUB])
def test_the_pins_tags_come_and_nothing_later_until_it_is_brought(world, clone, prefix):
    open_hub(world)
    source = world.repository()
    world.git(source, "tag", "-am", "first", "v1")
    commits = [world.git(source, "rev-parse", "HEAD")]
    for number in (2, 3, 4):
        commits.append(world.commit(source, {"a.txt": str(number)}))
        world.git(source, "tag", f"v{number}")
    world.git(source, "checkout", "-qb", "old", "v2")
    assert clone.make(prefix.format(root=world.root) + "demo") == []
    assert (clone.git("tag").split(), clone.commits()) == (["v1", "v2"], set(commits[:2]))
    assert clone.git("describe", clone.pin).startswith("v1-1-g")
    clone.bring(commits[2])
    assert (clone.git("tag").split(), clone.commits()) == (["v1", "v2", "v3"], set(commits[:3]))
    clone.git("fsck", "--strict")


def test_nested_submodules_come_from_the_users_own_copies_with_no_server(world, clone):
    demo, pinned = nested(world)
    world.git(demo, *FILE_URLS, "submodule", "update", "-q", "--init", "--recursive", "--remote")
    for name in ("dep", "deep"):
        shutil.rmtree(demo.with_name(name))
    world.git(demo, "worktree", "add", "-q", "../linked")  # in which no submodule is filled
    before = contents(demo)
    for source in (demo, demo.with_name("linked")):
        assert clone.make(source) == []
        clone.git("gc", "-q", "--prune=now")
        assert clone.commits() == pinned
    assert contents(demo) == before


def test_nested_submodules_of_a_url_come_from_beside_it(world, clone):
    _, pinned = nested(world)
    open_hub(world)
    assert clone.make(f"{HUB}demo") == []
    assert clone.commits() == pinned


def test_a_submodule_that_cannot_be_had_is_told_and_the_remedy_works(world, clone):
    demo, pinned = nested(world)  # its copy of dep has no deep, and git refuses local URLs
    [told] = clone.make(demo)
    assert told.startswith("The submodule vendor/my dep/deep is left empty")
    assert "not allowed" in told
    remedy = told.split("`")[-2].split()[1:]
    world.git(demo, *FILE_URLS, *remedy)
    assert clone.bring(clone.pin) == []
    assert clone.commits() == pinned


def test_repo_says_what_is_left_empty_unless_the_project_asks_for_that(world):
    toy = Toy(world)
    modules = '[submodule "x"]\npath = optional\nurl = ../absent\nupdate = none\n'
    write(toy.source, {".gitmodules": modules})
    world.git(toy.source, "add", ".gitmodules")
    for path in ("optional", "stray"):
        world.git(toy.source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{path}")
    world.git(toy.source, "commit", "-qm", "submodules")
    done = toy.turn()
    assert (done.code, "optional" in done.err) == (0, False), done
    assert "stray is left empty: .gitmodules gives no URL" in done.err
    assert "remove runs/demo and admit it again" in done.err


@pytest.mark.parametrize(
    ("upstream", "url", "right"),
    [
        ("https://h.invalid/o/r.git", "../dep.git", "https://h.invalid/o/dep.git"),
        ("https://h.invalid/o/r/", "./.././../p/dep", "https://h.invalid/p/dep"),
        ("https://h.invalid/o/r", "./dep", "https://h.invalid/o/r/dep"),
        ("git@h.invalid:o/r.git", "../../p/dep.git", "git@h.invalid:p/dep.git"),
        ("git@h.invalid:r.git", "../dep.git", "git@h.invalid:dep.git"),
        ("/srv/r", "../dep", "/srv/dep"),
        ("/srv/r", "https://h.invalid/dep", "https://h.invalid/dep"),
    ],
)
def test_a_relative_url_starts_at_the_superprojects(upstream, url, right):
    assert resolved(url, Source(upstream)) == right


@pytest.mark.parametrize("how", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_a_partial_or_shallow_clone_gives_every_file_and_is_not_written_to(world, clone, how):
    upstream = world.repository({"a.txt": "one", "far/b.txt": "one"})
    world.git(upstream, "config", "uploadpack.allowFilter", "true")
    world.commit(upstream, {"a.txt": "two", "far/b.txt": "two"})
    world.git(world.root, "clone", "-q", how, "--sparse", f"file://{upstream}", "mine")
    mine = world.root / "mine"
    before = contents(mine)
    assert clone.make(mine) == []
    assert contents(mine) == before
    assert clone.git("show", "HEAD:far/b.txt") == "two"
    assert clone.git("rev-list", "HEAD") == world.git(mine, "rev-list", "HEAD")
    newer = world.commit(upstream, {"far/b.txt": "one", "far/c.txt": "three"})
    world.git(mine, "pull", "-q", "--ff-only")
    clone.bring(newer)
    assert clone.git("show", f"{newer}:far/b.txt", f"{newer}:far/c.txt") == "onethree"
    assert clone.git("rev-list", newer) == world.git(mine, "rev-list", "HEAD")


def test_a_linked_worktree_gives_its_own_head(world, clone):
    source = world.repository()
    world.git(source, "worktree", "add", "-q", "../linked")
    head = world.commit(source.with_name("linked"), {"a.txt": "linked"})
    later = world.commit(source, {"a.txt": "main"})
    clone.make(source.with_name("linked"))
    assert (clone.pin, later in clone.commits()) == (head, False)
