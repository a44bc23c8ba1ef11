"""An order that is only written in prose, as in "Depends on #352"."""

import re

_NUMBER = r"#(\d+)\b"
_DEPENDS = re.compile(
    rf"(?i)\b(?:depends on|blocked by)\b[\s:*_]*((?:{_NUMBER}[\s,&]*(?:and\s+)?)+)"
)


def mentioned_needs(text: str) -> list[str]:
    """The issues that `text` says come first: `12`, or `owner/name#12` in another repository."""
    found = (n for phrase in _DEPENDS.finditer(text) for n in re.findall(_NUMBER, phrase[1]))
    return list(dict.fromkeys(found))
