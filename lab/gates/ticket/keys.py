"""The keys of a ticket's header: ours, and what other tools keep there."""

import re

from lab.formats import brief, nearest
from lab.formats.document import Node

KEYS = ("after", "files", "steps", "tests", "frozen", "wall", "title", "issue")

_ORDER = re.compile(
    r"depend\w*|deps|block(s|ers|ing)|blocked(by|on)|requires|needs"
    r"|prereq(s|uisites?)|predecessors|wait(s|ing)(for|on)|before|follows|(run|come|start)s?after"
)
_DONE = re.compile(
    r"done|closed|completed?|finished|resolved|fixed|merged|shipped|implemented|archived"
    r"|cancell?ed|scrapped|abandoned|rejected|superseded|duplicate|wont(do|fix)"
)
_NOTHING = ("none", "na", "no", "false")
_LOOKALIKES = ("fixes", "filed", "texts", "stops", "specs", "alter", "later", "filters")
_IMPORT = "`sense-lab import SOURCE DIR`"


def sets_an_order(key: str) -> bool:
    """Whether another tool keeps its dependencies under `key`."""
    return bool(_ORDER.fullmatch(letters_of(key)))


def own_keys(header: Node) -> dict[str, Node]:
    """A node for each of KEYS. Another is let be, unless ignoring it would change the work."""
    for key, node in header.mapping().items():
        if key not in KEYS and (problem := _problem(key, node)):
            node.complain(problem)
    return header.picked(KEYS)


def _problem(key: str, node: Node) -> str | None:
    name = brief(key, 60)
    if key not in _LOOKALIKES and (meant := nearest(key, KEYS, 0.8)):
        return f'unknown key "{name}". Did you mean "{meant}"?'
    if sets_an_order(key) and not all(map(_is_nothing, node.items())):
        return (
            f'"{name}" holds another tool\'s dependencies, so their order would be lost. '
            f"{_IMPORT} keeps it. Or write the order with `after`."
        )
    if _says_done(letters_of(key), node):
        return (
            f'"{name}" says that this task is over, so it would be done twice. '
            f"{_IMPORT} leaves such tasks out. Or take this file out of the folder."
        )
    return None


def _says_done(key: str, node: Node) -> bool:
    values = [item.value.lower() for item in node.items() if isinstance(item.value, str)]
    if key in ("status", "state"):
        return any(map(means_done, values))
    return key in ("done", "completed", "closed") and values in (["true"], ["yes"])


def _is_nothing(node: Node) -> bool:
    if isinstance(node.value, str):
        return not re.search(r"\w", node.value) or letters_of(node.value) in _NOTHING
    return not node.value


def letters_of(text: str) -> str:
    """So that "Won't Do" and `wont_do` are one."""
    return re.sub(r"[\W_]", "", text.casefold())


def means_done(status: str) -> bool:
    """Also with a remark, as in "Done (2 May)"."""
    return bool(_DONE.fullmatch(letters_of(status.partition("(")[0])))
