"""An order that is only written in prose, as in "Depends on #352"."""

import re
from collections.abc import Iterator

from lab.gates.ticket.markdown import Page, without_code

_REPOSITORY = r"[\w.-]++/[\w.-]++"
_URL = rf"https?://[^\s/]++/(?:[\w.-]++/)*?({_REPOSITORY})/(?:issues|pulls?)/(\d+)\b[^\s)>,;]*"
_LINK = re.compile(rf"<?{_URL}>?")
_NAMED_LINK = re.compile(rf"\[[^][\n]*\]\({_URL}\)")
_ISSUE = rf"(?<![\w.-])(?:(?P<repository>{_REPOSITORY})?#|GH-)(?P<number>\d{{1,9}})\b"
_NOUN = r"(?:(?:the|both|on|issues?|tickets?|tasks?|PRs?|pull requests?)\s+)*+"
_NEXT = re.compile(
    rf"(?i){_NOUN}{_ISSUE}(?:\s?(?:[-\u2013]|\.\.|to|through)\s?#(?P<last>\d{{1,9}})\b)?"
)
_BETWEEN = re.compile(r"(?i)(?:[\s,;&+/\u00b7]|\band\b|\([^()]*\))*+")
_VERB = r"depend(?:s|ing|ent|ant)?[ _-]?(?:up)?on|blocked[ _-]?(?:by|on)|wait(?:s|ing) (?:on|for)"
_LABEL = r"dependenc(?:y|ies)|prerequisites?|blockers?"
# A noun must start its line or end in a colon, unlike that in "Update dependencies #12".
_PHRASE = re.compile(
    rf"(?i)(?:\b(?:(?P<verb>{_VERB})|depends|requires|needs|(?:{_LABEL})(?=:))"
    rf"|^[\W\d]*+(?:{_LABEL}|after(?=:)))\b[\s:|=\[\u2013\u2014-]*+"
)
_LEADS_ON = re.compile(r"(?i)((the following|these)( \w+)?|\([^()]*\))?[^\w.]*")
# "the parser in #12", "the parser (#12)"
_THING = re.compile(r"(?i)(?:[\w'-]++ ++){1,6}?(?:in |from |\()")
_DENIED = re.compile(
    r"(?i)(?:\b(?:not|no|never|nor|nothing|was|were|previously|formerly|used to)|n['\u2019]t)"
    r"(?: (?:longer|more|be|being|really|actually|currently|\w+ly))* $"
)
_ANOTHERS = re.compile(rf"(?i){_ISSUE}(?: \([^()]*\))? (?:(?:is|are|which|also|still) )*$")
_ITEM = re.compile(r"(?P<margin>[\s>]*+)(?P<bullet>(?:[-*+\u2022]|\d+[.)])\s++(?:\[[ xX]\]\s++)?)?")
_NO_NEED = re.compile(r"(?i)none\b|no\b|n/a|block(s|ing)\b|related|see\b|part of|parent|unblocks")
_MOST_IN_A_RANGE, _LONGEST_LIST, _REACH = 50, 100, 2000


def mentioned_needs(text: str) -> list[str]:
    """The issues that `text` says come first: `12`, or `owner/name#12` in another repository."""
    page = Page(text.replace("\r\n", "\n"))
    return list(dict.fromkeys(need for _, need in mentions(page)))


def mentions(page: Page) -> Iterator[tuple[int, str]]:
    """Each such issue, after the number of its line."""
    lines = [_plain(line) for line in page.prose]
    for n, line in enumerate(lines):
        above = lines[n - 1][-30:] if n and line[:1].islower() else ""  # of a wrapped sentence
        for phrase in _PHRASE.finditer(line):
            start, end = phrase.span()
            before, rest = line[max(0, start - 200) : start], line[end : end + _REACH]
            if _DENIED.search(f"{above} {before}") or _is_anothers(line, before, phrase[0]):
                continue
            if needs := _listed(rest):
                yield from ((n + 1, need) for need in needs)
            elif phrase["verb"] and (thing := _THING.match(rest)):
                yield from ((n + 1, need) for need in _listed(rest[thing.end() :]))
            if _LEADS_ON.fullmatch(rest):
                yield from _below(lines, n)


def _plain(line: str) -> str:
    """Without code, comments, what is struck out and emphasis. A link to an issue is its name."""
    line = re.sub(r"~~[^~]*~~|<!--[^>]*-->", "", without_code(line))
    line = _LINK.sub(r"\1#\2", _NAMED_LINK.sub(r"\1#\2", line))
    line = re.sub(r"\[(#\d+)[^][#]*\](\([^()]*\))?", r"\1", line.replace("\\#", "#"))
    line = re.sub(r"(?<=\S)\*+|\*+(?=[^\s*])|\b_+|(?<!_)_++\b|</?(b|strong)>", "", line)
    return re.sub(r"(?<=\S)\s+", " ", line)


def _is_anothers(line: str, before: str, phrase: str) -> bool:
    """An overview orders other issues: "#13 depends on #12", "- #13 Serve it (needs #12)"."""
    _, has_bullet, text = _entry(line)
    is_entry = (has_bullet or text.startswith("|")) and _NEXT.match(text.lstrip("| "))
    return bool(is_entry or (phrase.islower() and _ANOTHERS.search(before)))


def _listed(text: str) -> list[str]:
    """The issues that `text` starts with."""
    needs, at = [], 0
    while issue := _NEXT.match(text, at):
        first = int(issue["number"])
        last = int(issue["last"] or first)
        numbers = range(first, last + 1) if 0 <= last - first < _MOST_IN_A_RANGE else (first, last)
        where = f"{issue['repository']}#" if issue["repository"] else ""
        between = _BETWEEN.match(text, issue.end())
        assert between
        at = between.end()
        if re.match(r"(?i)(is )?(blocked by|depends on) this\b", text[at:]):
            break
        needs += [f"{where}{number}" for number in numbers]
    return needs


def _below(lines: list[str], label: int) -> Iterator[tuple[int, str]]:
    """Those of the list under a heading or a colon. If that is an item, its list is further in."""
    top, is_item, _ = _entry(lines[label])
    listed_at = None
    for n in range(label + 1, min(len(lines), label + _LONGEST_LIST)):
        margin, has_bullet, text = _entry(lines[n])
        if not text.strip("-= "):
            continue
        if listed_at is not None and margin > listed_at:
            continue  # more about the item above
        needs = _listed(text)
        if not (needs or has_bullet) or (is_item and margin <= top):
            return
        listed_at = margin if has_bullet else None
        if not (needs or _NO_NEED.match(text)) and (thing := _THING.match(text)):
            needs = _listed(text[thing.end() :])
        yield from ((n + 1, need) for need in needs)


def _entry(line: str) -> tuple[int, bool, str]:
    """How far in it starts, whether with a bullet, and its words."""
    item = _ITEM.match(line)
    assert item
    return len(item["margin"]), bool(item["bullet"]), line[item.end() : item.end() + _REACH]
