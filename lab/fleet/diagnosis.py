"""What `diagnose` said of a ticket, and how the rewrite that it proposes differs from it."""

from collections.abc import Iterator
from pathlib import Path
from shlex import join

from lab.core.record import Attempt
from lab.fleet.member import Member, fleet_command
from lab.formats import LabError, brief
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket, read_ticket
from lab.store.files import names_in, shown
from lab.views.fleet import DiagnosisRow

DIAGNOSE = "diagnose"
_HEADER = ("after", "files", "frozen", "tests", "steps", "wall", "issue")


def proposal(member: Member) -> Attempt | None:
    """The diagnosis whose artifact is a rewrite, until the work goes on with it or without."""
    for event in reversed(member.state.history.events):
        if not isinstance(event, Attempt):
            if event.goes_to and event.goes_to[1] != member.state.plans.graph.at_ceiling:
                return None
        elif event.phase != member.state.plans.graph.at_ceiling:
            return event if (event.phase, event.verdict) == (DIAGNOSE, "TICKET") else None
    return None


def diagnosis_row(member: Member) -> DiagnosisRow | None:
    if not (said := member.last(DIAGNOSE)):
        return None
    row, last = DiagnosisRow(said.result, said.table), member.state.history.attempts[-1]
    if not (member.state.position.stopped and proposal(member)):
        return row
    return row._replace(
        rewrite=shown(member.state.tree / said.artifact),
        differences=last.facts.get("differences", []),
        adopt=adoption(member, said),
    )


def adoption(member: Member, diagnosis: Attempt) -> str:
    """The command that puts the rewrite in the ticket's place, and then asks for consent."""
    state = member.state
    file = state.lab.root / member.terms.folder
    if file.is_dir():
        names = (name for name in names_in(file) if name.lower() == f"{member.id}.md".lower())
        file /= next(names, f"{member.id}.md")
    copy = join(("cp", shown(state.tree / diagnosis.artifact), shown(file)))
    return f"{copy} && {fleet_command(state.lab, member.fleet, {member.id: member})}"


def differences(old: Ticket, rewrite: Path, steps: str | None = None) -> list[str]:
    """In all that the lab reads of a ticket. Each goes on from "the rewrite"."""
    try:
        new = read_ticket(rewrite, steps)
    except LabError as error:
        return [f"is no valid ticket: {str(error).removeprefix(shown(rewrite.parent) + '/')}"]
    return differences_of(old, new)


def differences_of(old: Ticket, new: Ticket) -> list[str]:
    return [*_in_header(old, new), *_in_gates(old, new), *_in_oath(old, new)]


def _in_header(old: Ticket, new: Ticket) -> Iterator[str]:
    def told(ticket: Ticket, key: str) -> str:
        value = getattr(ticket, key)
        if not value:
            return "any file" if key == "files" else "none"
        return f"[{', '.join(sorted(value))}]" if isinstance(value, tuple) else str(value)

    for key in _HEADER:
        if told(old, key) != told(new, key):
            yield f"changes `{key}` from {told(old, key)} to {told(new, key)}"


def _in_gates(old: Ticket, new: Ticket) -> Iterator[str]:
    before, after = ({_meaning(gate): gate.id for gate in each.gates} for each in (old, new))
    for meaning in (meaning for meaning in before if meaning not in after):
        yield f"drops the gate {before[meaning]} {meaning}"
    # An added gate may be a command, which the lab would run.
    for meaning in (meaning for meaning in after if meaning not in before):
        yield f"adds the gate {after[meaning]} {meaning}"


def _meaning(gate: Gate) -> str:
    """Without its number, since a gate that is only renumbered is the same."""
    return gate.told.removeprefix(f"{gate.id} ") if gate.check else f'"{brief(gate.text, 10_000)}"'


def _in_oath(old: Ticket, new: Ticket) -> Iterator[str]:
    kept = {(each.text, each.prose) for paragraph in new.oath for each in paragraph}
    for sentence in (each for paragraph in old.oath for each in paragraph):
        if (sentence.text, sentence.prose) not in kept:
            yield f'drops from the oath "{sentence.text}"'
