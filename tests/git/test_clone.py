"""What goes into the lab's clone, from real repositories."""

import os
import shutil

import pytest

from lab.git.clone import bring, lacking, make_clone
from lab.git.lfs import pointer
from lab.git.source import Source
from lab.git.submodules import resolved
from lab.store.lab import Lab
from tests.git.rig import needs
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

    def large(self):
        return {file.read_text() for file in self.path.glob("lfs/objects/*/*/*")}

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


def large(world, files, name="demo"):
    """A repository with `files` in LFS, and older content at the same paths."""
    folder = world.repository({".gitattributes": "*.bin filter=lfs -text\n"}, name)
    world.git(folder, "lfs", "install", "--local", "--skip-repo")
    world.commit(folder, dict.fromkeys(files, "old"))
    world.commit(folder, files)
    return folder


@needs("git-lfs")
def test_lfs_files_come_from_the_users_store_and_a_newer_commit_adds_its_own(world, clone):
    source = large(world, {"a.bin": "one"})
    add_submodule(world, source, large(world, {"b.bin": "two"}, "dep"), "dep")
    world.git(source / "dep", "lfs", "fetch")
    shutil.rmtree(source.with_name("dep"))
    assert (clone.make(source), clone.large()) == ([], {"one", "two"})
    world.git(source, "config", "lfs.storage", "elsewhere")
    newer = world.commit(source, {"c.bin": "three"})
    before = contents(source)
    assert (clone.bring(newer), clone.large()) == ([], {"one", "two", "three"})
    assert contents(source) == before


@needs("git-lfs")
def test_lfs_files_that_the_user_lacks_come_from_their_server_or_are_told(world, clone):
    upstream = large(world, {"a.bin": "one", "far/b, c.bin": "two"})
    world.git(world.root, "clone", "-q", "--no-checkout", f"file://{upstream}", "mine")
    mine = world.root / "mine"
    before = contents(mine), contents(upstream)
    away = upstream.rename(upstream.with_name("away"))
    [told] = clone.make(mine)
    assert "2 LFS files is left out (a.bin, far/b, c.bin)" in told
    assert f"`git lfs fetch` in {mine}" in told
    away.rename(upstream)
    assert (clone.bring(clone.pin), clone.large()) == ([], {"one", "two"})
    assert (contents(mine), contents(upstream)) == before
    shutil.rmtree(upstream / ".git/lfs")  # and it has no remote
    before = contents(upstream)
    assert (len(clone.make(upstream)), contents(upstream)) == (1, before)


def test_a_plain_folders_lfs_files_come_and_a_bare_pointer_is_told(world, clone):
    files = {".gitattributes": "*.bin filter=lfs\n", "a.bin": "one", "b.bin": pointer("0" * 64, 3)}
    write(world.root / "plain", files)
    [told] = clone.make(world.root / "plain")
    assert ("(b.bin): the folder holds only pointers" in told, clone.large()) == (True, {"one"})


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_snapshot_honours_the_ignore_rules_above_it(world, clone, in_repository):
    top = world.repository({"apps/web/tracked.log": "x"})
    ignored = [".env", "build/out", "x.log", "deep/x.log", "mine.swp"]
    write(top / "apps/web", dict.fromkeys([*ignored, "kept.log", "src/build/in"], "x"))
    rules = {".gitignore": ".env\n/apps/*/build/\n*.log\n", "apps/.gitignore": "!web/kept.log\n"}
    write(top, rules)
    write(world.home, {".config/git/ignore": "*.swp\n"})
    if not in_repository:
        shutil.rmtree(top / ".git")
    clone.make(top / "apps/web")
    taken = ["kept.log", "src/build/in", *["tracked.log"] * in_repository]
    assert clone.git("ls-tree", "-r", "--name-only", "HEAD").split() == taken


def test_a_folder_that_is_ignored_whole_is_still_taken_when_it_is_named(world, clone):
    top = world.repository({"a.txt": "x"})
    write(top, {".gitignore": "*\n!/a.txt\n.env\n", "scratch/b.txt": "x", "scratch/.env": "x"})
    clone.make(top / "scratch")
    assert clone.git("ls-tree", "-r", "--name-only", "HEAD") == "b.txt"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_repository_is_refused_with_a_remedy_that_works(world):
    toy = Toy(world)
    toy.turn()
    for folder in (toy.source, toy.lab / ".sense-lab/demo/repo.git"):
        os.chown(folder, 12345, -1)
    remedy = f"git config --global --add safe.directory {toy.source}"
    for done in (world.cli("check"), toy.turn("-id", "again")):
        assert (done.code, f"If you trust it, run: {remedy}" in done.text) == (1, True), done
    world.shell(remedy)
    assert (world.cli("check").code, toy.turn("-id", "again").code, toy.turn().code) == (0, 0, 5)
