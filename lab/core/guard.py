"""The guard: this phase, this repository, this cycle, a verdict the plan emits, the artifact."""

import json
import re
from typing import Any, NamedTuple

from lab.core.ending import Ending
from lab.core.plan import Plan
from lab.core.record import BLOCKED, INTERRUPTED, MISSING, STALLED, UNUSABLE
from lab.core.verdict import UnreadableError, read_verdict
from lab.formats.codes import TRY_LATER
from lab.formats.text import folded
from lab.formats.wording import brief

_ANCHOR_WIDTH = 500


class Left(NamedTuple):
    """What a launch left on disk. A fault says why that file is no use: "absent", "a pipe"."""

    verdict: bytes = b""
    verdict_fault: str | None = None
    artifact_fault: str | None = None
    last_words: str = ""


class Judgment(NamedTuple):
    """A verdict or an outcome. `commit` is one that the verdict named."""

    verdict: str | None = None
    outcome: str | None = None
    table: str = ""
    anchor: str | None = None
    commit: str | None = None


def judge(plan: Plan, repo: str, cycle: int, ending: Ending, left: Left) -> Judgment:
    def refuse(outcome: str, reason: str) -> Judgment:
        return Judgment(outcome=outcome, table=f"{plan.phase} {reason}")

    said = f": {left.last_words}" if left.last_words else "."
    ended = ending.told(plan.wall)
    if ending.how == "interrupted":
        return refuse(INTERRUPTED, f"{ended}.")
    if ending.how == "unstartable":
        return refuse(BLOCKED, f"{ended}. Check the command.")
    if ending.how == "stalled":
        return refuse(STALLED, f"{ended}.")
    if ending.how == "signalled":
        return refuse(MISSING, f"{ended}{said}")

    status = ending.status if ending.how == "exited" else 0
    if status and left.verdict_fault in ("absent", "empty"):
        judgment = refuse(BLOCKED if plan.run else MISSING, f"{ended} and no verdict{said}")
    elif left.verdict_fault:
        judgment = refuse(UNUSABLE, f"left no verdict: verdict.json is {left.verdict_fault}.")
    else:
        try:
            judgment = _accept(read_verdict(left.verdict), plan, repo, cycle)
        except UnreadableError as error:
            judgment = refuse(UNUSABLE, f"left a verdict that {error}.")
    if judgment.verdict and left.artifact_fault:
        reason = (
            f"said {judgment.verdict}, but its artifact {plan.writes} is {left.artifact_fault}."
        )
        judgment = refuse(MISSING, reason)
    if judgment.verdict is None and status == TRY_LATER:
        return refuse(BLOCKED, f"could not be tried{said}")
    if judgment.verdict is None and ending.detail:  # the disk failed it, not the other way round
        return refuse(BLOCKED, f"could not be tried: {ending.detail}. Free some disk space.")
    return judgment


def _accept(document: dict[str, Any], plan: Plan, repo: str, cycle: int) -> Judgment:
    for key in ("phase", "repo", "cycle", "verdict"):
        if document.get(key) is None:
            raise UnreadableError(f'has no "{key}"')
        if isinstance(document[key], bool | list | dict):
            kind = "a boolean" if isinstance(document[key], bool) else "several values"
            raise UnreadableError(f'has {kind} for "{key}", so it is ambiguous')
    given = {key: str(document[key]) for key in ("phase", "repo", "cycle", "verdict")}
    given["cycle"] = re.sub(r"\.0+$", "", given["cycle"].strip()).lstrip("0") or "0"
    for key, expected in (("phase", plan.phase), ("repo", repo), ("cycle", str(cycle))):
        if folded(given[key]) != folded(expected):
            noun = "repository" if key == "repo" else key
            raise UnreadableError(f'is for {noun} "{brief(given[key], 60)}", not "{expected}"')
    verdict = next((word for word in plan.emits if folded(word) == folded(given["verdict"])), None)
    if verdict is None:
        raise UnreadableError(
            f'says "{brief(given["verdict"], 60)}", which the plan does not emit '
            f"({', '.join(plan.emits)})"
        )
    table, anchor, commit = (_words(document.get(key)) for key in ("table", "anchor", "commit"))
    return Judgment(verdict, None, table, brief(anchor, _ANCHOR_WIDTH) or None, commit or None)


def _words(value: object) -> str:
    if isinstance(value, str | None):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)
