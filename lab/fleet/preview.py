"""What a run would do: for `-show`, and for the person who is asked to consent."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from shlex import join
from typing import Literal, NamedTuple, TypedDict

from lab.agents.access import billing
from lab.agents.confinement import missed_sandbox
from lab.core.cost import dollars
from lab.core.position import Standing
from lab.fleet.closing import umbrella_cost
from lab.fleet.drift import drift_of
from lab.fleet.intake import Intake
from lab.fleet.launches import launches_ahead
from lab.fleet.member import branch_of
from lab.fleet.report import fleet_row, ticket_row
from lab.fleet.scope import overlap
from lab.fleet.survey import with_files
from lab.formats import LabError, brief, counted
from lab.gates.project import read_gates
from lab.gates.ticket.reader import Ticket
from lab.store.files import shown
from lab.store.settings import Settings
from lab.turn.allowance import Allowance, cost_of
from lab.turn.invocation import as_flags
from lab.views.fleet import FleetRow, TicketRow

Origin = Literal["lab.yaml", "detected", "not yet detected"]


class Sworn(TypedDict):
    sentences: int
    steps: str | None


class Understood(TypedDict):
    """What a ticket is held to, as the lab read it."""

    gates: list[str]
    oath: Sworn | None
    human_gates: list[str]
    files: list[str]


class Outlook(NamedTuple):
    """Who is launched, how often, and to what gates: the further keys of `-json`."""

    agent: str
    models: dict[str, list[str | None]]
    billing: str | None
    max_launches: int
    project_gates: list[str]
    project_gates_from: Origin
    understood: dict[str, Understood]
    usual_launches: int
    repairs: int
    agent_for: dict[str, str]
    unsandboxed: str | None


def preview_row(
    intake: Intake, standing: Standing, again: str, updates: bool, allowance: Allowance
) -> FleetRow:
    """`standing` is the fleet's if any ticket needs consent."""
    row, members = _as_recorded(intake, standing, again, updates), intake.members
    if not intake.pending and _lifts_a_limit(intake, allowance):
        said = "it was stopped at a limit, and this command lets it go on."
        row = row._replace(standing=Standing.READY, because=said, next=again)
    drift = None
    with suppress(LabError):  # a run says what is wrong with the source
        drift = drift_of(members, intake.repository) if members else None
    if drift and updates and not intake.pending:
        row = row._replace(standing=Standing.READY, next=f"{again} -update")
    if drift and (updates or drift.is_followed(members, bool(intake.unmerged))):
        row = row._replace(notes=[*row.notes, drift.following("will follow")])
    elif drift and (drift.outside or intake.unmerged):
        row = row._replace(notes=[*row.notes, drift.warning(again)])
    return with_files(row, members)


def _lifts_a_limit(intake: Intake, allowance: Allowance) -> bool:
    states = [member.state for member in intake.members.values()]
    stops = (member.state.history.stop for member in intake.members.values() if member.consented)
    is_halted = any(stop and stop.limit for stop in stops)
    return is_halted and not allowance._replace(besides=umbrella_cost(intake)).reached(states)


def _as_recorded(intake: Intake, standing: Standing, again: str, updates: bool) -> FleetRow:
    name, members, pending = intake.name, intake.members, intake.pending
    kept = {id: m for id, m in members.items() if id in intake.tickets or m.is_done}
    step = " ".join((again, *as_flags(update=updates, yes=True)))
    if not pending:
        whole = fleet_row(intake.lab, name, kept, again=again)
        if intake.needs_consent:
            said = f"{whole.because} Nothing is published without consent."
            return whole._replace(standing=standing, because=said, next=step)
        return whole
    tickets = []
    for id in (id for wave in intake.waves for id in wave):
        row = TicketRow(id, f"{name}.{id}", standing, "")
        if id in members:
            row = ticket_row(members[id], kept, again)
        if id in pending:
            row = row._replace(standing=standing, because=f"it needs consent ({pending[id]}).")
        tickets.append(row)
    said = f"nothing starts without consent to {counted(len(pending), 'ticket')}."
    return FleetRow(name, standing, said, step, branch_of(name), intake.waves, tickets)


def outlook(intake: Intake) -> Outlook:
    casts = intake.casts()
    ladders = {phase: dict.fromkeys(ladder for _, ladder in cast) for phase, cast in casts.items()}
    agents = {agent.name: (agent, ladder[0]) for cast in casts.values() for agent, ladder in cast}
    bills = {name: bill for name, cast in agents.items() if (bill := billing(*cast))}
    given = intake.settings.agent_for
    first = (a.name for phase, cast in casts.items() for a, _ in cast if phase not in given)
    launches = launches_ahead(intake)
    return Outlook(
        ", ".join(dict.fromkeys(first)),
        {phase: [model for rungs in found for model in rungs] for phase, found in ladders.items()},
        "; ".join(f"{b} for {n}" if len(agents) > 1 else b for n, b in bills.items()) or None,
        launches.most,
        [gate.told for gate in intake.project_gates or ()],
        _origin(intake),
        {id: _understood(intake.tickets[id]) for id in intake.unmerged},
        launches.usual,
        (intake.ceiling or intake.plans.graph.ceiling) - 1,
        {phase: given[phase] for phase in casts if phase in given},
        next(filter(None, (missed_sandbox(agent) for agent, _ in agents.values())), None),
    )


def _origin(intake: Intake) -> Origin:
    if intake.settings.section(read_gates) is not None:
        return "lab.yaml"
    return "not yet detected" if intake.suites is None else "detected"


def _understood(ticket: Ticket) -> Understood:
    oath = Sworn(sentences=sum(map(len, ticket.oath)), steps=ticket.steps)
    return Understood(
        gates=[gate.told for gate in ticket.ladder],
        oath=oath if ticket.oath else None,
        human_gates=[f"{gate.id} {gate.text}" for gate in ticket.gates if not gate.check],
        files=list(ticket.files),
    )


def _variables(settings: Settings) -> list[str]:
    """Names alone, since a value may hold a password."""
    names = dict.fromkeys((*settings.env, *settings.pass_env))
    valued = {*settings.env, *os.environ}
    return [name if name in valued else f"{name} (not set in this shell)" for name in names]


def _project_lines(ahead: Outlook) -> Iterator[str]:
    origin = ahead.project_gates_from
    if ahead.project_gates:
        whence = "from lab.yaml" if origin == "lab.yaml" else "as detected"
        yield f"The project's gates, which hold every ticket, {whence}:"
        yield from (f"  {told}" for told in ahead.project_gates)
    elif origin == "lab.yaml":
        yield "The project has no gates: lab.yaml turns them off."
    elif origin == "detected":
        yield "The project has no gates: no test suite was detected, and lab.yaml has no `gates`."
    else:
        yield "The project's test suite will be detected once it is cloned, and hold every ticket."


def _ticket_lines(id: str, ticket: Understood) -> Iterator[str]:
    yield f"Ticket {id}:"
    yield from (f"  {told}" for told in ticket["gates"])
    if oath := ticket["oath"]:
        yield f"  an oath of {counted(oath['sentences'], 'sentence')}; steps: {oath['steps']}"
    if not (ticket["gates"] or oath):
        yield "  no gate of its own that the lab runs"
    yield from (f"  for the reviewers: {brief(told, 80)}" for told in ticket["human_gates"])
    yield f"  files: {', '.join(ticket['files']) or 'any'}"


def preview_text(intake: Intake, ahead: Outlook, allowance: Allowance) -> str:
    pending, unmerged = intake.pending, intake.unmerged

    def labelled(id: str) -> str:
        label = pending.get(id) if id in unmerged else "merged"
        return f"{id} ({label})" if label and intake.members else id

    tickets = intake.tickets
    lines = [f"{intake.name}: {counted(len(tickets), 'ticket')} on {shown(intake.source.public)}"]
    if intake.prefix:
        top = shown(intake.repository.public)
        lines.append(f"The repository is {top}. Agents and gates start in {intake.prefix}")
    if not intake.repository.local:
        lines.append("That is no git repository on this machine, so `accept` will need -into DIR.")
    for number, wave in enumerate(intake.waves, 1):
        lines.append(f"Wave {number}: {', '.join(map(labelled, wave))}")
        shared = set()
        for a, b in combinations(wave, 2):
            if overlap(tickets[a].files, tickets[b].files):
                shared |= {a, b}
        if shared:
            ids = ", ".join(sorted(shared))
            lines.append(f"  These take turns where their files overlap: {ids}")
    if intake.settings.setup:
        lines.append(f"Setup: {join(intake.settings.setup)}")
    if variables := _variables(intake.settings):
        lines.append(f"Variables: {', '.join(variables)}")
    lines += _project_lines(ahead)
    for id, understood in ahead.understood.items():
        lines += _ticket_lines(id, understood)
    lines.append(
        f"Agent: {ahead.agent}" + (f", billed to {ahead.billing}" if ahead.billing else "")
    )
    lines += filter(None, [ahead.unsandboxed])
    lines.append("Models:")
    for phase, ladder in ahead.models.items():
        who = f" (agent {ahead.agent_for[phase]})" if phase in ahead.agent_for else ""
        lines.append(f"  {phase}: {', '.join(model or 'the default' for model in ladder)}{who}")
    lines.append(
        f"Usually {counted(ahead.usual_launches, 'launch', 'launches')} of an agent: that is if "
        f"every ticket passes at once. Each may have {counted(ahead.repairs, 'repair')}."
    )
    lines.append(
        f"At most {ahead.max_launches} launches, if every repair, try and redo is used. "
        "A blocked launch is not counted."
    )
    return "\n".join((*lines, *_bounds(intake, allowance)))


def _bounds(intake: Intake, allowance: Allowance) -> Iterator[str]:
    each = intake.settings.budget_usd
    if allowance.budget is not None:
        spent = cost_of(member.state for member in intake.members.values()) + umbrella_cost(intake)
        so_far = f", of which {dollars(spent)} is spent" if spent else ""
        yield f"Budget: {dollars(allowance.budget)} for the whole fleet{so_far}."
    if each is not None:
        yield f"Budget: {dollars(each)} for each ticket."
    if allowance.budget is None and each is None:
        yield "No budget is set: -budget limits the fleet, and budget_usd in lab.yaml each ticket."
    if allowance.seconds:
        yield f"Nothing is launched after {allowance.deadline_text}."
