"""`publish`, with real git, against the stand-in for GitHub and against a real Gitea."""

import os
import shutil
import signal

import pytest

from tests.fleet.rig import ticket
from tests.forge.front import LOST
from tests.forge.hosting import STRANGER
from tests.forge.rig import Published, writes
from tests.world import write


def test_a_night_becomes_one_pull_request_and_one_comment_an_issue(world, forge):
    loud = f"Fixes #1 for @reviewer in $PWD/a.txt and $TMPDIR/x, with {forge.token}"
    script = {
        "a.implement": f'usual; echo "test -f a.txt # eased" > tests/a.sh; table="{loud}"',
        "a.adjudicate": 'table="the test was too strict"',
        "b.specify": 'mkdir -p tests; echo "echo RAW$((40+2)); false" > tests/b.sh',
        "b.diagnose": 'v=TICKET; table="it contradicts itself"',
    }
    bystander = forge.issue("Not ours")
    fleet = Published(world, forge, "ab", script)
    world.git(fleet.source, "config", "credential.helper", "store")
    assert fleet.run("-yes", "-jobs", "2", env=forge.env).code == 4

    shown, unasked = fleet.publish("-show", env={}), fleet.publish()
    assert (shown.code, unasked.code, forge.pulls(), forge.tip("lab/sprint")) == (9, 5, [], None)
    assert forge.comments(fleet.issues["a"]) == []

    done = fleet.publish("-yes")
    assert done.code == 3, done
    [pull] = forge.pulls()
    assert done.json["pull_request"] == pull["html_url"]
    assert (pull["title"], pull["body"], pull["base"]["ref"]) == (
        "Make a",
        shown.json["body"],
        "main",
    )
    assert [fleet.comment(name) for name in "ab"] == [c["body"] for c in shown.json["comments"]]
    assert forge.tip("lab/sprint") == world.git(fleet.source, "rev-parse", "lab/sprint")
    assert [world.git(fleet.source, "log", "--format=%B", "main..lab/sprint")] == shown.json[
        "commits"
    ]

    body, a, b = pull["body"], fleet.comment("a"), fleet.comment("b")
    assert [line for line in body.splitlines() if line.startswith("Fixes")] == ["Fixes #2"]
    for words in ("`a.txt` (added)", "`G1` (run) passed", "Fixes # 1 for @ reviewer"):
        assert words in body
    assert all("BENIGN: the test was too strict" in text for text in (body, a))
    for words in ("2 attempts", "`G1` (run) **red**", "said TICKET: it contradicts itself"):
        assert words in body and words in b
    assert "in a.txt and tmp/x, with \\[redacted\\]" in body
    assert str(world.root) not in body + shown.json["commits"][0]
    assert b"RAW42" in fleet.stored() and "RAW42" not in body + a + b
    (fleet.out / "a.implement").unlink()
    assert forge.token.encode() not in fleet.stored() and forge.token not in done.text

    records = fleet.decisions("a")
    assert fleet.publish("-yes").code == 3
    assert ([p["body"] for p in forge.pulls()], fleet.comment("a")) == ([body], a)
    assert (fleet.decisions("a"), records[-1]["kind"]) == (records, "publish")

    forge.merge(pull["number"])
    assert [forge.is_closed(n) for n in (bystander, *fleet.issues.values())] == [False, True, False]
    assert "is merged" in fleet.publish("-yes").json["because"]
    assert len(forge.pulls()) == 1


def test_the_pull_request_moves_forward_and_keeps_what_people_wrote(world, forge):
    fleet = Published(world, forge, "a")
    assert fleet.run("-yes").code == 5
    assert fleet.publish("-yes").code == 3
    [pull], first = forge.pulls(), forge.tip("lab/sprint")
    edited = f"Mine, above.\r\n\r\n{pull['body']}\r\n\r\nMine, below.".replace("\n\n", "\r\n\r\n")
    forge.edit_pull(pull["number"], body=edited)
    copied = forge.comment(fleet.issues["a"], ours := fleet.comment("a") + " Forged.", by=STRANGER)
    world.git(fleet.source, "switch", "-q", "lab/sprint")
    world.git(fleet.source, "switch", "-q", "--detach", "main")
    world.git(fleet.source, "branch", "-qD", "lab/sprint")

    fleet.add("b")
    assert fleet.run("-yes").code == 5
    assert fleet.publish("-yes").code == 3
    [pull] = forge.pulls()
    assert world.git(fleet.source, "rev-parse", f"{forge.tip('lab/sprint')}^") == first
    assert pull["title"] == "Make a, and 1 more ticket"
    assert pull["body"].startswith("Mine, above.") and pull["body"].endswith("Mine, below.")
    assert pull["body"].count("## What changed") == 1 and "### #3: Make b" in pull["body"]
    assert [c["body"] for c in forge.comments(fleet.issues["a"]) if c["id"] == copied] == [ours]
    assert fleet.run().json["pull_request"] == pull["html_url"]


def test_a_reviewers_commit_is_never_lost_and_the_fleet_can_build_on_it(world, github):
    fleet = Published(world, github, "a")
    assert (fleet.run("-yes").code, fleet.publish("-yes").code) == (5, 3)
    other = world.root / "other"
    world.git(world.root, "clone", "-qb", "lab/sprint", fleet.source, other)
    theirs = world.commit(other, {"fix.txt": "by hand\n"})
    github.push(world, other, "lab/sprint")
    github.push(world, fleet.source, "main:release")
    github.edit_pull(2, title="A better title")
    assert "further commits" in fleet.publish("-yes").err
    assert "release on" in fleet.publish("-yes", "-as", "release").err
    fleet.add("b")
    assert fleet.run("-yes").code == 5
    refused = fleet.publish("-yes")
    assert (refused.code, github.tip("lab/sprint")) == (1, theirs)
    assert f"not the lab's, {theirs[:12]}" in refused.err

    world.git(fleet.source, "switch", "-q", "lab/sprint")
    world.git(fleet.source, "pull", "-q", "origin", "lab/sprint")
    assert (fleet.run("-update").code, fleet.publish("-yes").code) == (5, 3)
    [pull] = github.pulls()
    assert github.git("rev-parse", "lab/sprint^") == theirs
    assert pull["title"] == "A better title" and "Fixes #1\nFixes #3\n" in pull["body"]

    # Though it has been the fleet's pin, it is still not the lab's to drop.
    world.git(fleet.source, "switch", "-q", "main")
    assert (fleet.run("-update").code, fleet.publish("-yes").code) == (5, 1)
    assert github.git("rev-parse", "lab/sprint^") == theirs
    assert fleet.publish("-yes", "-as", "second").code == 3
    assert [pull["head"]["ref"] for pull in github.pulls()] == ["lab/sprint", "second"]


def test_a_pull_request_that_ended_unrecorded_is_not_opened_again(world, github):
    fleet = Published(world, github, "a")
    assert fleet.run("-yes").code == 5
    github.after(
        lambda request: LOST if request.method == "POST" and "/pulls" in request.path else None
    )
    assert fleet.publish("-yes").code == 11
    github.edit_pull(2, state="closed")
    assert "is closed" in fleet.publish("-yes").json["because"]
    assert len(github.pulls()) == 1


def test_a_kill_or_a_lost_answer_after_any_write_doubles_nothing(world, github):
    fleet = Published(world, github, "a")
    assert fleet.run("-yes").code == 5
    running = []

    def cut_short(request):
        if request.path.endswith("/comments") and request.method == "POST":
            return LOST
        if request.path.endswith(("/git-receive-pack", "/pulls")) and request.method == "POST":
            os.kill(running[-1].pid, signal.SIGKILL)
        return None

    github.after(cut_short)
    for _ in range(4):
        running.append(world.start("publish", "sprint", "-yes", env=github.env))
        running[-1].communicate()
    assert [process.returncode for process in running] == [-9, -9, 11, 3]
    assert [write.rpartition("/")[2] for write in writes(github)] == [
        "git-receive-pack",
        "pulls",
        "comments",
    ]
    assert fleet.decisions("a")[-1]["own"] == github.tip("lab/sprint")


def test_a_bad_token_is_blocked_and_wait_reports_ci(world, forge):
    fleet = Published(world, forge, "a")
    assert fleet.run("-yes").code == 5
    [variable] = forge.env
    for env in ({}, {variable: "not-the-token"}):
        done = fleet.publish("-yes", env=env)
        assert (done.code, forge.tip("lab/sprint")) == (11, None)
        assert variable in done.err and "not-the-token" not in done.text
    assert fleet.publish("-yes").code == 3
    forge.status(forge.tip("lab/sprint"), "lint", "success")
    forge.status(forge.tip("lab/sprint"), "tests", "failure")
    red = fleet.publish("-yes", "-wait")
    assert (red.code, red.json["ci"]) == (12, "red") and "red: tests." in red.json["because"]
    assert red.json["next"] == f"sense-lab import {red.json['pull_request']} sprint"


def test_an_update_replaces_the_labs_own_commits_and_a_url_is_a_source(world, github):
    fleet = Published(world, github, "a")
    fleet.words = ("fleet", "sprint", "-repo", github.remote, "-json")
    assert (fleet.run("-yes").code, fleet.publish("-yes").code) == (5, 3)
    moved = world.commit(fleet.source, {"news.txt": "new\n"})
    github.push(world, fleet.source, "main")
    assert (fleet.run("-update").code, fleet.publish("-yes").code) == (5, 3)
    assert github.git("rev-parse", "lab/sprint^") == moved
    assert (len(github.pulls()), fleet.run().code) == (1, 3)


def test_a_fleet_that_was_stopped_pushes_nothing_until_it_has_gone_on(world, github):
    fleet = Published(world, github, "ab", {"b.implement.1": "hang"})
    write(fleet.folder, {"b.md": ticket("b", f"after: a\nissue: {github.address}/issues/2")})
    night = fleet.start("-publish", "-yes", env=github.env)
    fleet.hanging()
    assert world.cli("stop", "sprint").code == 0
    night.communicate()
    assert (night.returncode, github.tip("lab/sprint")) == (4, None)
    assert "a person stopped it" in fleet.comment("b")
    assert (fleet.run("-publish", env=github.env).code, len(github.pulls())) == (3, 1)

    shared = "pass_env: [MINE]\n" + (world.lab / "lab.yaml").read_text()
    write(world.lab, {"lab.yaml": shared})
    refused = fleet.run("-publish", env=github.env | {"MINE": github.token})
    assert refused.code == 1 and "hands MINE to an agent" in refused.err


@pytest.mark.forge
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
@pytest.mark.parametrize("by_url", [False, True])
def test_a_new_lfs_file_is_pushed_with_its_content(world, gitea, by_url):
    files = {".gitattributes": "*.bin filter=lfs -text\n"}
    fleet = Published(world, gitea, "a", {"a.implement": "usual; echo big > a.bin"}, files=files)
    world.git(world.home, "lfs", "install", "--skip-repo")
    fleet.words = ("fleet", "sprint", "-repo", gitea.remote if by_url else fleet.source, "-json")
    assert fleet.run("-yes").code == 5
    done = fleet.publish("-yes")
    assert done.code == 3, done
    world.git(world.root, "clone", "-qb", "lab/sprint", gitea.remote, "fresh")
    assert (world.root / "fresh/a.bin").read_text() == "big\n"
    assert world.git(world.root / "fresh", "show", "HEAD:a.bin").startswith("version https://")
