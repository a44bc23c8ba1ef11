"""What is accepted is the tree that the user's own git makes of the same edits, or is refused."""

import pytest

from lab.formats import LabError
from lab.git.habits import sealed
from tests.git.rig import Work, enter, needs
from tests.world import write

VAULT = {".gitattributes": "vault/** filter=rot\n", "vault/old": "old\n"}
ROT = "tr a-z n-za-m"


@pytest.fixture(autouse=True)
def _inside(world, monkeypatch):
    enter(world, monkeypatch)


def with_filter(world, files, clean=ROT, smudge=ROT):
    write(world.home, {".gitconfig": f'[filter "rot"]\nclean = {clean}\nsmudge = {smudge}\n'})
    return world.repository(files)


def test_line_ends_ident_and_encodings_go_both_ways(world):
    write(
        world.home, {".gitconfig": "[core]\nautocrlf = true", ".config/git/attributes": "*.c ident"}
    )
    rules = "*.bat eol=crlf\n*.ps1 working-tree-encoding=UTF-16LE\n"
    files = {"a.bat": "a\r\n", "a.c": "$Id$\n", "a.ps1": "a\n".encode("utf-16-le")}
    source = world.repository({".gitattributes": rules, **files})
    write(source, {".git/info/attributes": "raw -text"})
    work = Work(world, source)
    assert [work.read(name) for name in ("a.bat", "a.ps1")] == [b"a\r\n", b"a\0\n\0"]
    assert work.read("a.c").startswith(b"$Id: ")
    edits = {name: work.read(name) * 2 for name in files}
    edits |= dict.fromkeys(("mixed.bat", "new.txt", "raw"), "a\r\nb\n")
    work.commit(edits)
    assert work.stored() == work.theirs(edits)


@needs("git-crypt")
def test_git_crypt_encrypts_a_new_file_and_seals_the_old(world):
    source = world.repository()
    world.git(source, "crypt", "init")
    world.commit(source, VAULT | {".gitattributes": "vault/** filter=git-crypt\n"})
    work, edits = Work(world, source), {"vault/new": "secret\n"}
    assert work.read("vault/old").startswith(b"\0GITCRYPT") and sealed(work.clone) == {"vault/old"}
    work.commit(edits)
    before = set(source.rglob("*"))
    tree = work.stored()
    assert set(source.rglob("*")) == before
    assert tree == work.theirs(edits)
    work.commit({"vault/old": "over the secret"})
    with pytest.raises(LabError, match="vault/old was edited, but the agent saw it only as"):
        work.stored()


@needs("git-lfs")
def test_lfs_content_reaches_the_users_store_also_under_a_new_pattern(world):
    world.git(world.home, "lfs", "install", "--skip-repo")
    source = world.repository({".gitattributes": "*.bin filter=lfs\n", "a.bin": "old"})
    work = Work(world, source)
    rules = "*.bin filter=lfs\n*.dat filter=lfs\n"
    edits = {".gitattributes": rules, "a.bin": "x" * 70_000, "b.dat": "new", "empty.bin": ""}
    work.commit(edits)
    tree = work.stored()
    kept = {file.read_text() for file in source.glob(".git/lfs/objects/*/*/*")}
    assert kept >= {edits["a.bin"], "new"}
    assert tree == work.theirs(edits)


def test_a_file_may_be_edited_if_its_filter_only_cleans(world):
    work = Work(world, with_filter(world, VAULT, "sed /output/d", "cat"))
    work.commit(edits := {"vault/old": "new\noutput\n"})
    assert not sealed(work.clone) and work.stored() == work.theirs(edits)


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_filter_holds_outside_a_sparse_checkout_and_after_a_byte_order_mark(world, start):
    source = with_filter(world, {"vault/.gitattributes": f"{start}new filter=rot\n"})
    if not start:
        world.git(source, "sparse-checkout", "set", "--no-cone", "/other")
    work = Work(world, source)
    work.commit({"vault/new": "clear"})
    assert world.git(work.clone, "show", f"{work.stored()}:vault/new") == "pyrne"


@pytest.mark.parametrize(
    ("clean", "edits", "said"),
    [
        (ROT, {".gitattributes": "", "vault/new": "a"}, "vault/new has no filter in the work, but"),
        (ROT, {"b/.gitattributes": "new filter=rot", "b/new": "a"}, "no filter in your working"),
        ("", {"vault/new": "a"}, "which your repository has not configured"),
        ('"cat %f || :"', {"vault/new": "a"}, "reads the file in your working tree"),
        ("false", {"vault/new": "a"}, "vault/new could not be stored by"),
    ],
)
def test_what_cannot_be_stored_is_refused(world, clean, edits, said):
    work = Work(world, with_filter(world, VAULT, clean))
    work.commit(edits)
    with pytest.raises(LabError, match=said):
        work.stored()
