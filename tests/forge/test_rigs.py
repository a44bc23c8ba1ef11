"""The two test forges behave alike, and the stand-in is as strict as GitHub's documentation."""

import os

import httpx
import pytest

from tests.forge.front import LOST
from tests.forge.github_api import THREADS


@pytest.fixture
def api(github):
    root, headers = f"{github.front.site}/api/v3", {"Authorization": f"Bearer {github.token}"}
    base = f"{root}/repos/{github.full_name}"
    with httpx.Client(base_url=base, headers=headers, trust_env=False) as client:
        yield client


def with_a_branch(world, forge):
    folder = world.repository()
    forge.seed(world, folder)
    world.git(folder, "switch", "-qc", "lab/work")
    world.commit(folder, {"a.txt": "one\ntwo\nthree\n"})
    forge.push(world, folder, "lab/work")
    return folder


def test_an_issue_goes_through_a_review_to_a_merge(world, forge):
    folder = with_a_branch(world, forge)
    fixed, other = forge.issue("Count", labels=["lab"]), forge.issue("Later", "Some day.")
    forge.depend(other, on=fixed)
    forge.comment(fixed, "Please.")
    number = forge.open_pull("lab/work", "Count", "Soon.")
    forge.edit_pull(number, body=f"Fixes #{fixed}")
    first, _ = forge.review(number, "Nearly.", [("a.txt", 2, "Digits."), ("a.txt", 3, "Here too.")])
    forge.resolve(first)
    head = world.commit(folder, {"a.txt": "one\n2\n3\n"})
    forge.push(world, folder, "lab/work")
    forge.status(head, "tests", "success")
    forge.review(number, "Good.", state="approve")
    assert (forge.tip("lab/work"), forge.tip("lab"), forge.is_closed(fixed)) == (head, None, False)
    forge.merge(number)
    [pull] = forge.pulls()
    assert (pull["merged"], pull["head"]["ref"], pull["head"]["sha"]) == (True, "lab/work", head)
    assert (forge.is_closed(fixed), forge.is_closed(other)) == (True, False)
    assert [(c["user"]["login"], c["body"]) for c in forge.comments(fixed)] == [
        ("reviewer", "Please.")
    ]
    world.git(folder, "fetch", "-q")
    assert world.git(folder, "rev-parse", "origin/HEAD^2") == head
    assert "@" not in (folder / ".git/config").read_text()


def test_a_push_needs_the_token_and_so_does_reading_a_private_repository(world, forge):
    folder = with_a_branch(world, forge)
    # git sends a push of over a megabyte in chunks.
    head = world.commit(folder, {"big": os.urandom(1_200_000)})

    def exits(password, verb, *args):
        url = forge.remote.replace("//", f"//lab:{password}@") if password else forge.remote
        return world.run("git", verb, url, *args, cwd=folder, env={"GIT_TERMINAL_PROMPT": "0"}).code

    assert [exits(word, "push", "HEAD") for word in ("", "wrong", forge.token)] == [128, 128, 0]
    assert (forge.tip("lab/work"), exits("", "ls-remote")) == (head, 0)
    forge.make_private()
    assert (exits("", "ls-remote"), exits(forge.token, "ls-remote")) == (128, 0)


def test_the_stand_in_pages_and_refuses(world, github, api):
    with_a_branch(world, github)
    github.issue("One")
    wanted = {"title": "Work", "head": "lab/work", "base": "main"}
    changes = [{"base": "none"}, {"head": "none"}, {"head": "main"}, {}, {}]
    answers = [api.post("pulls", json=wanted | change).status_code for change in changes]
    assert answers == [422, 422, 422, 201, 422]
    assert api.post("issues/1/comments", json={"body": "x" * 65_537}).status_code == 422
    github.page_size = 1
    first = api.get("issues", params={"per_page": 100})
    last = api.get(first.links["next"]["url"])
    assert "pull_request" in first.json()[0]
    assert (last.json()[0]["body"], "next" in last.links) == (None, False)
    assert api.get("commits/main/status").json()["state"] == "pending"
    assert api.get("issues", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert api.get("issues", headers={"User-Agent": ""}).status_code == 403
    github.make_private()
    del api.headers["Authorization"]
    assert api.get("issues").status_code == 404


def test_the_stand_in_follows_a_thread(world, github, api):
    folder = with_a_branch(world, github)
    number = github.open_pull("lab/work", "Work")
    first, second = github.review(number, "", [("a.txt", 2, "A digit."), ("a.txt", 3, "Why?")])
    github.reply(second, "To count.")
    github.resolve(first)
    world.commit(folder, {"a.txt": "zero\none\n2\nthree\n"})
    github.push(world, folder, "lab/work")
    comments = api.get(f"pulls/{number}/comments").json()
    places = [(c["original_line"], c["line"], c.get("in_reply_to_id")) for c in comments]
    assert places == [(2, None, None), (3, 4, None), (3, 4, second)]
    assert comments[0]["diff_hunk"] == "@@ -1 +1,3 @@\n one\n+two"
    query = f"query($id: ID!, $after: String) {{ {THREADS} }}"
    asked = {"query": query, "variables": {"id": github.pull(number)["node_id"]}}
    node = api.post(f"{github.front.site}/api/graphql", json=asked).json()["data"]["node"]
    assert [thread["isResolved"] for thread in node["reviewThreads"]["nodes"]] == [True, False]


def test_a_hook_answers_in_the_stand_ins_place_or_loses_its_answer(github, api):
    number = github.issue("One")
    github.before(lambda request: (429, {"Retry-After": 1}, {"message": "Slow down."}))
    assert api.post(f"issues/{number}/comments", json={"body": "first"}).status_code == 429
    github.before(None)
    github.after(lambda request: LOST)
    with pytest.raises(httpx.TransportError):
        api.post(f"issues/{number}/comments", json={"body": "second"})
    assert [comment["body"] for comment in github.comments(number)] == ["second"]
    assert [request.json["body"] for request in github.requests] == ["first", "second"]
