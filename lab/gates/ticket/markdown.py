"""What Markdown makes of a ticket's lines: comments, fences, code spans and table rows."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

CODE = re.compile(r"(?<!`)(`++)((?:[^`\n]++|`++)+?)\1(?!`)")

# With no indented code and no HTML blocks, neither can hide a gate or an oath.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["code", "inline"])
_WITH_HTML = MarkdownIt("commonmark").disable(["code", "inline"])
_WITH_TABLES = MarkdownIt("commonmark", {"html": False}).disable(["code", "inline"]).enable("table")


class Page:
    """A text's `lines` without comments, its `prose` without fences too. Both keep every place."""

    def __init__(self, text: str) -> None:
        self.lines = _uncommented(text)
        self.tokens = _MARKDOWN.parse("\n".join(self.lines))
        self.fences = [token for token in self.tokens if token.type == "fence"]
        fenced = {n for token in self.fences for n in range(*span(token))}
        self.prose = ["" if n in fenced else line for n, line in enumerate(self.lines)]

    def table_rows(self) -> set[int]:
        """A line that starts with a pipe is meant as a row, even if its table lacks the rule.

        One with no pipe between cells is not, even if no blank line parts it from a table.
        """
        tokens = _WITH_TABLES.parse("\n".join(self.lines))
        rows = (span(token)[0] for token in tokens if token.type == "tr_open")
        fenced_in = {n for n, line in enumerate(self.prose) if line.lstrip("> \t").startswith("|")}
        return fenced_in | {n for n in rows if "|" in without_code(self.prose[n])}


def span(token: Token) -> tuple[int, int]:
    assert token.map
    return token.map[0], token.map[1]


def without_code(text: str) -> str:
    return CODE.sub(lambda found: " " * len(found[0]), text)


def _uncommented(text: str) -> list[str]:
    """The lines of `text`, with spaces for the comments that start a line."""
    lines = text.split("\n")
    for token in _WITH_HTML.parse(text):
        if token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            start, end = span(token)
            block = "\n".join(lines[start:end])
            block = re.sub(r"(?s)<!--.*?-->", lambda m: re.sub(r".", " ", m[0]), block, count=1)
            lines[start:end] = block.split("\n")
    return lines
