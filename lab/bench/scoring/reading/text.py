"""An answer without its escapes, and with its absolute paths made relative."""

import json
import re
from collections.abc import Iterable

from lab.formats import plain

# Where an arm worked. Its stored answer must score the same once that folder has gone.
_ARM_CHECKOUT = re.compile(r"(?<![\w./-])(?:/[^\s/]+){0,40}?/sense-lab-[0-9a-f]{16}/checkout/")
# An agent that prints its answer inside JSON has its line ends escaped.
_JSON_LINE = re.compile(r'^[\t\[{ ]*".*', re.MULTILINE)
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])')
_SPACE = re.compile("[\u00a0\u2009\u202f]")


def cleaned(answer: str, roots: Iterable[str]) -> str:
    text = _JSON_LINE.sub(lambda line: _JSON_ESCAPE.sub(_unescaped, line[0]), plain(answer))
    text = text.replace("\\_", "_").replace("\\|", "\u00a6").replace("\\", "/")
    text = _SPACE.sub(" ", text).replace("file://", "")
    for root in sorted(filter(None, roots), key=len, reverse=True):
        text = re.sub(rf"(?<![\w./-]){re.escape(root.rstrip('/'))}/", "./", text)
    if "/checkout/" in text:
        text = _ARM_CHECKOUT.sub("./", text)
    return text


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))
