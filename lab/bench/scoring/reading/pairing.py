"""Which file each line number on one line of text belongs to."""

import re
from collections.abc import Callable, Iterator

from lab.bench.scoring.reading.names import Named, Names
from lab.bench.scoring.reading.numbers import Mention, mentions_in

Part = Named | Mention

_JOINS_BACK = re.compile(r"(?![`*]*\),)[\s`*_\"')\](,;:@\u2013\u2014-]*(?:(?:at|on) [`*]*)?")
_JOINS_ON = re.compile(r"[`*)]*(?: (?:of|in|from) (?:the )?(?:file )?|\]\()[`*_\"'\[]*")
_BRACKETS = re.compile(r"[`*]* \([`*]*[^\s():]+\)")
_AND = re.compile(r"[`*]*(?:,|,? and|,? or)(?: (?:at|on))? [`*]*")
_OF_ANOTHER_THING = re.compile(
    r"[`*]* (?:of (?!`|it\b|the same|(?:this|that|the) (?:file|module))"
    r"|in (?:the|your|my) (?:\w+ )?(?:log|output|trace|traceback|diff|prompt)\b)"
)


def parts_of(text: str, names: Names, listing: bool) -> Iterator[Part]:
    """The files and line numbers of a line, in order. A number joined to a name is not `alone`."""
    start = scanned = 0
    for mention in mentions_in(names.masked(text), listing):
        before = list(names.within(text, scanned, mention.start))
        if joined := _joined_name(text, start, mention, names):
            before = [*(named for named in before if named.end <= joined.start), joined]
        yield from before
        scanned = mention.end
        if joined or (before and _JOINS_BACK.fullmatch(text, before[-1].end, mention.start)):
            yield mention._replace(alone=False)
        elif mention.alone:
            yield mention
        else:  # no line number, so it may be part of a path
            continue
        # A slash joins two places, but after a port it starts the rest of an address.
        if text.startswith("/", scanned):
            if joined and not joined.is_file:
                continue
            scanned += 1
        start = scanned
    yield from names.within(text, scanned, len(text))


def _joined_name(text: str, start: int, mention: Mention, names: Names) -> Named | None:
    """A colon or "(line" shows that a name is a file's, however little it looks like one."""
    if mention.cue == "colon":
        return names.ending_at(text, start, mention.start)
    before = text[start : mention.start].rstrip("`*")
    if mention.cue == "word" and before.endswith("("):
        named = names.ending_at(text, start, start + len(before[:-1].rstrip()))
        if named and named.files:
            return named
    return None


def paired(
    text: str, parts: list[Part], above: Callable[[str], Named | None]
) -> Iterator[tuple[Named, Mention]]:
    """Each mention that has a file. `above` gives the one that the line is under."""
    following = _files_that_follow(text, parts)
    # A file that is named in brackets gives way, when they close, to the one outside them.
    latest = outside = None
    depth = read = 0
    for at, part in enumerate(parts):
        depth = max(
            0, depth + text.count("(", read, part.start) - text.count(")", read, part.start)
        )
        read = part.start
        if not depth:
            latest = outside or latest
        if isinstance(part, Named):
            if part.is_file:
                latest = part
                outside = outside if depth else part
        elif not part.alone and isinstance(joined := parts[at - 1], Named):
            yield joined, part
        elif at in following:
            yield following[at], part
        elif not _OF_ANOTHER_THING.match(text, part.end):
            if not at:
                latest = outside = above(text[: part.start])
            if latest:
                yield latest, part


def _files_that_follow(text: str, parts: list[Part]) -> dict[int, Named]:
    """The file of each mention in "line 12 and line 31 of a.py", by its place among `parts`."""
    files: dict[int, Named] = {}
    for at in reversed(range(len(parts) - 1)):
        part, after = parts[at : at + 2]
        if isinstance(part, Named) or not part.alone:
            continue
        if isinstance(after, Named):
            brackets = _BRACKETS.match(text, part.end, after.end + 3)
            if brackets or _JOINS_ON.fullmatch(text, part.end, after.start):
                files[at] = after
        elif at + 1 in files and _AND.fullmatch(text, part.end, after.start):
            files[at] = files[at + 1]
    return files
