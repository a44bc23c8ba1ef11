"""The tickets' files, watched while the fleet runs. What runs is still the consented text."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from lab.fleet.intake import Intake, ticket_files
from lab.fleet.member import Member
from lab.fleet.order import startable
from lab.formats import LabError, decode, limits
from lab.gates.ticket.reader import Ticket
from lab.store.files import read_bytes, shown
from lab.store.state import State
from lab.turn.invocation import invoke
from lab.turn.progress import Tell


class Folder:
    """`notes` says of each ticket how its file now differs. Each is told when it first holds."""

    def __init__(self, intake: Intake, again: str, tell: Tell) -> None:
        self.intake, self.again, self.tell = intake, again, tell
        self.tickets = {f"{intake.name}.{id}": intake.tickets[id] for id in intake.unmerged}
        self.stamps: dict[str, tuple[int, ...] | None] = {}
        self.notes: dict[str, str] = {}

    def schedule(
        self, free: list[State], states: Collection[State], running: Collection[str]
    ) -> Iterator[State]:
        """As `startable`, less those that were deleted before they began."""
        for state in states:
            self._look(state, state.repo in running)
        return startable([state for state in free if not self._is_dropped(state)], states, running)

    def dropped(self, members: Mapping[str, Member]) -> list[Member]:
        """Not withdrawn at once, since a file may be away for a moment, as in a `git stash`."""
        live = [member for member in members.values() if member.consented and not member.error]
        gone = [member for member in live if self._is_dropped(member.state)]
        return gone if len(gone) < len(live) else []

    def remarks(self, members: Mapping[str, Member]) -> Iterator[str]:
        """For the morning's reader, who did not see the notes go by."""
        for member in (m for m in members.values() if m.state.repo in self.notes):
            ticket = self.tickets[member.state.repo]
            if member.withdrawn:
                yield f"{ticket.file} left the folder before it began, so it is withdrawn."
            else:
                change = "was edited" if self.stamps[member.state.repo] else "left the folder"
                yield f"{ticket.file} {change} in the night. Its work is for the text before that."
        known = {ticket.path for ticket in self.intake.tickets.values()}
        for file in (file for file in ticket_files(self.intake.path) if file not in known):
            yield f"{shown(file)} was added in the night. To consent to it: {self.again}"

    def _is_dropped(self, state: State) -> bool:
        is_gone = state.repo in self.tickets and self.stamps.get(state.repo, ()) is None
        return is_gone and not state.history.has_begun

    def _look(self, state: State, is_running: bool) -> None:
        repo, ticket = state.repo, self.tickets.get(state.repo)
        if not ticket or (stamp := _stamp(ticket.path)) == self.stamps.get(repo, ()):
            return
        self.stamps[repo], before = stamp, self.notes.pop(repo, None)
        if Member(state).merged:
            return
        stop = invoke(state.lab, "stop", repo)
        if stamp is None and (is_running or state.history.has_begun):
            note = f"has left the folder, but its work has begun, and goes on. To end it: {stop}"
        elif stamp is None:
            note = "has left the folder, so it will not start."
        elif _is_edited(ticket):
            note = (
                "was edited, but its work goes on under the text that you consented to. To start "
                f"afresh with the new one: {invoke(state.lab, 'stop', self.intake.name)} && "
                f"{self.again} -yes"
            )
        else:
            return
        self.notes[repo] = f"{ticket.file} {note}"
        if self.notes[repo] != before:
            self.tell(self.notes[repo])


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns


def _is_edited(ticket: Ticket) -> bool:
    try:
        return decode(read_bytes(ticket.path, limits.MIB), ticket.file) != ticket.text
    except LabError:
        return True
