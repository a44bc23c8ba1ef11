"""A rehearsal's script: a YAML list of verdicts and outcomes."""

from typing import NamedTuple

from lab.core.record import REFUSALS, RESUME, UNCHARGED
from lab.formats import LabError, decode
from lab.formats.document import Node
from lab.formats.yaml import read_yaml

OUTCOMES = (*REFUSALS, *UNCHARGED)
_KEYS = ("phase", "verdict", "outcome", "table", "anchor")


class Cue(NamedTuple):
    """`result` is a verdict, an outcome or RESUME. `phase`, if given, must be the one owed."""

    result: str
    where: str
    phase: str = ""
    table: str = ""
    anchor: str = ""


def parse_script(data: bytes, file: str) -> list[Cue]:
    root = read_yaml(decode(data, file), file)
    if not root.items():
        raise LabError(f"{file}:1: the script is empty. List verdicts, such as [DRAFT, PROCEED].")
    cues = [_cue(item) for item in root.items()]
    root.done()
    return cues


def _cue(node: Node) -> Cue:
    node.name = "a step"
    if not isinstance(node.value, dict):
        return Cue(next(iter(node.texts()), ""), node.where)
    if len(node.value) == 1 and (phase := next(iter(node.value))) not in _KEYS:
        said = node.value[phase].text()
        return (
            Cue(RESUME, node.where, table=said) if phase == RESUME else Cue(said, node.where, phase)
        )
    keys = node.fields(_KEYS)
    if keys["verdict"].given == keys["outcome"].given:
        node.complain("a step needs a verdict or an outcome. Give it one of them.")
    result = keys["verdict"].text() or keys["outcome"].choice(OUTCOMES, "")
    return Cue(result, node.where, *(keys[key].text() for key in ("phase", "table", "anchor")))
