"""What a run would do: for `-show`, and for the person who is asked to consent."""

from itertools import combinations

from lab.agents.readiness import billing
from lab.core.cost import dollars
from lab.fleet.intake import Intake
from lab.fleet.report import Row, fleet_row, summary, ticket_row, unstarted_row
from lab.fleet.scope import overlap
from lab.formats.codes import Exit
from lab.formats.wording import counted
from lab.store.files import shown

# specify, implement, adversary and review
_FEWEST = 4


def preview_row(intake: Intake, code: Exit, again: str) -> Row:
    """`code` is its standing if any ticket needs consent."""
    members, pending = intake.members, intake.pending
    kept = {id: m for id, m in members.items() if id in intake.tickets or m.merged}
    if pending:
        tickets = [
            ticket_row(members[id], kept) if id in members else unstarted_row(intake.name, id)
            for wave in intake.waves
            for id in wave
        ]
        for row in (row for row in tickets if row["id"] in pending):
            because = f"it needs consent ({pending[row['id']]})."
            row |= {"standing": code.word, "exit": int(code), "because": because}
        said = f"nothing starts without consent to {counted(len(pending), 'ticket')}."
        row = summary(intake.name, code, said, f"{again} -yes", intake.waves, tickets)
    else:
        row = fleet_row(intake.lab, intake.name, kept, again=again)
    return row | _launches(intake)


def _launches(intake: Intake) -> Row:
    settings, graph = intake.settings, intake.plans.graph
    phases = [phase for phase in intake.plans.rank if intake.plans.plans[phase].uses_agent]
    ids = intake.unmerged or list(intake.tickets)
    agents = list(dict.fromkeys(settings.agent(intake.choice(id, "agent")).name for id in ids))

    def models(id: str, phase: str) -> tuple[str | None, ...]:
        chosen = intake.choice(id, "model")
        return (chosen,) if chosen else settings.models.get(phase) or (settings.model,)

    def cycles_left(id: str) -> int:
        if id not in intake.members or intake.is_edited(id):
            return graph.ceiling
        position = intake.members[id].state.position
        return 0 if position.stopped else position.ceiling - position.cycle + 1

    ladders = {phase: dict.fromkeys(models(id, phase) for id in ids) for phase in phases}
    bills = (billing(settings, agent, models(ids[0], graph.start)[0]) for agent in agents)
    # Every phase may use all its tries, in every redo of every cycle.
    each_cycle = len(phases) * graph.tries * (graph.redos + 1)
    return {
        "agent": ", ".join(agents),
        "models": {
            phase: [m for rungs in found for m in rungs] for phase, found in ladders.items()
        },
        "billing": ", ".join(filter(None, bills)) or None,
        "max_launches": sum(map(cycles_left, intake.unmerged)) * each_cycle,
    }


def preview_text(intake: Intake, row: Row) -> str:
    def labelled(id: str) -> str:
        label = intake.pending.get(id) if id in intake.unmerged else "merged"
        return f"{id} ({label})" if label and intake.members else id

    tickets, budget = intake.tickets, intake.settings.budget_usd
    lines = [f"{intake.name}: {counted(len(tickets), 'ticket')} on {shown(intake.source.public)}"]
    if intake.source.path is None or intake.source.is_plain_folder:
        lines.append("That is no git repository on this machine, so `accept` will need -into DIR.")
    for number, wave in enumerate(intake.waves, 1):
        lines.append(f"Wave {number}: {', '.join(map(labelled, wave))}")
        shared = {
            id
            for a, b in combinations(wave, 2)
            if overlap(tickets[a].files, tickets[b].files)
            for id in (a, b)
        }
        if shared:
            lines.append(
                f"  These take turns where their files overlap: {', '.join(sorted(shared))}"
            )
    lines.append(
        f"Agent: {row['agent']}" + (f", billed to {row['billing']}" if row["billing"] else "")
    )
    lines.append("Models:")
    for phase, ladder in row["models"].items():
        lines.append(f"  {phase}: {', '.join(model or 'the default' for model in ladder)}")
    lines.append(
        f"At most {row['max_launches']} launches of the agent, if every try and redo is used; "
        f"{_FEWEST} for a ticket that passes at once. A blocked launch is not counted."
    )
    lines.append(
        "No budget is set: budget_usd in lab.yaml limits each ticket."
        if budget is None
        else f"Budget: {dollars(budget)} for each ticket."
    )
    return "\n".join(lines)
