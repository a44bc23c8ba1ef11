"""An order that is only written in prose, as in "Depends on #352"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lab.gates.ticket.markdown import Page, without_code

# "> - [x] ", or nothing
_MARGIN = re.compile(r"([\s>]*+)((?:[-*+\u2022]|\d+[.)])\s++(?:\[[ xX]\]\s++)?)?")
# ~~struck out~~, <!-- a comment -->, and the marks of emphasis and escapes
_UNREAD = re.compile(r"~~[^~]*~~|<!--[^>]*-->|[*\\]|\b_{1,3}|_{1,3}\b")
_REPOSITORY = r"(?P<repository>[\w.-]++/[\w.-]++)"
# https://host/pat/kv/issues/12, also as <address> or [words](address)
_LINK = re.compile(
    rf"(?P<words>\[[^][]*\]\()?<?https?://(?:[^\s/]++/)+?{_REPOSITORY}/(?:issues|pulls?)/"
    r"(?P<number>\d+)\b[^\s)>,;]*>?(?(words)\))"
)

_VERB = r"depend(?:s|ing|ent)?[ _-]?(?:up)?on|blocked[ _-]?(?:by|on)|wait(?:s|ing) (?:on|for)"
_NOUN = r"dependenc(?:y|ies)|prerequisites?|blockers?"
# A noun must start its line or end in a colon, unlike that in "Update dependencies #12".
_PHRASE = re.compile(
    rf"(?i)(?:\b(?:(?P<verb>{_VERB})|depends|requires|needs|(?:{_NOUN})(?=:))"
    rf"|^[\W\d]*+(?:{_NOUN}|after(?=:)))\b[\s:|=\u2013\u2014-]*+"
)
# Before a phrase: "is not ", "doesn't really ", "no longer "
_DENIAL = re.compile(
    r"(?i)(?:\b(?:not|no|no longer|never|was|previously)|n['\u2019]t)(?: be| \w+ly)? $"
)
# Before a phrase: "#13 ", "#13 (the server) is "
_OTHER_SUBJECT = re.compile(r"#\d+(?: \([^()]*\))? (?:(?:is|are|which|also|still) )*$")
# After a phrase whose issues are listed below it: "the following issues:", "(in order)", or nothing
_LEAD_IN = re.compile(r"(?i)((the following|these)( \w+)?|\([^()]*\))?[^\w.]*")
# Before an issue: "the parser in ", "the parser ("
_DESCRIPTION = re.compile(r"(?i)(?:[\w'-]++ ++){1,6}?(?:in |from |\()")
# "#12", "PR #12", "pat/kv#12", "GH-12", "#12-#14"
_ISSUES = re.compile(
    r"(?i)(?:(?:the|both|on|issues?|tickets?|tasks?|PRs?|pull requests?) )*+\[?"
    rf"(?:{_REPOSITORY}?#|GH-)(?P<first>\d{{1,9}})\b"
    r"(?: ?(?:[-\u2013]|\.\.|to|through) ?#(?P<last>\d{1,9})\b)?"
    r"(?:[\s,;&+/\]\u00b7]|\band\b|\([^()]*\))*+"  # up to the next, as in " (the store), and "
)
_THE_REVERSE = re.compile(rf"(?i)(?:is )?(?:{_VERB}) this\b")
_MOST_IN_A_RANGE, _LONGEST_LIST, _REACH = 50, 100, 2000


class ProseLine(NamedTuple):
    """`words` are what a reader sees after the bullet, with a link to an issue as its name."""

    indent: int
    is_item: bool
    words: str


def mentioned_needs(text: str) -> list[str]:
    """The issues that `text` says come first: `12`, or `owner/name#12` in another repository."""
    page = Page(text.replace("\r\n", "\n"))
    return list(dict.fromkeys(need for _, need in mentions(page)))


def mentions(page: Page) -> Iterator[tuple[int, str]]:
    """Each such issue, after the number of its line."""
    lines = [_read(line) for line in page.prose]
    for n, (_, is_item, words) in enumerate(lines):
        if (is_item or words.startswith("|")) and _ISSUES.match(words.lstrip("| ")):
            continue  # an overview orders other issues: "- #13 Serve it (needs #12)"
        wrapped = lines[n - 1].words[-30:] if n and not is_item and words[:1].islower() else ""
        for phrase in _PHRASE.finditer(words):
            start, end = phrase.span()
            before = f"{wrapped} {words[max(0, start - 200) : start]}"
            if _DENIAL.search(before) or (phrase[0].islower() and _OTHER_SUBJECT.search(before)):
                continue
            rest = words[end : end + _REACH]
            yield from ((n + 1, need) for need in _listed(rest, bool(phrase["verb"])))
            if _LEAD_IN.fullmatch(rest):
                yield from _below(lines, n)


def _read(line: str) -> ProseLine:
    margin = _MARGIN.match(line)
    assert margin
    words = _UNREAD.sub("", without_code(line[margin.end() :]))
    words = _LINK.sub(r"\g<repository>#\g<number>", words)
    return ProseLine(len(margin[1]), bool(margin[2]), " ".join(words.split()))


def _listed(text: str, may_describe: bool) -> list[str]:
    """The issues that `text` starts with."""
    needs, at = list[str](), 0
    if may_describe and not _ISSUES.match(text) and (description := _DESCRIPTION.match(text)):
        at = description.end()
    while (issues := _ISSUES.match(text, at)) and not _THE_REVERSE.match(text, issues.end()):
        first, last = int(issues["first"]), int(issues["last"] or issues["first"])
        numbers = range(first, last + 1) if 0 <= last - first < _MOST_IN_A_RANGE else (first, last)
        where = f"{issues['repository']}#" if issues["repository"] else ""
        needs += [f"{where}{number}" for number in numbers]
        at = issues.end()
    return needs


def _below(lines: list[ProseLine], label: int) -> Iterator[tuple[int, str]]:
    """Those of the list under a heading or a colon. If that is an item, its list is further in."""
    top, item = lines[label], None
    for n, line in enumerate(lines[label + 1 : label + _LONGEST_LIST], label + 2):
        if not line.words.strip("-= ") or (item and line.indent > item.indent):
            continue
        needs = _listed(line.words[:_REACH], line.is_item)
        if not (needs or line.is_item) or (top.is_item and line.indent <= top.indent):
            return
        item = line if line.is_item else None
        yield from ((n, need) for need in needs)
