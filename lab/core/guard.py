"""The guard: this phase, this repository, this cycle, a verdict the plan emits, the artifact."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lab.core.ending import Ending, Run
from lab.core.plan import Plan
from lab.core.record import BLOCKED, INTERRUPTED, MISSING, REFUSALS, STALLED, UNUSABLE
from lab.core.verdict import UnreadableError, read_verdict
from lab.formats import TRY_LATER, brief, folded, listed

_ANCHOR_WIDTH = 500
_PATHS_NAMED = 12


class Left(NamedTuple):
    """What a launch left on disk. A fault says why that file is no use: "absent", "a pipe"."""

    verdict: bytes = b""
    verdict_fault: str | None = None
    artifact_fault: str | None = None
    last_words: str = ""
    disk_full: bool = False


class Judgment(NamedTuple):
    """A verdict or an outcome. `commit`, `facts` and `held_out` are as the verdict gave them."""

    verdict: str | None = None
    outcome: str | None = None
    table: str = ""
    anchor: str | None = None
    commit: str | None = None
    facts: dict[str, Any] | None = None
    held_out: tuple[str, ...] = ()


def judge(plan: Plan, repo: str, cycle: int, run: Run, left: Left) -> Judgment:
    judgment = _judgment(plan, repo, cycle, run, left)
    if run.denied and judgment.outcome in REFUSALS:
        return judgment._replace(table=f"{judgment.table.rstrip('.')}. {denial(run.denied)}")
    return judgment


def denial(denied: Sequence[str]) -> str:
    return f"The agent was not allowed to write {listed(denied, _PATHS_NAMED)}."


def _judgment(plan: Plan, repo: str, cycle: int, run: Run, left: Left) -> Judgment:
    ending = run.ending
    if ending.how == "interrupted":
        return _refusal(plan, INTERRUPTED, "was interrupted.")
    if run.blocked:
        return _refusal(plan, BLOCKED, f"could not be tried: {run.blocked}")
    if ending.how == "unstartable":
        return _refusal(plan, BLOCKED, f"{ending.told(plan.wall)}. Check the command.")
    if run.failed and ending.how in ("exited", "dismissed"):
        judgment = _refusal(plan, MISSING, f"broke off: {run.failed}")
    else:
        judgment = _of_what_is_left(plan, repo, cycle, ending, left)
    if judgment.verdict and run.leaked and plan.edits:
        return _refusal(
            plan,
            UNUSABLE,
            f"added the value of a credential to {listed(run.leaked, _PATHS_NAMED)}, so none of "
            "its changes count. Never write one into a file: read it from the environment.",
        )
    if judgment.verdict:
        return judgment
    if run.starved:
        return _refusal(plan, BLOCKED, f"could not be tried: {run.starved}")
    if ending.how == "exited" and ending.status == TRY_LATER:
        return _refusal(plan, BLOCKED, f"could not be tried{_quoting(left)}")
    unlogged = ending.detail and ending.how in ("exited", "dismissed")
    if unlogged or left.disk_full:  # the disk failed it, not the other way round
        why = ending.detail or "the disk is full"
        return _refusal(plan, BLOCKED, f"could not be tried: {why}. Free some disk space.")
    return judgment


def _of_what_is_left(plan: Plan, repo: str, cycle: int, ending: Ending, left: Left) -> Judgment:
    ended = ending.told(plan.wall)
    if ending.how == "stalled":
        return _refusal(plan, STALLED, f"{ended}.")
    if ending.how == "signalled":
        return _refusal(plan, MISSING, f"{ended}{_quoting(left)}")
    if ending.how == "exited" and ending.status and left.verdict_fault in ("absent", "empty"):
        outcome = BLOCKED if plan.run else MISSING
        return _refusal(plan, outcome, f"{ended} and no verdict{_quoting(left)}")
    if left.verdict_fault:
        return _refusal(plan, UNUSABLE, f"left no verdict: verdict.json is {left.verdict_fault}.")
    try:
        judgment = _accept(read_verdict(left.verdict), plan, repo, cycle)
    except UnreadableError as error:
        return _refusal(plan, UNUSABLE, f"left a verdict that {error}.")
    if left.artifact_fault:
        fact = f"its artifact {plan.writes} is {left.artifact_fault}"
        return _refusal(plan, MISSING, f"said {judgment.verdict}, but {fact}.")
    return judgment


def _refusal(plan: Plan, outcome: str, reason: str) -> Judgment:
    return Judgment(outcome=outcome, table=f"{plan.phase} {reason}")


def _quoting(left: Left) -> str:
    return f": {left.last_words}" if left.last_words else "."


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
    said = Judgment(verdict, None, table, brief(anchor, _ANCHOR_WIDTH) or None, commit or None)
    facts, held = document.get("facts"), document.get("held_out")
    if plan.run and isinstance(facts, dict):
        said = said._replace(facts=facts)
    if plan.holds_out and held:
        said = said._replace(held_out=tuple(map(_words, held if type(held) is list else [held])))
    return said


def _words(value: object) -> str:
    if isinstance(value, str | None):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)
