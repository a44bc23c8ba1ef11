"""Which numbers on a line of text are line numbers.

A number is one only after a cue, such as `:`, `L` or `line`, or in the list that follows such a
number. The list ends at the first number that counts something.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_DIGITS = r"[0-9]{1,9}(?![^\W_]|_+[^\W_]|\.\w|%)"
_DASH = r"(?:[-\u2010-\u2014\u2212]|\.\.\.?)"
_STYLE = r"[*`]{0,3}"
_WORD = r"(?i:lines?|line\(s\)|lns?|line[ _]?(?:nos?|numbers?|range))"
_AND = r"(?:,? (?:and|or|&|as well as)| \((?:and|also))(?: also| again)?(?: at)? "
# A remark on one line of a list. One with a number may cite something itself.
_NOTE = r" \([^()0-9]{1,80}\)"

_CUE = re.compile(
    rf"(?P<colon>[:\uff1a]{_STYLE}|#(?=L))(?=L?[0-9])"
    rf"|(?<![^\W_])(?<!\w[_-])(?P<word>{_WORD}\.?[*`\"]{{0,3}}(?P<key> ?:)?[ *`\"\[#~]{{0,6}})"
    r"(?=L?[0-9])"
    r"|(?<![\w./-])(?P<letter>)(?=L[0-9]+(?![0-9]|/[^\W\dL]))"
    # What is left of a number's meaning comes from a file just before it, or above it.
    rf"|(?P<gap>(?<=[\w`*])(?:{_STYLE} ?:[*` ~]{{1,6}}\[?|\"?: ?[\[{{]| [(\[]| {_DASH} | at )"
    rf"{_STYLE})(?=[0-9])"
    rf"|^(?P<start>\s*{_STYLE})(?=[0-9])"
)
_SPAN = re.compile(
    rf"L?(?P<first>{_DIGITS})(?P<column>:[0-9]{{1,4}}(?!\w))?"
    rf"(?:(?:{_STYLE}{_DASH}|(?P<apart>{_STYLE} (?:{_DASH}|to|through) ))"
    rf"{_STYLE}(?P<cue>[:L])?(?P<last>{_DIGITS})(?P<last_column>:[0-9]{{1,4}}(?!\w))?)?"
)
_JOINT = re.compile(
    rf"[*`\"]{{0,3}}(?:(?:{_NOTE})?(?P<apart>{_AND}|, | / )|[,/;\u3001])"
    r"[*`\"]{0,3}(?P<cue>:|(?=L))?"
)
_LISTED = re.compile(rf"{_STYLE}(?:\s*$|:(?![0-9])| {_DASH} (?![0-9])| \(|\t|  | \| )")
_NEXT_WORDS = re.compile(
    r"\+?(?: `[^`\s]+`)? ?\*{0,2}(?<=[ *])[a-z]+(?: [a-z]+){0,2}|[-+][a-z]+|\+ "
)
_QUANTITY = re.compile(
    r"(?:more|others?|total|in total|in all|out of|or so|percent|sec|min|[kmg]b|px"
    r"|of (?:the(?! same| file)|them|their|these|those|its|which))\b"
)
_PLURAL = re.compile(r".*[^s]s|children|people")
_NO_NOUN = re.compile(
    r"a|an|and|are|as|at|both|but|by|does|each|for|from|has|in|is|it|its|of|on|or|that|the|this"
    r"|to|via|was|when|where|which|with"
)
_NO_LINE_BEFORE = re.compile(
    r"(?i:\b(?:ports?|listen(?:s|ing)?(?: on| at)?|(?:serv|run|start|bind|bound)\w* (?:on|to)"
    r"|total|command|(?:number|count) of)[ `*(]*)$"
)
# A slice, a ratio, a key of JSON, an address in quotes, or a line that was cut in two.
_NO_COLON_BEFORE = re.compile(r"(?:^|[\w)\]\"':!?\u2026]|\.\.|[\w)\]]\[[^\]]*|`\[)$")
_ANOTHER_KIND = re.compile(
    r"""[0-9]{1,2}:[0-9]{2}\b         # a time
    | [0-9]{4}-[0-9]{2}-[0-9]         # a date
    | [0-9]{1,3},[0-9]{3}\ [a-z]      # thousands
    | [0-9]+\ (?:%|[KMG]i?B\b)        # a measure
    | [0-9]/[0-9]\ of\b               # a share
    | [0-9][.)]\ \S+\.[A-Za-z]        # the next item's number
    | [0-9]+/[^\W\dL]                 # the start of a path
    | [0-9]+":                        # a key of JSON
    """,
    re.VERBOSE,
)
_NEARBY = 40


class Mention(NamedTuple):
    """Line numbers, from the start of their cue to the end of their list.

    They count if they follow a file's name, and `alone` says whether they also count elsewhere.
    """

    cue: str
    start: int
    end: int
    spans: list[tuple[int, int]]
    alone: bool


def mentions_in(text: str, listing: bool = False) -> Iterator[Mention]:
    """In a `listing` of one file's lines, the text may start with a number that has no cue."""
    at = 0
    while cue := _CUE.search(text, at):
        kind = cue.lastgroup or ""
        spans, end = _list_at(text, cue.end(), kind == "word" and "s" in cue[0].lower())
        at = max(end, cue.start() + 1)
        if spans and _is_of_lines(cue, spans, end, listing):
            yield Mention(kind, cue.start(), end, spans, _stands_alone(cue, spans, end))


def _is_of_lines(cue: re.Match[str], spans: list[tuple[int, int]], end: int, listing: bool) -> bool:
    text = cue.string
    if cue.lastgroup == "start":
        return listing and bool(_LISTED.match(text, end))
    if cue["gap"] or cue["key"]:
        is_one_number = len(spans) == 1 and spans[0][0] == spans[0][1]
        # "a.py (12)" is as often a count as a line.
        if is_one_number and cue[0].startswith((" (", " [")):
            return False
        if cue["gap"] and _ANOTHER_KIND.match(text, cue.end()):
            return False
        return not _counts_something(text, end, spans[-1][1])
    return True


def _stands_alone(cue: re.Match[str], spans: list[tuple[int, int]], end: int) -> bool:
    before = cue.string[max(0, cue.start() - _NEARBY) : cue.start()]
    if cue["gap"] or _NO_LINE_BEFORE.search(before):
        return False
    if cue["colon"]:
        return not _NO_COLON_BEFORE.search(before)
    if cue.lastgroup == "letter":  # "an L2 cache"
        return spans[-1][1] > 9 or not before.strip("*` ") or not _NEXT_WORDS.match(cue.string, end)
    return True


def _list_at(text: str, at: int, plural: bool) -> tuple[list[tuple[int, int]], int]:
    """The first and last line of each item, and where the list ends."""
    spans: list[tuple[int, int]] = []
    end, joint = at, None
    while span := _SPAN.match(text, at):
        first, last, span_end = int(span["first"]), int(span["last"] or span["first"]), span.end()
        if span["apart"] and not span["cue"] and not plural and _NEXT_WORDS.match(text, span_end):
            last, span_end = first, span.end("first")  # "a.py:12 - 3 calls"
        if span["column"] and not (span["last_column"] or span["cue"]):
            last = first  # "a.py:12:5-31" is a range of columns
        owed = plural and len(spans) < 2
        if joint and not joint["cue"] and _is_something_else(span, joint, last, owed):
            break
        spans.append((first, last))
        end = span_end
        if not (joint := _JOINT.match(text, end)):
            break
        at = joint.end()
    return spans, end


def _is_something_else(span: re.Match[str], joint: re.Match[str], last: int, owed: bool) -> bool:
    """Whether a number after a line's is a count, a date or the like. "lines" owes a second."""
    text = span.string
    if span["first"].startswith("0") or int(span["first"]) > last:
        return True
    if not joint["apart"] or span[0].startswith("L"):
        return False
    if _ANOTHER_KIND.match(text, span.start()):
        return True
    return not owed and _counts_something(text, span.end(), last)


def _counts_something(text: str, end: int, number: int) -> bool:
    """Whether the words after a number are what it counts: "callers", "more", "call sites"."""
    if not (found := _NEXT_WORDS.match(text, end)):
        return False
    phrase = found[0].strip(" *")
    if phrase[0] in "-+" or _QUANTITY.match(phrase):
        return True
    nouns = list(takewhile(lambda word: not _NO_NOUN.fullmatch(word), phrase.split()))
    return any(number == 1 or _PLURAL.fullmatch(word) for word in nouns)
