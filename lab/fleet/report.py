"""Reading a fleet's row, and each ticket's, from their ledgers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from lab.core.cost import total
from lab.core.position import Standing
from lab.core.record import BLOCKED, BUDGET, INTERRUPTED, STOP, Attempt, Decision
from lab.crank import Turn
from lab.fleet.diagnosis import diagnosis_row
from lab.fleet.follow_ups import proposed
from lab.fleet.member import (
    PUBLISH,
    Member,
    branch_of,
    fleet_command,
    fleet_names,
    fleets_of,
    last_published,
    read_fleet,
)
from lab.fleet.order import held_by, waves
from lab.fleet.review import reviewers
from lab.fleet.umbrella import umbrella_row
from lab.formats import LabError, counted
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import State
from lab.turn.invocation import invoke
from lab.views.board import Entry
from lab.views.fleet import FleetRow, TicketRow
from lab.views.position import because, next_command

# A fleet's exit code is its tickets' lowest, except that it has not stopped while one can go on.
_URGENCY = {Standing.BUSY: 2, Standing.READY: 3}
_WORDS = {
    ("specify", "UNDERSPECIFIED"): "underspecified",
    ("specify", "NO-TEST"): "no new test",
    ("implement", "UNDERSPECIFIED"): "underspecified",
    ("freeze", "GREEN"): "tests green before any work",
    ("freeze", "UNFIT"): "tests refused",
    ("verify", "NO-OP"): "no-op",
    ("verify", "OUTSIDE"): "a change outside its files",
    ("verify", "RED"): "a gate red",
    ("adjudicate", "BENIGN"): "suspect, adjudicated benign",
    ("adjudicate", "TAMPERED"): "suspect, adjudicated tampering",
    ("diagnose", "CAPABILITY"): "diagnosed CAPABILITY",
    ("diagnose", "TICKET"): "diagnosed TICKET",
    ("merge", "CONFLICT"): "merge conflict",
    ("merge", "RESPECIFY"): "merge conflict in the tests",
    ("merge", "RED"): "a gate red on the merged tree",
}


def fleet_rows(lab: Lab, entries: Sequence[Entry]) -> list[FleetRow]:
    """One for each fleet among the lab's `entries`."""
    fleets = fleets_of(state for _, state in entries if isinstance(state, State))
    errors = {repo: error for repo, error in entries if isinstance(error, LabError)}
    rows = []
    for name in fleet_names(lab) if errors else sorted(fleets):
        try:
            if any(repo.startswith(f"{name}.") for repo in errors):
                fleets[name] = read_fleet(lab, name, load_settings(lab))
            rows.append(fleet_row(lab, name, fleets.get(name, {})))
        except LabError as error:
            step = invoke(lab, "check")
            rows.append(FleetRow(name, Standing.ERROR, str(error), step, branch_of(name)))
    return rows


def fleet_row(
    lab: Lab,
    name: str,
    fleet: Mapping[str, Member],
    given_up: Mapping[str, Turn] | None = None,
    again: str | None = None,
) -> FleetRow:
    """`given_up` is what a run has just found. `again` is the command that ran it."""
    live = {id: member for id, member in fleet.items() if not member.withdrawn}
    order = waves({id: member.terms.needs for id, member in live.items()})
    members = [live[id] for wave in order for id in wave]
    again = again or fleet_command(lab, name, fleet)
    tickets = [ticket_row(m, fleet, again, (given_up or {}).get(m.state.repo)) for m in members]
    umbrella = umbrella_row(lab, name, members[0].state.settings) if members else None
    merged = f"{sum(m.merged for m in live.values())} of {counted(len(live), 'ticket')} merged"
    stopped = [row for row in tickets if row.standing not in (Standing.FINISHED, Standing.WAITING)]
    standing, pull = Standing.WAITING, last_published(fleet).get("pull_request")
    if stopped:
        first = min(stopped, key=_urgency)
        standing, step = first.standing, first.resume or again
        said = f"{merged}. " + " ".join(_why_stopped(stopped, live))
    elif not all(member.merged for member in live.values()):
        said, step = f"{merged}, and the rest need consent.", f"{again} -yes"
    elif not all(member.accepted for member in live.values()):
        said = f"{merged} into {branch_of(name)}, which is yours to accept."
        if umbrella and umbrella.verdict == "FAIL":
            said += " The umbrella check said FAIL."
        step = invoke(lab, "accept", name)
    else:
        is_published = all(m.landed or m.state.history.decided(PUBLISH) for m in members)
        how = f"published as {pull}" if pull and is_published else "accepted"
        standing, said, step = Standing.FINISHED, f"{merged}, and {how}.", invoke(lab, "status")
    follow_ups = sorted({shown(path) for member in fleet.values() for path in proposed(member)})
    notes = _facts("notes", *(member.last("begin") for member in members))
    gone = [member.state.position.spent for member in fleet.values() if member.withdrawn]
    row = FleetRow(name, standing, said, step, branch_of(name), order, tickets, follow_ups, notes)
    return row._replace(
        umbrella=umbrella, withdrawn=total(gone) if gone else None, pull_request=pull
    )


def _urgency(row: TicketRow) -> tuple[int, bool]:
    return _URGENCY.get(row.standing) or row.standing.exit, row.stopped != "fleet"


def _why_stopped(rows: Sequence[TicketRow], fleet: Mapping[str, Member]) -> Iterator[str]:
    """Of those that were stopped together the last speaks, since it knew all that was spent."""
    for row in (row for row in rows if row.stopped != "fleet"):
        yield f"{row.id} is {'stopped' if row.stopped else row.standing}."
    stops = ((fleet[row.id].state.history.stop, row) for row in rows if row.stopped == "fleet")
    if together := [(stop.time or "", row.because) for stop, row in stops if stop]:
        _, said = max(together)
        yield said[:1].upper() + said[1:]


def ticket_row(
    member: Member, fleet: Mapping[str, Member], again: str, turn: Turn | None = None
) -> TicketRow:
    state = member.state
    plans, attempts, last = state.plans, state.history.attempts, state.history.last
    standing = turn.standing if turn else state.standing
    said = (turn and turn.error) or because(state, standing)
    if member.error:
        standing, said = Standing.ERROR, member.error
    if standing == Standing.READY and (reason := held_by(member, fleet)):
        standing, said = Standing.WAITING, f"it is held back: {reason}."
    judged = next((a for a in reversed(attempts) if _judgment(member, a)), None)
    is_escalated = standing == Standing.PARKED and last and last.phase == plans.graph.at_ceiling
    report = last.artifact if last and is_escalated else None
    is_stopped = standing == Standing.PARKED and state.position.cause == "stop"
    stop = state.history.stop if is_stopped else None
    return TicketRow(
        member.id,
        state.repo,
        standing,
        said,
        attempts=len(
            {a.during for a in attempts if a.phase == "implement" and plans.is_charged(a)}
        ),
        uncharged=sum(not plans.is_charged(a) or a.verdict == "RESPECIFY" for a in attempts),
        happened=happened(member) or ("no rejection" if attempts else "not started"),
        verdict=_judgment(member, judged) if judged else None,
        commit=judged.commit if judged else None,
        spent=state.position.spent,
        benign=member.benign,
        report=shown(state.tree / report) if report else None,
        resume=_way_on(state, stop, again) if state.position.stopped and not member.error else None,
        flaky=_facts("flaky", *attempts),
        excused=_facts("excused", member.last("verify", "merge")),
        accepted_commit=member.accepted_commit,
        diagnosis=diagnosis_row(member),
        stopped=None if not stop else "alone" if stop.needs_resume else "fleet",
    )


def _way_on(state: State, stop: Decision | None, again: str) -> str:
    if not stop or stop.needs_resume:
        return next_command(state)
    if stop.whole_fleet and stop.limit == BUDGET:  # in place of one that is spent too
        return re.sub(r" -budget \S+", "", again) + ' -budget "..."'
    return again


def _facts(key: str, *attempts: Attempt | None) -> list[str]:
    """What they list under `key`, each thing once."""
    lists = (attempt.facts.get(key) for attempt in attempts if attempt)
    return list(dict.fromkeys(str(x) for found in lists if type(found) is list for x in found))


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
    panel = reviewers(member.state.plans)
    stopped = {d.after for d in member.state.history.decisions if d.kind == STOP and not d.limit}
    for attempt in member.state.history.attempts:
        phase, verdict = attempt.phase, attempt.verdict
        latest[phase] = verdict
        if phase == "implement" and member.state.plans.is_charged(attempt):
            models.append(attempt.model)
        if attempt.outcome == INTERRUPTED and attempt.file in stopped:
            yield f"{phase} stopped"
        elif attempt.outcome:
            is_launch = attempt.outcome == BLOCKED and not attempt.by_command
            yield f"{'launch' if is_launch else phase} {attempt.outcome}"
        elif (phase, verdict) == ("decide", "PASS"):
            yield f"PASS on {models[-1]}" if len(set(models)) > 1 else "PASS"
        elif phase == "decide":
            failed = [name for name in panel if latest.pop(name, None) == "FAIL"]
            yield f"{failed[0] if len(failed) == 1 else 'reviewers'} FAIL"
        elif words := _WORDS.get((phase, attempt.result)):
            yield words
