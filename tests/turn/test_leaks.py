"""A credential's value in a checkout."""

import pytest

from lab.git.checkout import Checkout, reset
from lab.turn.leaks import purge
from tests.toy import Toy, contents

KEY, REGION = "made-up-key-0123456789", "eu-west-1"
FILES = {".gitignore": "build\n", "deploy.ini": f"{KEY}\n{REGION}\n", "a.txt": "one\n"}


@pytest.mark.parametrize(
    ("deed", "leaked", "holders"),
    [
        ("echo more >> deploy.ini", [], ["deploy.ini"]),
        ("mv deploy.ini moved.ini", [], ["moved.ini"]),
        (f"echo {REGION} > a.txt", [], ["deploy.ini"]),
        (f"echo {KEY} >> a.txt; cp a.txt 'b c'", ["a.txt", "b c"], ["deploy.ini"]),
        (f"echo {KEY} | iconv -t UTF-16 > wide", ["wide"], ["deploy.ini"]),
        (f"git init -q sub; echo {KEY} > sub/x", ["sub/x"], ["deploy.ini"]),
        (f"ln -s {KEY} link; touch {KEY}.txt", ["[redacted].txt", "link"], ["deploy.ini"]),
        (f"mkdir build; echo {KEY} > build/x", [], ["deploy.ini"]),
        (
            f"rm .gitignore; mkdir .gitignore; echo {KEY} > .gitignore/x",
            [".gitignore/x"],
            ["deploy.ini"],
        ),
    ],
)
def test_only_a_change_that_adds_a_value_is_undone(world, deed, leaked, holders):
    clone, top = world.repository(FILES) / ".git", world.root / "checkout"
    checkout, commit = (
        Checkout(clone, top, world.root / "index"),
        world.git(clone, "rev-parse", "@"),
    )
    reset(checkout, commit)
    world.shell(deed, cwd=top)
    assert purge(checkout, commit, [KEY, REGION], 0) == leaked
    assert [
        name for name, data in contents(top).items() if KEY.encode() in (data or b"")
    ] == holders
    assert (top / "a.txt").read_text() in ("one\n", f"{REGION}\n")


def test_the_change_is_rejected_by_its_path_and_the_next_keeps_the_source_as_it_was(world):
    script = 'behave; echo more >> deploy.ini; if once; then echo "$KEY" > prod.env; fi'
    toy = Toy(world, script, agent="credentials: [KEY]", files=FILES, draft="edits: true")
    done = toy.turn(env={"KEY": KEY})
    assert (done.code, "a credential to prod.env" in done.json["because"]) == (6, True), done
    clone = world.lab / ".sense-lab/demo/repo.git"
    assert world.git(clone, "fsck", "--unreachable", "--no-progress") == ""
    toy.resume()
    assert toy.turn(env={"KEY": KEY}).code == 0
    commit = world.records()[-1]["commit"]
    assert world.git(clone, "ls-tree", "--name-only", commit).split() == sorted(FILES)
    assert world.git(clone, "show", f"{commit}:deploy.ini") == f"{FILES['deploy.ini']}more"


def test_an_ignored_file_to_which_setup_wrote_a_value_is_there_for_the_next_agent(world):
    toy = Toy(world, 'cat build/url >> "$MARKS/seen"; behave')
    world.commit(toy.source, {".gitignore": "build\n"})
    setup = "setup: [sh, -c, 'mkdir build; echo $DB > build/url']\npass_env: [DB]\n"
    with open(world.lab / "lab.yaml", "a") as settings:
        settings.write(f"\n{setup}")
    url = f"pg://me:{KEY}@host/db"
    assert toy.turn("-until", env={"DB": url}).code == 5
    assert toy.marked("seen").split()[:2] == [url, url]
