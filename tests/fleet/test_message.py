import re
from pathlib import Path

import pytest

from lab.fleet.message import commit_message, unplaced
from lab.gates.ticket.reader import read_ticket
from tests.world import write


def body(account):
    return commit_message("Title", "", [account], "f.a").removeprefix("Title\n\n").split("\n\nT")[0]


@pytest.mark.parametrize(
    ("account", "written"),
    [
        ("Fixes #12, closes pat/kv#3.", "Fixes # 12, closes pat/kv# 3."),
        ("Fixes ENG-12 in UTF-8", "Fixes ENG 12 in UTF-8"),
        ("Ask @pat, at x@x.invalid, of `@cache`", "Ask @ pat, at x@x.invalid, of `@cache`"),
        ("feat(api)!: drop it", "feat(api)!, drop it"),
        ("Resolves: GH-7 and issue #8", "Resolves, GH 7 and issue # 8"),
        ("closes https://forge.invalid/a/b/issues/9", "closes issue 9"),
        ("Done.\n\nCo-authored-by: X <x@x.invalid>", "Done.\n\nCo-authored-by, X <x@x.invalid>"),
        ("a\nSigned-off-by:Y\nTicket: f.b", "a Signed-off-by,Y Ticket: f.b"),
        ("Ticket: f.b", "Ticket, f.b"),
        ("\x1b[31mred\x1b[0m \x1b]0;title\x07\x00\u202ehere", "red here"),
        ("[skip ci] [CI skip] but [a, b]", "(skip ci) (CI skip) but [a, b]"),
        ("--- a/x\n\n# note", " --- a/x\n\n # note"),
        ("Use `a != 1` in C#: see https://x.invalid", "Use `a != 1` in C#: see https://x.invalid"),
    ],
)
def test_an_agents_words_act_on_neither_git_nor_a_forge(account, written):
    assert body(account) == written


def test_no_wrapped_line_becomes_a_trailer_and_a_long_account_is_cut():
    for length in range(60, 75):
        assert not re.search(r"(?m)^\w+:", body("x" * length + " Fixes: it"))
    assert len(body("word " * 100_000)) < 2000


def test_a_persons_ticket_is_quoted_as_it_is_and_a_reviewers_follow_up_is_not():
    ticket = "Fix #1", "Fixes: #2", [""], "f.a"
    assert commit_message(*ticket) == "Fix #1\n\nFixes: #2\n\nTicket: f.a"
    assert commit_message(*ticket, is_foreign=True) == "Fix # 1\n\nFixes, # 2\n\nTicket: f.a"


def test_a_tickets_purpose_is_its_first_paragraph_of_prose(tmp_path):
    text = "# T\n\nG1 [T2:run] `true`\n\n- x\n\nWhy,\nin full.\nG2 looks\n\nMore."
    write(tmp_path, {"a.md": text})
    assert read_ticket(tmp_path / "a.md").purpose == "Why, in full."


def test_an_agents_words_lose_this_machines_paths(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    words = "/home/me/kv/a.py, /home/me/kv, /home/me/kv2/b, /tmp/sense-lab-0f/tmp/c, /x/home/me/d"
    expected = "a.py, ., ~/kv2/b, tmp/c, /x/home/me/d"
    assert unplaced(words, [Path("/home/me/kv")]) == expected
