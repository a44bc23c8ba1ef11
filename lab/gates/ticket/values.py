"""The values of a ticket's header as people type them: ids, patterns and an address.

YAML reads `#12` as a comment, `*.py` as an alias, `!a.py` as a tag, and cuts `[*.{py,pyi}]` at
the comma. So such characters are *shielded*: moved to a private plane of Unicode while it reads.
"""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from pathspec import GitIgnoreSpec

from lab.formats import brief
from lab.formats.document import Node
from lab.formats.yaml import read_yaml
from lab.gates.ticket.keys import KEYS, sets_an_order

_SHIELD = {ord(char): 0xF0000 + ord(char) for char in "#*!{},`@"}
_BARE = {shielded: char for char, shielded in _SHIELD.items()}
_MOST_PATTERNS = 1000

_ENTRY = re.compile(r"""(?m)^["']?([\w-][\w -]*)["']?:(.*(?:\n(?![\w"']).*)*)""")
# A `#` that is part of an id, else a comment with the rest of its line.
_HASH = re.compile(r"(?m)(^#.*)|#(?=\d+\b| \d+ *(?:[],]|$))|((?<!\S)#.*)")
_FIRST_HASH = re.compile(r"(?m)(?:\A|[\[,]|^ *-)[ \t]*#(?=\w)")
_BRACES = re.compile(r"(?<!\\)\{([^{}\n]*)\}")
_CHOICE = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_NUMBERS = re.compile(r"(?:(?:#\s?)?\d++(?:\.md)?(?:[\s,;&]|and\b)*+)+")
_SEPARATOR = re.compile(
    r"(?<!\\)[,;]\s*(?:and\s+)?|\n"
    # A space parts two patterns only after what is plainly the end of one.
    r"|(?P<end>\.[A-Za-z]\w*+|[/*`]|\U000f007d)[ \t\u00a0]+(?:and\s+)?"
)
_QUOTES = "`\u2018\u2019\u201c\u201d"


def read_as_typed(text: str, file: str, first_line: int) -> Node:
    """As `read_yaml`, for a ticket's header."""
    anchors = set(re.findall(r"(?<!\S)&([\w-]+)", text))

    def entry(found: re.Match[str]) -> str:
        return found[0].removesuffix(found[2]) + _shielded(found[1].strip(), found[2], anchors)

    header = read_yaml(_ENTRY.sub(entry, dedent(text)), file, first_line)
    _unshield(header)
    return header


def _shielded(key: str, value: str, anchors: set[str]) -> str:
    def alias(found: re.Match[str]) -> str:
        return found[0] if found[1] in anchors else _shield(found[0])

    if key in ("files", "frozen"):
        value = re.sub(r"\*([\w-]*)", alias, _shield_braces(value))
        return re.sub(r"(?<!!)!(?!!)|`", lambda found: _shield(found[0]), value)
    if key in ("after", "issue") or sets_an_order(key):
        value = _FIRST_HASH.sub(lambda m: m[0][:-1] + _shield("#"), value)
    elif key != "title":
        return value if key in KEYS else re.sub(r"[@`]", lambda m: _shield(m[0]), value)
    return _HASH.sub(lambda found: found[1] or found[2] or _shield("#"), value)


def _shield(text: str) -> str:
    return text.translate(_SHIELD)


def _shield_braces(text: str) -> str:
    for _ in range(8):  # from the innermost pair outwards
        text = _BRACES.sub(lambda found: _shield(found[0]), text)
    return text


def _unshield(node: Node) -> None:
    if isinstance(node.value, str):
        node.value = node.value.translate(_BARE)
    elif node.value:
        for inner in node.value.values() if isinstance(node.value, dict) else node.value:
            _unshield(inner)


def ticket_id(name: str) -> str:
    """That of the ticket in the file `name`."""
    return re.sub(r"(?i)\.md$", "", name)


def ids(node: Node) -> tuple[str, ...]:
    """An id may hold spaces and commas. One that is misread is no ticket's, and is refused."""
    names: list[str] = []
    for text in node.texts():
        text = text.strip(_QUOTES)
        if _NUMBERS.fullmatch(text):
            names += re.findall(r"\d+", text)
        elif isinstance(node.value, list):
            names.append(text)
        else:
            names += re.split(r"[,\n]|\s(?=#)", text)
    bare = (ticket_id(name.strip().removeprefix("#").removeprefix("./")) for name in names)
    return tuple(dict.fromkeys(filter(None, bare)))


def patterns(node: Node, notes: list[str]) -> tuple[str, ...]:
    """With no braces left. A quoted item of a list may hold a space or a comma."""
    node.texts()  # for its complaints
    found: list[str] = []
    for item in node.items():
        is_exact = item.quoted and item is not node
        parts = _parts(item.text(), is_exact)
        for part in (each for typed in parts for each in _expanded(typed, item)):
            found.append(part)
            if not is_exact and re.search(r"(?<!\\)\s", part):
                notes.append(
                    f'{item.where}: "{brief(part, 60)}" is read as one path, with its spaces. '
                    "If it is several, put commas between them."
                )
    return checked(node, found)


def checked(node: Node, texts: Iterable[str]) -> tuple[str, ...]:
    anchored = tuple(re.sub(r"^(!?)\./", r"\1/", text) for text in texts)
    for pattern in anchored:
        try:
            GitIgnoreSpec.from_lines([pattern])
        except (ValueError, re.error):
            node.complain(f'"{brief(pattern, 60)}" is not a pattern. Write one like tests/**.')
    return anchored


def _parts(text: str, is_exact: bool) -> Iterator[str]:
    text = _shield_braces(text)
    if is_exact:
        text = text.replace(", ", "\n")
    else:
        text = _SEPARATOR.sub(lambda found: f"{found['end'] or ''}\n", text)
    for line in text.translate(_BARE).split("\n"):
        if part := line.strip().strip(_QUOTES):
            yield re.sub(r"\\(?=\w|\*\*|\*\.)", "/", part)  # as Windows writes a path


def _expanded(pattern: str, node: Node) -> list[str]:
    """As a shell would, since .gitignore knows no braces."""
    done, left = [], [pattern]
    while left:
        text = left.pop()
        if choice := _CHOICE.search(text):
            before, after = text[: choice.start()], text[choice.end() :]
            left += [before + each.strip() + after for each in reversed(choice[1].split(","))]
        else:
            done.append(text)
        if len(done) + len(left) > _MOST_PATTERNS:
            node.complain(f"its braces make over {_MOST_PATTERNS:,} patterns. Use a `*` instead.")
            return []
    return list(dict.fromkeys(filter(None, done)))


def address(node: Node, notes: list[str]) -> str | None:
    """`issue`. Other tools keep a number or a key there."""
    if isinstance(node.value, str) and (web := re.fullmatch(r"<?(https?://\S+?)>?", node.text())):
        return web[1]
    if node.value:
        notes.append(
            f"{node.where}: `issue` is no web address, so it is let be, and `publish` will not "
            "name it. For that, write it like https://github.com/OWNER/NAME/issues/12."
        )
    return None
