"""What a ticket's ledger says, as items of a Markdown list.

The table of a command, or of a refused attempt, may quote what a gate or a process printed. So
only verdicts, `facts` and the tables of agents' own verdicts are read here.
"""

from collections.abc import Iterator
from typing import Any

from lab.core.position import Standing
from lab.core.record import Attempt
from lab.fleet.consented import ticket_of
from lab.fleet.diagnosis import proposal
from lab.fleet.member import Member
from lab.fleet.message import unplaced
from lab.forge.publishing.markdown import code, codes, inert
from lab.formats import counted, listed
from lab.views.fleet import TicketRow

_FILES, _GATES, _REGRESSIONS = 20, 30, 5
_RESULTS = {"pass": "passed", "fail": "**red**", "error": "could not run", "skipped": "not run"}
_OBJECTIONS = ("UNDERSPECIFIED", "TICKET", "FAIL", "TAMPERED")
_PARKS = {
    "ceiling": "it has used all its attempts",
    "budget": "its budget is spent",
    "tries": "a phase has used all its tries",
}
_LIMITS = {
    "budget": "the fleet's budget is spent",
    "time": "the fleet's time is up",
    "price": "the fleet's cost cannot be counted",
}


def said(member: Member, words: str) -> str:
    return inert(unplaced(words, member.places))


def standing(member: Member, row: TicketRow) -> str:
    position, stop = member.state.position, member.state.history.stop
    if member.error:
        return "Its records are damaged, and need a person."
    if member.withdrawn:
        return "It was withdrawn."
    if member.merged:
        return "It passed its gates and its reviewers."
    if position.stopped and position.standing != Standing.PARKED:
        return f"It needs a person: {code(position.awaiting or '')} was {position.standing}."
    if position.cause == "stop":
        return f"It is parked: {_LIMITS.get((stop and stop.limit) or '', 'a person stopped it')}."
    if position.stopped:
        return f"It is parked, and needs a person: {_why_parked(member)}."
    if row.standing == Standing.WAITING:
        return "It waits for another ticket."
    return "It is under way." if member.state.history.has_begun else "It has not begun."


def _why_parked(member: Member) -> str:
    last = member.state.history.last
    if proposal(member):
        return "the ticket seems to be at fault, and a rewrite is proposed"
    if last and last.verdict == "UNDERSPECIFIED":
        return "the agent has questions"
    return _PARKS.get(member.state.position.cause or "", "it cannot go on by itself")


def attempts(row: TicketRow) -> Iterator[str]:
    if row.attempts or row.verdict:
        count = counted(row.attempts, "attempt")
        yield f"{count}: {inert(row.happened)}. Cost: {row.spent.cost_text}."


def acquittals(member: Member) -> Iterator[str]:
    for why in member.benign:
        yield f"A suspect change was adjudicated BENIGN: {said(member, why)}"


def work(member: Member, row: TicketRow) -> Iterator[str]:
    """Of a merged ticket."""
    if (done := member.last("implement")) and done.table and not done.by_command:
        yield f"The agent's account: {said(member, done.table)}"
    if row.changes:
        files = (f"{code(file.path)} ({file.change})" for file in row.changes)
        yield f"Files: {listed(files, _FILES)}."
    judged = [a for a in (member.last("merge"), member.last("verify")) if a and _gates(a)]
    if judged:
        yield f"Gates: {_told(judged[0])}."
    else:  # an earlier release recorded no more
        yield "Gates: none was red."
    if member.needs_no_test:
        yield "No new test was written for it: the agent said that it needs none."
    for gate in ticket_of(member).gates:
        if not gate.check:
            yield f"Left to a person: {gate.id} {inert(gate.text, 300)}"


def escalation(member: Member) -> Iterator[str]:
    """Of a ticket that is not merged: what was held against its last attempt."""
    latest: list[Attempt] = []
    for attempt in member.state.history.attempts:
        if attempt.verdict and attempt.phase in ("specify", "implement"):
            latest.clear()
        if attempt.verdict in _OBJECTIONS or member.state.plans.is_rejection(attempt):
            latest.append(attempt)
    for attempt in latest:
        if _gates(attempt):
            yield f"Gates at {code(attempt.phase)}: {_told(attempt)}."
        if regressions := attempt.facts.get("regressions"):
            yield f"Regressions: {codes(map(str, regressions), _REGRESSIONS)}."
        if attempt.verdict and attempt.table and not attempt.by_command:
            verdict = f"{code(attempt.phase)} said {inert(attempt.verdict)}"
            yield f"{verdict}: {said(member, attempt.table)}"


def _gates(attempt: Attempt) -> list[dict[str, Any]]:
    found = attempt.facts.get("gates")
    return [gate for gate in found if type(gate) is dict] if type(found) is list else []


def _told(attempt: Attempt) -> str:
    """What is not a pass comes first, so that it is never cut."""
    words = []
    for gate in sorted(_gates(attempt), key=lambda gate: gate.get("result") == "pass"):
        id, check, result = (str(gate.get(key)) for key in ("id", "check", "result"))
        kind = "" if check == id else f" ({inert(check)})"
        told = f"{code(id)}{kind} {_RESULTS.get(result, inert(result))}"
        if result == "pass" and type(gate.get("passed")) is int:
            told += f", with {counted(gate['passed'], 'test')}"
        words.append(told)
    return listed(words, _GATES, "; ")
