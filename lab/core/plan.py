"""One phase's Markdown file: a YAML header, then the instructions."""

import re
from hashlib import sha256
from typing import NamedTuple

from lab.core.record import REFUSALS
from lab.formats import LabError, brief, decode, folded
from lab.formats.document import Node
from lab.formats.yaml import split_header

ENDS = AGAIN, REDO, FINISH, PARK = "again", "redo", "finish", "park"
AUTO = "AUTO"
# What the lab itself puts in an attempt's folder, so no artifact may be called that.
OWN_FILES = PROMPT, STDOUT, STDERR, VERDICT, USAGE, SETUP_LOG, TRESPASS = (
    *("prompt", "stdout", "stderr", "verdict.json"),
    *("usage.jsonl", "setup.log", "trespass"),
)
HELD_OUT = "held_out"
_RESERVED = (*ENDS, "attempts", "decisions")
_REQUIRED = ("phase", "writes", "emits", "wall")
_KEYS = (
    *_REQUIRED,
    "reads",
    "run",
    "credentials",
    "edits",
    "rejects",
    "blind",
    "setup",
    "holds_out",
)


class Plan(NamedTuple):
    """What one phase is. `wall` is in seconds. `places` has each header key's `file:line`."""

    phase: str
    reads: tuple[str, ...]
    writes: str
    emits: tuple[str, ...]
    wall: float
    body: str
    run: tuple[str, ...]
    credentials: bool
    edits: bool
    rejects: tuple[str, ...]
    blind: bool
    setup: bool
    holds_out: bool
    sha256: str
    places: dict[str, str]

    @property
    def uses_agent(self) -> bool:
        """Whether it goes to the agent, or is a command that may launch the agent."""
        return not self.run or self.credentials

    @property
    def is_the_labs(self) -> bool:
        return tuple(self.run[:1]) == ("sense-lab",)


def parse_plan(data: bytes, file: str) -> tuple[Plan, list[str]]:
    """The plan and its problems. Raises if there is no header to read."""
    header, body = split_header(decode(data, file), file)
    if header is None:
        raise LabError(
            f"{file}:1: a plan starts with a header. Put {', '.join(_REQUIRED)} "
            "between two lines of `---`."
        )
    keys = header.fields(_KEYS, _REQUIRED)
    plan = Plan(
        phase=_phase(keys["phase"]),
        reads=keys["reads"].texts(),
        writes=_artifact(keys["writes"]),
        emits=_verdicts(keys["emits"]),
        wall=keys["wall"].duration(),
        body=body.strip(),
        run=keys["run"].argv(),
        credentials=keys["credentials"].flag(),
        edits=keys["edits"].flag(),
        rejects=keys["rejects"].texts(),
        blind=keys["blind"].flag(),
        setup=keys["setup"].flag(True),
        holds_out=keys["holds_out"].flag(),
        sha256=sha256(data).hexdigest(),
        places={key: node.where for key, node in keys.items()},
    )
    for verdict in plan.rejects if plan.emits else ():
        if verdict not in plan.emits:
            keys["rejects"].complain(f'"{verdict}" is not in emits. Add it there, or remove it.')
    return plan, header.problems


def _phase(node: Node) -> str:
    name = node.text()
    if isinstance(node.value, str) and not re.fullmatch(r"[^\W\d][\w-]{0,59}", name):
        node.complain(f'"{brief(name, 60)}" cannot name a phase. Use letters, digits, - and _.')
    elif name in _RESERVED:
        node.complain(f'"{name}" already means something to the lab. Choose another name.')
    return name


def _artifact(node: Node) -> str:
    if len(items := node.items()) != 1:
        if node.given:
            node.complain("a phase writes one artifact. Name one file.")
        return ""
    name = items[0].text()
    if name in ("", ".", "..") or "/" in name or not name.isprintable() or len(name.encode()) > 200:
        node.complain(f'"{brief(name, 60)}" is not a plain file name. Write one such as notes.md.')
    elif name in OWN_FILES:
        node.complain(f'the lab keeps its own "{name}" in that folder. Choose another name.')
    else:
        return name
    return ""


def _verdicts(node: Node) -> tuple[str, ...]:
    verdicts = node.texts()
    if node.value == []:
        node.complain("emits is empty. List the verdicts, such as [DONE, FAILED].")
    if len({folded(verdict) for verdict in verdicts}) < len(verdicts):
        node.complain("emits has a verdict twice (letter case is not told apart). Remove one.")
    for verdict in verdicts:
        if verdict in REFUSALS:
            node.complain(f'"{verdict}" is an outcome that only the lab gives. Rename it.')
    return verdicts
