"""`fleet -publish`: the issues' comments through the night, and the pull request at its end."""

import os
import time
from contextlib import suppress

from lab.core.position import Standing
from lab.fleet.intake import Intake
from lab.fleet.member import Member, holding_fleet, is_ticket, read_fleet
from lab.fleet.report import fleet_row
from lab.fleet.survey import with_files
from lab.forge.address import Address, parse_address
from lab.forge.publishing.comments import comment_on, commented, put_comments
from lab.forge.publishing.destination import Destination
from lab.forge.publishing.draft import draft_of
from lab.forge.publishing.send import connect, send
from lab.forge.web import Forbidden
from lab.formats import LabError
from lab.store.files import shown
from lab.store.state import State
from lab.turn.driver import BRIEFLY, NEVER
from lab.turn.progress import Tell
from lab.views.fleet import FleetRow

_REST = 60.0


def intent(intake: Intake, to: Destination) -> list[str]:
    """What a person consents to. The texts are not known until the work is done."""
    addresses = (parse_address(ticket.issue or "") for ticket in intake.tickets.values())
    issues = {each for each in addresses if each and each.is_issue_on(to.address)}
    said = (
        f"At the end, {to.branch} is pushed to {shown(to.origin.public)}, with a pull request on "
        f"{to.address.home}."
    )
    if issues:
        said += f" Each ticket's issue gets a comment as the work goes on: {len(issues)} in all."
    pin = next((member.pin for member in intake.members.values()), "HEAD")
    return [said, *to.cautions(pin)]


class Correspondent:
    """Made before anything is launched, so that a bad token costs no night."""

    def __init__(self, intake: Intake, to: Destination, tell: Tell) -> None:
        self.intake, self.to, self.tell = intake, to, tell
        self.forge = connect(to, tell)
        self.forge.web.patience = NEVER  # the driver waits for each request of the night
        _refuse_shared_token(intake, self.forge.token.value)
        self.fleet: dict[str, Member] = {}
        self.sent: dict[Address, str] = {}
        self.behind: set[str] = set()
        self.resting_until = 0.0

    def hear(self, state: State) -> None:
        """After a failure it rests, since each try could hold the driver up."""
        if not is_ticket(state):
            return
        member = Member(state)
        self.behind.add(member.id)
        try:
            self.fleet = (self.fleet or self._read()) | {member.id: member}
            if time.monotonic() >= self.resting_until:
                self._catch_up()
        except LabError as error:
            self.resting_until = time.monotonic() + _REST
            self.tell(f"A comment is put off, and the fleet goes on. {error}")

    def _catch_up(self) -> None:
        for issue, members in commented(self.fleet, self.to.address).items():
            if self.behind.isdisjoint(member.id for member in members):
                continue
            comment = comment_on(issue, members, self.fleet, self.to.branch)
            if self.sent.get(issue) != comment.body:
                with suppress(Forbidden):  # the end of the night will say so
                    put_comments(self.forge, [comment])
                self.sent[issue] = comment.body
        self.behind.clear()

    def close(self, row: FleetRow, again: str) -> FleetRow:
        """A person who stopped the fleet gets its comments brought up to date, and no push."""
        lab, name = self.intake.lab, self.intake.name
        self.forge.web.patience = BRIEFLY
        try:
            with holding_fleet(lab, name):
                draft = draft_of(fleet := self._read(), self.to)
                stops = filter(None, (m.state.history.stop for m in fleet.values() if m.consented))
                if any(stop.whole_fleet and not stop.limit for stop in stops):
                    sent = send(draft._replace(merges=()), fleet, self.forge)
                    said = "Nothing was pushed, since the fleet was stopped."
                else:
                    sent = send(draft, fleet, self.forge)
                    said = sent.because
        except LabError as error:
            because = f"{row.because} It is not all published: {error}"
            step = f"{again} -yes" if self.intake.needs_consent else again
            return row._replace(standing=Standing.of(error), because=because, next=step)
        notes = [*row.notes, *sent.notes, said]
        if row.standing == Standing.WAITING:  # for `accept`, which is no longer owed
            row = with_files(fleet_row(lab, name, fleet := self._read(), again=again), fleet)
        return row._replace(notes=notes, pull_request=sent.pull_request)

    def _read(self) -> dict[str, Member]:
        return read_fleet(self.intake.lab, self.intake.name, self.intake.settings)


def _refuse_shared_token(intake: Intake, token: str) -> None:
    credentials = (name for agent in intake.agents for name in agent.credentials)
    for name in (*intake.settings.pass_env, *credentials):
        if token in os.environ.get(name, ""):
            raise LabError(
                f"lab.yaml hands {name} to an agent, and it holds the token that publishes. "
                "Give the agent a token of its own, which cannot push."
            )
