"""A stranger's text, less what a reader of its web page would not see."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

from lab.formats import plain

_MARKDOWN = MarkdownIt("commonmark")
_BLOCKS = MarkdownIt("commonmark").disable("inline")
# Characters with no width, among them the tags that can spell a whole sentence. Joiners stay,
# since some scripts and emoji need them.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u2060-\u2064\ufeff\ufffe\uffff\U000e0000-\U000e0fff]"
)
_COMMENT = re.compile(
    r"(?P<code>(?<![`\\])(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`))"
    r"|^ {0,3}<!(?=--).*?(?:-->|\Z)"  # at the start of a line, it need not close
    r"|<!(?=--)(?:(?!<!--).)*?-->"
    r"|^\[[^\]\n]*\]: *(?:#|<>)(?: [^\n]*)?$",  # a link's definition, used as a comment
    re.DOTALL | re.MULTILINE,
)


def printable(text: str) -> str:
    return _INVISIBLE.sub("", plain(re.sub("\r\n?|[\u2028\u2029]", "\n", text)))


def visible(text: str) -> str:
    """Without comments. In code they show, and so they stay."""
    text = printable(text)
    blocks = (t.map for t in _BLOCKS.parse(text) if t.type in ("fence", "code_block") and t.map)
    code = {n for start, end in blocks for n in range(start, end)}
    parts = []
    for is_code, rows in groupby(enumerate(text.split("\n")), lambda row: row[0] in code):
        part = "\n".join(line for _, line in rows)
        parts.append(part if is_code else _COMMENT.sub(lambda found: found["code"] or "", part))
    return "\n".join(parts)


def hides_text(text: str) -> bool:
    """Whether a comment is left in it, as when taking out one has formed another."""
    if "<!--" not in text:
        return False
    tokens = (each for token in _MARKDOWN.parse(text) for each in (token, *(token.children or ())))
    return any(token.type.startswith("html") and "<!--" in token.content for token in tokens)
