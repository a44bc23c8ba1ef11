"""Which file a line of an answer is about, by the headings and bullets that it is under."""

import re
from dataclasses import dataclass

from lab.bench.scoring.reading.names import Named

# A Markdown heading has the depth of its level. An item is deeper by its indentation.
_TITLE, _PARAGRAPH, _ITEM = 7, 8, 9

_MARKER = re.compile(
    r"[\s>]*(?:(?P<heading>#{1,6}) +|(?P<bullet>[-*+\u2022\u25e6] +|[0-9]{1,4}[.)] +|\| ?))?"
)
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})(\w*)\s*$")
_RULE = re.compile(r"[-*_]{3,}\s*$")
_BOLD = re.compile(r"\*\*[^*]+\*\*:?\s*$")
_LABEL = re.compile(r"(?i)[\W_]*(?:(?:[0-9]+[.)]|in|file|path)[\W_]+)?")
_NO_WORDS = re.compile(r"[\W_]*")
_SYMBOL = re.compile(r"`\w|\w_\w|[a-z][A-Z]|\w(?:::|#)\w|^\W*\w\w+\.\w\w")
_ENDS_IN_A_NUMBER = re.compile(r"[0-9][`*)]*\s*$")
_ANNOUNCES_LINES = re.compile(r"(?i)(?<!total )\b(?:lines|line numbers)[*:]+\s*$")


@dataclass
class _Block:
    """`file` is for what is under the block, and `passed` for the next line beside it.

    It `leads` if it starts with that file, and `lists` if it cites none of the file's lines itself.
    It `is_whole` if it ends with a line number, so that the next line is no rest of its sentence.
    """

    depth: int
    file: Named | None = None
    passed: Named | None = None
    leads: bool = False
    lists: bool = False
    is_whole: bool = False


class Layout:
    """Give each line to `open`, and then what was found in it to `close`."""

    def __init__(self) -> None:
        self._blocks = [_Block(0)]
        self._previous = _Block(0)
        self._in_code = self._after_gap = self._runs_on = False

    def open(self, line: str) -> str:
        """The line with spaces for its bullet, or nothing if it only shapes the page."""
        if fence := _FENCE.match(line):
            self._in_code = not self._in_code and fence[1] not in ("md", "markdown")
        is_underline = _RULE.match(line) and self._blocks[-1].lists and not self._after_gap
        if fence or is_underline or not line.strip():
            self._after_gap = True
            return ""
        marker = _MARKER.match(line)
        assert marker
        depth = self._depth(line, marker)
        self._runs_on = not (marker["bullet"] or self._after_gap) and depth >= _PARAGRAPH
        self._previous = _Block(0)
        while self._blocks[-1].depth >= depth:
            closed = self._blocks.pop()
            if closed.depth == depth and (depth >= _ITEM or self._runs_on):
                self._previous = closed
        above = self._blocks[-1]
        if above.lists:  # its lines are under it, so not beside it too
            above.passed = None
        self._blocks.append(_Block(depth, above.file))
        self._after_gap = False
        if marker[0].lstrip()[:1].isdigit():  # "1. notes.md" may be a file's name
            return line
        return " " * marker.end() + line[marker.end() :]

    @property
    def is_listing(self) -> bool:
        return self._blocks[-2].lists

    def file(self, before: str) -> Named | None:
        """The file of a line number that the text `before`, which names none, precedes."""
        above, previous = self._blocks[-1].file, self._previous
        # A bullet about another symbol is no sequel to the bullet before it.
        is_sequel = (self._runs_on and not previous.is_whole) or not _SYMBOL.search(before)
        if previous.passed and is_sequel and (previous.leads or not above):
            return previous.passed
        return above

    def close(self, text: str, named: list[Named], cited: Named | None) -> None:
        """`cited` is the file of the line's last line number."""
        block, previous = self._blocks[-1], self._previous
        if named:
            self._name(block, text, named)
            block.lists = not cited and (block.leads or block.depth <= _TITLE)
        elif cited:
            block.file = block.passed = cited
            block.leads = previous.leads and previous.passed == cited
        elif self._runs_on and previous.passed:
            block.file, block.passed, block.leads = previous.file, previous.passed, previous.leads
        block.is_whole = bool(cited and _ENDS_IN_A_NUMBER.search(text))
        # A sentence may stand between a file and its lines, unless it announces another list.
        is_aside = block.depth == _PARAGRAPH and not named and text.rstrip().endswith(".")
        if _ANNOUNCES_LINES.search(text) or (is_aside and self.is_listing):
            block.lists = True

    def _name(self, block: _Block, text: str, named: list[Named]) -> None:
        first = named[0]
        block.leads = bool(_LABEL.fullmatch(text, 0, first.start))
        is_sole = len({each.files or each.written for each in named}) == 1
        block.file = block.passed = first if is_sole or block.leads else None
        if block.depth != _PARAGRAPH:
            return
        if block.leads and _NO_WORDS.fullmatch(text, first.end):  # a name alone is a title
            block.depth = _TITLE
            if self._blocks[-2].depth == _TITLE:
                del self._blocks[-2]
        elif not block.leads:
            block.passed = named[-1]

    def _depth(self, line: str, marker: re.Match[str]) -> int:
        indent = len(line) - len(line.lstrip())
        if marker["heading"] and not self._in_code:
            return len(marker["heading"])
        if marker["bullet"] or indent or self._in_code:
            # What follows a bullet is under a plain line that is indented as far.
            return _ITEM + 2 * indent + bool(marker["bullet"])
        return _TITLE if _RULE.match(line) or _BOLD.match(line) else _PARAGRAPH
