"""What is sent cannot act on the forge, and CI's results come to one word."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lab.forge.api import CiResult
from lab.forge.publishing import ci
from lab.forge.publishing.markdown import bare, code, inert, within_limit

PIECES = [
    *(
        "@",
        "reviewer",
        "#",
        "!",
        "1",
        "Fixes ",
        "GH-",
        "owner/demo",
        "&#64;",
        "&num;",
        "\\",
        "`",
        "``",
    ),
    *(
        "<!--",
        "-->",
        "<b>",
        "[",
        "](x)",
        "*",
        "_",
        "|",
        "~~",
        "\n",
        "\n\n# ",
        " ",
        "\x1b[0m",
        "\u200b",
    ),
    *("https://git.example/owner/demo/issues/", "-", "."),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
ACTIVE = r"[#!]\d|GH-\d|/issues/\d|(?<![A-Za-z0-9])@\w"
CLOSING = r"[#!]\d|\s(GH-\d|\S*/issues/\d)"


@given(texts)
def test_words_render_as_text_and_code_that_refer_to_nothing(text):
    for written in (inert(text), code(text)):
        [_, inline, _] = MarkdownIt("commonmark").enable("strikethrough").parse(f"Said: {written}")
        assert {token.type for token in inline.children} <= {"text", "code_inline"}
        for token in inline.children:
            assert not re.search(ACTIVE if token.type == "text" else CLOSING, token.content)
    assert not re.search(ACTIVE, bare(text))


def test_plain_words_and_code_spans_are_kept():
    words = "Adds `kv_list(a, *b)` to kv_store.py, for me@example.com."
    assert inert(words) == words
    assert code("pk/@scope/[no-cache].ts") == "`pk/@scope/[no-cache].ts`"


@pytest.mark.forge
def test_gitea_finds_no_mention_and_closes_nothing(world, gitea):
    gitea.seed(world, source := world.repository())
    world.commit(source, {"b.txt": "two\n"})
    gitea.push(world, source, "main:change")
    kept, fixed = gitea.issue("Kept"), gitea.issue("Fixed")
    loud = [
        f"Fixes {each}"
        for each in ("#1", "!1", f"owner/{gitea.name}#1", f"{gitea.address}/issues/1")
    ]
    loud += [
        "@reviewer",
        "(@reviewer)",
        "a`x`@reviewer",
        "`a | @reviewer`",
        "<code>@reviewer</code>",
    ]
    body = "\n".join(["Fixes #2 for @stranger", *(f"- Said: {inert(text)}" for text in loud)])
    gitea.merge(gitea.open_pull("change", bare(" ".join(loud)), body))
    assert (gitea.is_closed(kept), gitea.is_closed(fixed)) == (False, True)
    found = (
        gitea.call("GET", f"/issues?state=all&mentioned_by={who}")
        for who in ("reviewer", "stranger")
    )
    assert list(map(len, found)) == [0, 1]


def test_a_long_text_is_cut_at_a_line_and_says_so():
    text = within_limit(["Fixes #1", *["- `a file`" * 9] * 2000])
    *kept, last = text.split("\n\n")
    assert len(text) < 65_536 and set(kept) == {"Fixes #1", "- `a file`" * 9} and "too long" in last


@pytest.mark.parametrize(
    ("looks", "state", "exit", "least", "most"),
    [
        ([""], "none", 3, 30, 40),
        (["", "p", "g"], "green", 3, 0, 10),
        (["g", "gp", "gr"], "red", 12, 0, 10),
        (["pr"], "red", 12, 0, 0),
        (["p"], "pending", 11, 7200, 7230),
    ],
)
def test_waiting_for_ci(monkeypatch, looks, state, exit, least, most):
    states, pauses = {"g": "green", "p": "pending", "r": "red"}, []

    class Scripted:
        def ci_results(self, _commit):
            look = looks[min(len(pauses), len(looks) - 1)]
            return [CiResult(f"job {n}", states[letter], "", "") for n, letter in enumerate(look)]

    monkeypatch.setattr(ci, "time", type("Clock", (), {"sleep": pauses.append}))
    verdict = ci.await_ci(Scripted(), "abc", print)
    assert (verdict.state, verdict.exit) == (state, exit)
    assert least <= sum(pauses) <= most
    assert ("There is no CI" in verdict.told) == (state == "none")
