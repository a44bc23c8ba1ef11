"""Where a fleet stands and what each ticket took, as data for `fleet -json` and as text."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from lab.core.cost import FREE, Usage, total
from lab.core.position import Standing
from lab.formats import brief, counted, listed
from lab.formats.table import aligned
from lab.views.position import exit_status

_HEADS = ("ticket", "attempts", "uncharged", "what happened", "verdict at commit", "cost")
_NAMES, _FILES = 5, 12
LARGE_BYTES = 500_000


class FileRow(NamedTuple):
    """One file of a ticket's commit. It is `large` if that is how much it has grown."""

    path: str
    change: str
    bytes: int
    binary: bool
    large: bool

    @property
    def size(self) -> str:
        for unit, factor in (("MB", 1e6), ("kB", 1e3)):
            if self.bytes >= factor:
                return f"{self.bytes / factor:.1f} {unit}"
        return "" if self.change == "removed" else f"{self.bytes} B"

    @property
    def remark(self) -> str:
        return " and ".join(word for word in ("large", "binary") if getattr(self, word))


class DiagnosisRow(NamedTuple):
    """What `diagnose` said. The rest is there while a ticket is parked with a proposed rewrite.

    `differences` are those that the lab can find, and `adopt` is the command that takes it.
    """

    verdict: str
    table: str
    rewrite: str | None = None
    differences: Sequence[str] = []
    adopt: str | None = None


class TicketRow(NamedTuple):
    """One ticket. `commit` is the one that was judged; `report` and `resume` are for a park.

    `stopped` says whether that park is a stop of this ticket alone, or one that `fleet` lifts.
    """

    id: str
    repo: str
    standing: Standing
    because: str
    attempts: int = 0
    uncharged: int = 0
    happened: str = "not started"
    verdict: str | None = None
    commit: str | None = None
    spent: Usage = FREE
    benign: Sequence[str] = ()
    report: str | None = None
    resume: str | None = None
    flaky: Sequence[str] = ()
    excused: Sequence[str] = ()
    changes: Sequence[FileRow] = ()
    accepted_commit: str | None = None
    diagnosis: DiagnosisRow | None = None
    stopped: Literal["alone", "fleet"] | None = None


class UmbrellaRow(NamedTuple):
    """The umbrella check's last round, of these `tickets`. `spent` is for all its rounds."""

    repo: str
    standing: Standing
    because: str
    tickets: Sequence[str] = ()
    spent: Usage = FREE
    verdict: str | None = None
    table: str | None = None
    commit: str | None = None
    report: str | None = None

    @property
    def happened(self) -> str:
        return f"read {counted(len(self.tickets), 'ticket')}" if self.verdict else "no verdict"

    @property
    def remark(self) -> str:
        if not self.verdict:
            return f"The umbrella check has no verdict, which blocks nothing: {self.because}"
        aside = "" if self.verdict == "PASS" else ", which blocks nothing"
        why = f": {brief(self.table, 700)}" if self.table else "."
        said = f"The umbrella check said {self.verdict}{aside}{why}"
        return said if self.standing == Standing.FINISHED else f"{said} ({self.because})"


class FleetRow(NamedTuple):
    """One fleet. `next` is the command that goes on. `withdrawn` is what such tickets spent."""

    fleet: str
    standing: Standing
    because: str
    next: str
    branch: str
    waves: Sequence[Sequence[str]] = ()
    tickets: Sequence[TicketRow] = ()
    follow_ups: Sequence[str] = ()
    notes: Sequence[str] = ()
    umbrella: UmbrellaRow | None = None
    withdrawn: Usage | None = None
    pull_request: str | None = None

    @property
    def spent(self) -> Usage:
        parts = [row.spent for row in (*self.tickets, self.umbrella) if row]
        return total([*parts, self.withdrawn] if self.withdrawn else parts)

    @property
    def caveats(self) -> list[str]:
        """What the gates let pass. Tickets share a base, so one line speaks for them all."""
        flaky = [name for ticket in self.tickets for name in ticket.flaky]
        excused = [name for ticket in self.tickets for name in ticket.excused]
        lines = [brief(note, 700) for note in self.notes]
        if flaky:
            lines.append(f"Flaky, and not charged: {_some(flaky)}")
        if excused:
            lines.append(
                f"Excused, as they failed or were skipped before the work: {_some(excused)}"
            )
        return lines


def _some(names: Sequence[str]) -> str:
    return listed((brief(name, 120) for name in dict.fromkeys(names)), _NAMES)


def fleet_data(row: FleetRow) -> dict[str, Any]:
    tickets = [_ticket_data(ticket) for ticket in row.tickets]
    return _data(row) | {"tickets": tickets, "umbrella": row.umbrella and _data(row.umbrella)}


def _ticket_data(ticket: TicketRow) -> dict[str, Any]:
    changes = [file._asdict() for file in ticket.changes]
    diagnosis = ticket.diagnosis and ticket.diagnosis._asdict()
    return _data(ticket) | {"changes": changes, "diagnosis": diagnosis}


def _data(row: FleetRow | TicketRow | UmbrellaRow) -> dict[str, Any]:
    keys = {key: value for key, value in row._asdict().items() if key not in ("spent", "withdrawn")}
    cost = {"cost_usd": row.spent.cost_usd, "cost_partial": row.spent.partial}
    return keys | cost | {"exit": exit_status(row.standing)}


def ledger_text(row: FleetRow) -> str:
    attempts = sum(ticket.attempts for ticket in row.tickets)
    uncharged = sum(ticket.uncharged for ticket in row.tickets)
    sums = "total", str(attempts), str(uncharged), "", "", row.spent.cost_text
    cells = [*map(_cells, row.tickets)]
    remarks = [line for ticket in row.tickets for line in _remarks(ticket)]
    if row.withdrawn:
        cells.append(("(withdrawn)", "", "", "", "", row.withdrawn.cost_text))
    if check := row.umbrella:
        cells.append(("(umbrella)", "", "", check.happened, _outcome(check), check.spent.cost_text))
        remarks += [check.remark, *([f"  Its report: {check.report}"] if check.report else [])]
    table = aligned([_HEADS, *cells, sums])
    remarks += row.caveats
    remarks += [f"A follow-up, not started: {path}" for path in row.follow_ups]
    return "\n\n".join(filter(None, ("\n".join(table), files_text(row), "\n".join(remarks))))


def files_text(row: FleetRow) -> str:
    """What `accept` would bring. A large or binary file is never left out."""
    cells, odd = [], []
    for ticket in row.tickets:
        files = [file for at, file in enumerate(ticket.changes) if at < _FILES or file.remark]
        cells += [(ticket.id, f.change, f.size, brief(f.path), f.remark.upper()) for f in files]
        if more := len(ticket.changes) - len(files):
            cells.append((ticket.id, "", "", f"and {counted(more, 'more file')}", ""))
        odd += [f"{brief(file.path)} ({file.remark}, {file.size})" for file in files if file.remark]
    if not cells:
        return ""
    lines = [f"The files of {row.branch}:", *(f"  {line}" for line in aligned(cells))]
    return "\n".join(lines + [f"Look at these: {listed(odd, _NAMES)}"] * bool(odd))


def standing_text(row: FleetRow) -> str:
    step = "" if row.standing == Standing.FINISHED else f"\nNext: {row.next}"
    return f"{row.fleet} is {row.standing}: {row.because}{step}"


def _cells(ticket: TicketRow) -> tuple[str, ...]:
    counts = str(ticket.attempts), str(ticket.uncharged)
    return ticket.id, *counts, ticket.happened, _outcome(ticket), ticket.spent.cost_text


def _outcome(row: TicketRow | UmbrellaRow) -> str:
    words = [f"{row.verdict} at {(row.commit or '')[:12]}"] if row.verdict else []
    if row.standing != Standing.FINISHED:
        words.append("stopped" if isinstance(row, TicketRow) and row.stopped else row.standing)
    return ", ".join(words) or "-"


def _remarks(ticket: TicketRow) -> Iterator[str]:
    for why in ticket.benign:
        yield f"{ticket.id}: a suspect change was adjudicated BENIGN: {brief(why, 700)}"
    if ticket.stopped == "fleet":  # the fleet's last lines say it once for all
        return
    if ticket.standing != Standing.FINISHED:
        yield f"{ticket.id} is {ticket.standing}: {ticket.because}"
    if ticket.report:
        yield f"  Its report: {ticket.report}"
    if (diagnosis := ticket.diagnosis) and diagnosis.rewrite:
        yield from (f"  Take care: the rewrite {each}" for each in diagnosis.differences)
        yield f"  To adopt the rewrite, once you have read it: {diagnosis.adopt}"
        yield f"  To go on without it: {ticket.resume}"
    elif ticket.resume:
        yield f"  To go on: {ticket.resume}"
