"""Where a fleet stands, and what each ticket took: the data of `fleet -json`."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from lab.core.cost import Usage, total
from lab.core.record import BLOCKED, Attempt
from lab.fleet.member import Member, branch_of, fleet_names, read_fleet
from lab.fleet.order import held_by, waves
from lab.formats.codes import Exit
from lab.formats.errors import LabError
from lab.formats.wording import counted
from lab.store.files import names_in, shown
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.turn.invocation import invoke
from lab.turn.worker import Ended
from lab.views.position import because, next_command

Row = dict[str, Any]
# A fleet's code is its tickets' lowest, except that it has not stopped while one can go on.
_URGENCY = {Exit.BUSY: 2, Exit.READY: 3}
_WORDS = {
    ("specify", "UNDERSPECIFIED"): "underspecified",
    ("implement", "UNDERSPECIFIED"): "underspecified",
    ("freeze", "GREEN"): "tests green before any work",
    ("freeze", "UNFIT"): "tests refused",
    ("verify", "NO-OP"): "no-op",
    ("verify", "OUTSIDE"): "a change outside its files",
    ("verify", "RED"): "a gate red",
    ("adjudicate", "BENIGN"): "a frozen file edited, adjudicated benign",
    ("adjudicate", "TAMPERED"): "frozen files tampered with",
    ("merge", "CONFLICT"): "merge conflict",
    ("merge", "RESPECIFY"): "merge conflict in the tests",
    ("merge", "RED"): "a gate red on the merged tree",
}


def fleet_rows(lab: Lab) -> list[Row]:
    """One for each fleet in the lab. Writes nothing."""
    settings, rows = load_settings(lab), []
    for name in fleet_names(lab):
        try:
            rows.append(fleet_row(lab, name, read_fleet(lab, name, settings)))
        except (LabError, OSError) as error:
            rows.append(summary(name, Exit.ERROR, str(error), invoke(lab, "check"), [], []))
    return rows


def fleet_row(
    lab: Lab,
    name: str,
    fleet: Mapping[str, Member],
    given_up: Mapping[str, Ended] | None = None,
    again: str | None = None,
) -> Row:
    """`given_up` is what a run has just found. `again` is the command that ran it."""
    listed = {id: member for id, member in fleet.items() if not member.withdrawn}
    order = waves({id: member.terms.needs for id, member in listed.items()})
    tickets = [
        ticket_row(listed[id], fleet, (given_up or {}).get(listed[id].state.repo))
        for wave in order
        for id in wave
    ]
    folder = next(filter(None, (member.terms.folder for member in fleet.values())), name)
    named = () if Path(folder).name.removesuffix(".md") == name else ("-id", name)
    again = again or invoke(lab, "fleet", shown(lab.root / folder), *named)
    merged = f"{sum(m.merged for m in listed.values())} of {counted(len(listed), 'ticket')} merged"
    stopped = [row for row in tickets if row["exit"] not in (Exit.FINISHED, Exit.WAITING)]
    if stopped:
        first = min(stopped, key=lambda row: _URGENCY.get(row["exit"]) or row["exit"])
        code, step = Exit(first["exit"]), first["resume"] or again
        said = f"{merged}. " + " ".join(f"{row['id']} is {row['standing']}." for row in stopped)
    elif not all(member.merged for member in listed.values()):
        code, said, step = Exit.WAITING, f"{merged}, and the rest need consent.", f"{again} -yes"
    elif not all(member.accepted for member in listed.values()):
        code, said = Exit.WAITING, f"{merged} into {branch_of(name)}, which is yours to accept."
        step = invoke(lab, "accept", name)
    else:
        code, said, step = Exit.FINISHED, f"{merged}, and accepted.", invoke(lab, "status")
    row = summary(name, code, said, step, order, tickets)
    return row | {"follow_ups": sorted({f for m in fleet.values() for f in _follow_ups(m)})}


def summary(
    name: str, code: Exit, said: str, step: str, order: list[list[str]], tickets: list[Row]
) -> Row:
    spent = total(Usage(row["cost_usd"], partial=row["cost_partial"]) for row in tickets)
    return {
        "fleet": name,
        "standing": code.word,
        "exit": int(code),
        "next": step,
        "waves": order,
        "tickets": tickets,
        "because": said,
        "branch": branch_of(name),
        "cost_usd": spent.cost_usd,
        "cost_partial": spent.partial,
        "follow_ups": [],
    }


def unstarted_row(fleet: str, id: str, code: Exit = Exit.READY, said: str = "") -> Row:
    return {
        "id": id,
        "standing": code.word,
        "attempts": 0,
        "uncharged": 0,
        "commit": None,
        "because": said,
        "exit": int(code),
        "repo": f"{fleet}.{id}",
        "happened": "not started",
        "verdict": None,
        "cost_usd": 0.0,
        "cost_partial": False,
        "benign": [],
        "report": None,
        "resume": None,
    }


def ticket_row(member: Member, fleet: Mapping[str, Member], ended: Ended | None = None) -> Row:
    state = member.state
    plans, attempts, spent = state.plans, state.history.attempts, state.position.spent
    code = ended.code if ended else state.standing
    said = (ended and ended.error) or because(state, code)
    if code == Exit.READY and (reason := held_by(member, fleet)):
        code, said = Exit.WAITING, f"it is held back: {reason}."
    judged = next((a for a in reversed(attempts) if _judgment(member, a)), None)
    is_escalated = code == Exit.PARKED and attempts and attempts[-1].phase == plans.graph.at_ceiling
    report = attempts[-1].artifact if is_escalated else None
    return unstarted_row(member.fleet, member.id, code, said) | {
        "attempts": len(
            {a.during for a in attempts if a.phase == "implement" and plans.is_charged(a)}
        ),
        "uncharged": sum(not plans.is_charged(a) or a.verdict == "RESPECIFY" for a in attempts),
        "commit": judged and judged.commit,
        "happened": happened(member) or ("no rejection" if attempts else "not started"),
        "verdict": judged and _judgment(member, judged),
        "cost_usd": spent.cost_usd,
        "cost_partial": spent.partial,
        "benign": member.benign,
        "report": report and shown(state.tree / report),
        "resume": next_command(state) if state.position.stopped else None,
    }


def happened(member: Member) -> str:
    runs = ((words, len(list(run))) for words, run in groupby(_events(member)))
    return "; ".join(words if times == 1 else f"{words} ({times} times)" for words, times in runs)


def _judgment(member: Member, attempt: Attempt) -> str | None:
    """What it said of the work as a whole, if anything."""
    if attempt.phase == "decide" or attempt.verdict == "UNDERSPECIFIED":
        return attempt.verdict
    return "FAIL" if member.state.plans.route(attempt) == "again" else None


def _events(member: Member) -> Iterator[str]:
    models: list[str | None] = []
    latest: dict[str, str | None] = {}
    for attempt in member.state.history.attempts:
        phase, verdict = attempt.phase, attempt.verdict
        latest[phase] = verdict
        if phase == "implement" and member.state.plans.is_charged(attempt):
            models.append(attempt.model)
        if attempt.outcome:
            is_launch = attempt.outcome == BLOCKED and not attempt.by_command
            yield f"{'launch' if is_launch else phase} {attempt.outcome}"
        elif (phase, verdict) == ("decide", "PASS"):
            yield f"PASS on {models[-1]}" if len(set(models)) > 1 else "PASS"
        elif phase == "decide":
            failed = [name for name in ("adversary", "review") if latest.get(name) == "FAIL"]
            yield f"{failed[0] if len(failed) == 1 else 'reviewers'} FAIL"
        elif words := _WORDS.get((phase, attempt.result)):
            yield words


def _follow_ups(member: Member) -> list[str]:
    if not (stored := member.terms.follow_ups):
        return []
    folder = member.state.lab.root / stored
    return [shown(folder / name) for name in names_in(folder) if name.endswith(".md")]
