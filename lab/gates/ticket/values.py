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
from lab.gates.ticket.keys import sets_an_order

_SHIELD = {ord(char): 0xF0000 + ord(char) for char in "#*!{},`@"}
_BARE = {shielded: char for char, shielded in _SHIELD.items()}
_MOST_PATTERNS = 1000

# A key at the start of a line, and its value up to the next such key
_ENTRY = re.compile(r"""(?m)^["']?([\w-][\w -]*)["']?:(.*(?:\n(?![\w"']).*)*)""")
# `#12 and #13`, `12 #13` or `#store` where a value or an item starts, up to a comment or a `]`
_IDS = re.compile(
    r"(?m)(?:\A|[\[,]|^ *+-|^ (?= *+#\d))[ \t]*+(?:#\w|# \d+$|\d++ )(?:[^#\]\n]|#\d)*+"
)
# Where a title says "Mend #12"
_NUMBER_SIGN = re.compile(r"(?<!\n)#(?=\d)")
# `*name`, `!` but not the tag `!!`
_STAR, _NEGATION = re.compile(r"\*([\w-]*)"), re.compile(r"(?<!!)!(?!!)")
# `{name}` with none inside it, and `{py,pyi}`
_BRACES = re.compile(r"(?<!\\)\{([^{}\n]*)\}")
_CHOICE = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
# `12 13`, `#12 and #13`, `12.md; 13.md`
_NUMBERS = re.compile(r"(?:(?:#\s?)?\d++(?:\.md)?(?:[\s,;&]|and\b)*+)+")
# `, ` or `, and `. A space parts patterns only after what plainly ends one: `.py`, `/`, `*` or `}`.
_SEPARATOR = re.compile(
    r"(?:(?<!\\)[,;](?![^][\s]{0,40}\])\s*"  # but not within a class, such as [a,b]
    r"|(?P<end>\.[A-Za-z]\w*+|[/*`\U000f007d])[ \t\u00a0]+)(?:and\s+)?"
)
# As in `src\kv\*.py`, but not `\#` or `\!`
_WINDOWS_SLASH = re.compile(r"\\(?=\w|\*\*|\*\.)")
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
    def unless_an_alias(star: re.Match[str]) -> str:
        return star[0] if star[1] in anchors else _shield(star)

    value = re.sub("[@`]", _shield, value)  # YAML reserves these, and gives them no meaning
    if key in ("files", "frozen"):
        return _NEGATION.sub(_shield, _STAR.sub(unless_an_alias, _shield_braces(value)))
    if key in ("after", "issue") or sets_an_order(key):
        return _IDS.sub(lambda found: re.sub("#", _shield, found[0]), value)
    return _NUMBER_SIGN.sub(_shield, value) if key == "title" else value


def _shield(found: re.Match[str]) -> str:
    return found[0].translate(_SHIELD)


def _shield_braces(text: str) -> str:
    for _ in range(8):  # from the innermost pair outwards
        text = _BRACES.sub(_shield, text)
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
        parts = list(_parts(item.text(), is_exact))
        if not is_exact and any(cut["end"] for cut in _SEPARATOR.finditer(item.text())):
            notes.append(
                f"{item.where}: a space parts the paths here: {brief(', '.join(parts))}. "
                'Write a name that has a space like ["My Notes.md"].'
            )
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
            yield _WINDOWS_SLASH.sub("/", part)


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
