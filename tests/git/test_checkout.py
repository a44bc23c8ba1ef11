"""What a checkout holds, and what a commit takes from it."""

import pytest

from lab.git.checkout import Checkout, reset, sweep
from lab.git.dropped import ignored_work
from lab.git.edits import edited
from lab.git.export import export
from lab.git.habits import sealed
from lab.git.revision import Revision, borrow
from tests.git.rig import Work, enter, needs
from tests.world import write

LARGE = {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "large\n"}


@pytest.fixture(autouse=True)
def _inside(world, monkeypatch):
    enter(world, monkeypatch)


def with_submodule(world, source, inner, path):
    world.git(source, "-c", "protocol.file.allow=always", "submodule", "add", "-f", inner, path)
    world.commit(source, {})
    return source


def test_the_users_excludes_hold_and_what_is_dropped_is_named(world):
    source = world.repository({".gitignore": "lib/\n!.tox/\n", "old.pyc": "1"})
    write(world.home, {".config/git/ignore": "*.swp\n*.log"})
    write(source, {".git/info/exclude": "\ufeffnotes\r\n!kept.log\r\n"})
    work = Work(world, source)
    dropped = ["a.swp", "notes", "app/lib/x.py"]
    kept = [".tox/x", "kept.log", "old.pyc"]
    unnamed = ["new.pyc", "lib/__pycache__/x.pyc", "node_modules/x/y.js", "setup.log"]
    many = [f"many/lib/{number}" for number in range(9)]
    assert work.commit(dict.fromkeys([*dropped, *kept, *unnamed, *many], "2")) == kept
    assert ignored_work(work.checkout, ["setup.log"]) == ["a.swp", "notes", "many/", "app/lib/x.py"]


def test_a_file_that_is_older_than_its_rule_changes_only_when_it_is_edited(world):
    source = world.repository({"a.py": "a\r\n", "b.py": "b\r\n"})
    write(source, {".gitattributes": "*.py text\n"})
    world.git(source, "add", ".gitattributes")
    world.git(source, "commit", "-m", "rule")
    work = Work(world, source)
    write(work.folder, {"a.py": "a\r\n", "b.py": "B\r\n"})
    assert edited(work.checkout) == ["b.py"]
    assert work.commit({}) == ["b.py"]


def test_a_new_rule_reaches_the_files_that_it_leaves_unchanged(world):
    work = Work(world, world.repository())
    assert work.commit({".gitattributes": "* eol=crlf\n"}) == [".gitattributes"]
    reset(work.checkout, work.head)
    assert work.read("a.txt") == b"one\r\n"


def test_submodules_are_filled_at_any_depth_and_stay_at_their_commits(world):
    inner = with_submodule(world, world.repository(name="dep"), world.repository(name="x"), "x")
    source = with_submodule(world, world.repository({".gitignore": "vendor/"}), inner, "vendor/dep")
    world.git(
        source, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive"
    )
    world.git(source, "tag", "-a", "-m", "first", "v1")
    work = Work(world, source)
    assert world.git(work.folder, "describe", "--dirty") == "v1"
    world.git(work.folder, "submodule", "update", "--init", "--recursive")

    write(work.folder, {"vendor/dep/built.o": ""})
    left = sweep(work.checkout, work.pin)
    assert work.commit({"vendor/dep/x/a.txt": "edit", "vendor/dep/new.txt": ""}) == []
    assert ignored_work(work.checkout, left) == ["vendor/dep/new.txt", "vendor/dep/x/a.txt"]
    reset(work.checkout, work.pin, left)
    names = sorted(path.name for path in (work.folder / "vendor/dep").iterdir())
    assert names == [".git", ".gitmodules", "a.txt", "built.o", "x"]
    assert work.read("vendor/dep/x/a.txt") == b"one\n"

    export(work.clone, work.pin, arm := world.root / "arm")
    assert (arm / "vendor/dep/x/a.txt").read_text() == "one\n"
    assert world.git(arm, "describe", "--dirty") == "v1"
    assert world.git(arm, "rev-list", "--all") == work.pin


def test_a_submodule_that_only_setup_can_fill_is_not_emptied(world):
    source = world.repository()
    world.git(source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},dep")
    world.git(source, "commit", "-m", "dep")
    work = Work(world, source)
    write(work.folder, {"dep/src/dep.c": "int"})
    reset(work.checkout, work.pin, sweep(work.checkout, work.pin))
    assert (work.read("dep/src/dep.c"), work.commit({})) == (b"int", [])


def test_no_hook_or_filter_of_an_agents_runs(world):
    source = with_submodule(world, world.repository(), world.repository(name="dep"), "dep")
    work, ran = Work(world, source), world.root / "ran"
    for folder in (work.folder, work.folder / "dep"):
        write(folder, {".gitattributes": "* filter=own\n", "a.txt": "two\n"})
        write(folder, {".git/hooks/post-index-change": f"#!/bin/sh\ntouch {ran}"})
        for key in ("filter.own.clean", "filter.own.smudge", "core.fsmonitor"):
            world.git(folder, "config", key, f"touch {ran}")
    assert edited(work.checkout) == ["a.txt"]
    assert ignored_work(work.checkout, ()) == ["dep/.gitattributes", "dep/a.txt"]
    assert work.commit({}) == [".gitattributes", "a.txt"]
    reset(work.checkout, work.head, sweep(work.checkout, work.head))
    assert not ran.exists()


@needs("git-lfs")
def test_lfs_files_have_their_content_in_a_checkout_and_an_arm(world):
    world.git(world.home, "lfs", "install", "--skip-repo")
    source = world.repository({**LARGE, "lost.bin": "lost\n"})
    [lost] = (f for f in source.glob(".git/lfs/objects/*/*/*") if f.read_text() == "lost\n")
    lost.unlink()
    (source / "lost.bin").unlink()
    work = Work(world, source)
    assert work.read("lost.bin").startswith(b"version ") and sealed(work.clone) == {"lost.bin"}
    export(work.clone, work.pin, arm := world.root / "arm")
    for folder in (work.folder, arm):
        assert (folder / "a.bin").read_text() == "large\n"
        (folder / "a.bin").unlink()
        world.git(folder, "restore", "a.bin")
        assert (folder / "a.bin").read_text() == "large\n"
        assert world.git(folder, "status", "--porcelain") == ""


def test_what_is_added_in_a_borrowed_repository_is_converted_and_stays_there(world):
    work = Work(world, world.repository({".gitattributes": "*.py text\n*.bin filter=lfs\n"}))
    write(world.tmp, {"test_a.py": "held\r\n", "a.bin": "held"})
    before = set(work.clone.rglob("*"))
    git = borrow(work.checkout.git, world.root / "borrowed")
    added = Revision(git, work.pin).adding({n: world.tmp / n for n in ("test_a.py", "a.bin")})
    assert added.content("test_a.py") == b"held\n" and added.content("a.bin").endswith(b"size 4\n")
    assert set(work.clone.rglob("*")) == before


@needs("git-lfs")
def test_a_scratch_copy_of_the_base_has_tags_and_lfs_content(world):
    world.git(world.home, "lfs", "install", "--skip-repo")
    test = f"git describe --tags >> {world.root}/seen; cat a.bin >> {world.root}/seen; test -e done"
    source = world.repository({**LARGE, "lab.yaml": f"gates: {{own: 'run {test}'}}"})
    world.git(source, "tag", "v1")
    write(source, {"a.bin": "changed\n", "done": ""})
    write(world.root, {"ticket.md": "# Change it\n"})
    world.cli("verify", "-project", world.root / "ticket.md", cwd=source)
    assert "v1\nlarge\n" in (world.root / "seen").read_text()


@needs("git-lfs")
def test_git_lfs_works_in_a_checkout_of_a_borrowed_repository(world):
    world.git(world.home, "lfs", "install", "--skip-repo")
    work = Work(world, world.repository(LARGE))
    borrow(work.checkout.git, world.root / "borrowed")
    reset(Checkout(world.root / "borrowed", world.root / "room", world.tmp / "index"), work.pin)
    assert world.git(world.root / "room", "lfs", "ls-files").endswith("* a.bin")
