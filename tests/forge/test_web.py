"""Pages, limits, outages and redirects, against servers on loopback."""

import time

import pytest

from lab.forge.address import read_address
from lab.forge.kinds import FORGES
from lab.forge.publishing.comments import IssueComment, put_comments
from lab.formats import LabError
from tests.forge.front import LOST, Front
from tests.world import write


@pytest.fixture
def slept(monkeypatch):
    pauses = []
    monkeypatch.setattr("lab.forge.web.time", type("Clock", (), {"time": time.time}))
    monkeypatch.setattr("lab.forge.web.time.sleep", pauses.append, raising=False)
    return pauses


@pytest.fixture
def elsewhere():
    with Front(lambda _: (200, {}, [])).running() as other:
        yield other


def answering(github, *answers):
    left = list(answers)
    github.before(lambda _: left.pop(0) if left else None)


def test_every_page_of_every_list_is_read(world, forge, client):
    forge.page_size = 7
    forge.seed(world, source := world.repository())
    numbers = [forge.issue(f"Issue {n}") for n in range(53)]
    commit = world.git(source, "rev-parse", "HEAD")
    for number in numbers[1:]:
        forge.depend(1, number)
        forge.comment(1, f"Comment {number}")
        forge.status(commit, f"check {number}", "failure" if number == 2 else "success")
    api = client(forge)
    assert sorted(issue.number for issue in api.open_issues()) == numbers
    assert sorted(issue.number for issue in api.blockers(api.issue(1))) == numbers[1:]
    assert len(api.comments(read_address(f"{forge.address}/issues/1"))) == 52
    assert sorted(result.state for result in api.ci_results(commit)) == ["green"] * 51 + ["red"]


@pytest.mark.parametrize(
    ("answer", "pause"),
    [
        ((429, {"Retry-After": 7}, {}), 7),
        ((403, {"Retry-After": 0}, {}), 1),
        ((403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 5}, {}), 1),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((502, {}, b"<html>"), 1),
        (LOST, 1),
    ],
)
def test_a_limit_or_a_passing_outage_is_waited_out(github, client, slept, answer, pause):
    answering(github, answer)
    assert (client(github).default_branch, slept) == ("main", [pause])


@pytest.mark.parametrize(
    ("answer", "code", "words", "pauses"),
    [
        ((429, {"Retry-After": 3600}, {}), 11, "for another 1h", []),
        ((429, {"Retry-After": 2}, {}), 11, "limits requests", [2, 2, 2]),
        ((503, {}, b""), 11, "answered 503", [1, 2, 4]),
        ((401, {}, {"message": "Bad: TOKEN"}), 11, "GH_TOKEN is refused", []),
        ((403, {"X-RateLimit-Remaining": 9}, {"message": "Not allowed"}), 11, "Not allowed", []),
        ((404, {}, {}), 1, "private repository", []),
        ((200, {}, {"ok": True}), 1, "gave no list", []),
        ((200, {}, b"<html>"), 1, "gave no JSON", []),
    ],
)
def test_what_lasts_is_an_error_without_the_token(
    github, client, slept, answer, code, words, pauses
):
    if answer[0] == 401:
        answer = 401, {}, {"message": f"Bad: {github.token}"}
    github.before(lambda _: answer)
    with pytest.raises(LabError, match=words) as caught:
        client(github).open_issues()
    assert (caught.value.code, slept) == (code, pauses)
    assert github.token not in str(caught.value)


def test_a_post_is_repeated_after_a_limit_and_never_after_an_outage(github, client, slept):
    issue = read_address(f"{github.address}/issues/{github.issue('One')}")
    answering(github, (429, {"Retry-After": 1}, {}))
    github.after(lambda _: (502, {}, b""))
    with pytest.raises(LabError, match="answered 502"):
        client(github).add_comment(issue, "Hello")
    assert (len(github.comments(1)), slept) == (1, [1])


def test_no_link_redirect_or_proxy_takes_the_token_elsewhere(
    github, client, elsewhere, monkeypatch
):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.site)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    github.issue("Old"), github.issue("New")
    link = {"Link": f'<{elsewhere.site}/issues?page=2&per_page=1>; rel="next"'}
    answering(github, (200, link, [github.issues[2]]))
    assert [issue.title for issue in client(github).open_issues()] == ["New", "Old"]
    answering(github, (302, {"Location": f"{elsewhere.site}/x"}, b""))
    with pytest.raises(LabError, match="does not follow"):
        client(github).open_issues()
    assert elsewhere.requests == []


def test_a_write_follows_a_renamed_repository_and_stays_a_write(github, client):
    issue = read_address(f"{github.address}/issues/{github.issue('One')}")
    answering(github, (301, {"Location": "/api/v3/repositories/1/issues/1/comments"}, b""))
    client(github).add_comment(issue, "Hello")
    assert [comment["body"] for comment in github.comments(1)] == ["Hello"]


@pytest.mark.parametrize(
    ("kind", "env", "token"),
    [
        ("github", {"GH_TOKEN": "one\n", "GITHUB_TOKEN": "two"}, "one"),
        ("github", {"GH_TOKEN": "", "GITHUB_TOKEN": "two"}, "two"),
        ("github", {"GITEA_TOKEN": "three"}, "auth-token---hostname-127.0.0.1"),
        ("gitea", {"GH_TOKEN": "one", "GITEA_TOKEN": "three"}, "three"),
        ("gitea", {"GH_TOKEN": "one"}, ""),
    ],
)
def test_each_kind_takes_only_its_own_token(
    github, client, tmp_path, monkeypatch, kind, env, token
):
    write(tmp_path, {"gh": '#!/bin/sh\nIFS=-; echo "$*"\n'})
    for name, value in {"PATH": str(tmp_path), **env}.items():
        monkeypatch.setenv(name, value)
    assert FORGES[kind](read_address(github.address), print).token.value == token


def test_a_locked_issue_holds_up_no_other_and_a_quote_is_not_the_labs(github, client):
    issues = [read_address(f"{github.address}/issues/{github.issue(title)}") for title in "ab"]
    comments = [IssueComment(issue, ["<!-- mark -->"], "<!-- mark -->\n\nHi") for issue in issues]
    github.comment(2, "> <!-- mark -->\n\nMine")
    github.before(
        lambda r: (403, {}, {}) if (r.method, "/1/" in r.path) == ("POST", True) else None
    )
    [note] = put_comments(client(github), comments)
    assert "issues/1 took no comment" in note
    assert [each["body"].split()[-1] for each in github.comments(2)] == ["Mine", "Hi"]
    with pytest.raises(LabError, match="is refused"):
        put_comments(client(github), comments[:1])
