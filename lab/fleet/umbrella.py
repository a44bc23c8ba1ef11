"""The umbrella check, which reads all of a fleet's tickets against its whole diff.

It has a ledger of its own. Each round is a consent there, which names the tickets and the commit
to read. A round is owed only for a ticket that none has read, so an update alone opens none.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile

from lab.core.cost import Usage
from lab.core.plan import FINISH
from lab.core.position import Standing, account
from lab.core.record import CONSENT, WITHDRAW, Attempt
from lab.fleet.member import UMBRELLA, Member, home_of
from lab.formats import LabError
from lab.git.checkout import checkout_of
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State, read_state
from lab.turn.decisions import decide, holding
from lab.turn.setup import release
from lab.views.fleet import UmbrellaRow
from lab.views.position import because


class Umbrella:
    """The ledger's last round. `answer` is its agent's last word, if only a refused one."""

    def __init__(self, state: State) -> None:
        self.state = state
        events = state.history.events[::-1]
        self.consent = state.history.decided(CONSENT)
        self.terms = self.consent.data if self.consent else {}
        self.tickets: list[str] = self.terms.get("tickets", [])
        since = takewhile(lambda event: event is not self.consent, events)
        launches = (a for a in since if isinstance(a, Attempt) and not a.by_command)
        self.answer = next(filter(state.plans.is_charged, launches), None)

    def has_read(self, tickets: list[Member]) -> bool:
        return bool(self.answer) and all(member.id in self.tickets for member in tickets)


def umbrella_of(fleet: str) -> str:
    """Its id. That of a ticket has a dot after its fleet's name."""
    return f"{fleet}+{UMBRELLA}"


def read_umbrella(lab: Lab, fleet: str, settings: Settings) -> Umbrella | None:
    if not lab.has(repo := umbrella_of(fleet)):
        return None
    state = read_state(lab, repo, settings)
    if not (state.admission.advisory and state.admission.clone == home_of(fleet)):
        raise LabError(f'its id "{repo}" is taken by another repository.')
    return Umbrella(state)


def on_the_branch(fleet: Mapping[str, Member]) -> list[Member]:
    return [member for member in fleet.values() if member.merged and not member.landed]


def is_ripe(fleet: Mapping[str, Member]) -> bool:
    """Whether several tickets are on the branch, all the work is done, and it is not accepted."""
    merged = on_the_branch(fleet)
    is_done = all(member.merged or member.withdrawn for member in fleet.values())
    is_agreed = not all(member.is_from_first_release for member in merged)
    return is_done and is_agreed and len(merged) > 1 and not all(m.accepted for m in merged)


def dismiss(lab: Lab, fleet: str, settings: Settings) -> None:
    """Once the branch is accepted, a check that has not been made is no longer owed."""
    with suppress(LabError):  # one that is running may end, and none stands in the way
        if read_umbrella(lab, fleet, settings):
            with holding(lab, umbrella_of(fleet)) as state:
                if not (Umbrella(state).answer or state.position.standing == Standing.FINISHED):
                    decide(state, WITHDRAW, "The branch was accepted first.", cycle=1, opens=FINISH)
                release(checkout_of(state))


def umbrella_row(lab: Lab, fleet: str, settings: Settings) -> UmbrellaRow | None:
    try:
        umbrella = read_umbrella(lab, fleet, settings)
    except LabError as error:
        return UmbrellaRow(umbrella_of(fleet), Standing.ERROR, str(error), spent=Usage())
    if not umbrella:
        return None
    state, answer = umbrella.state, umbrella.answer
    said = because(state, state.standing)
    if answer and state.standing == Standing.FINISHED:
        said = account(answer)
    row = UmbrellaRow(state.repo, state.standing, said, umbrella.tickets, state.position.spent)
    if not (answer and answer.verdict):
        return row
    report = shown(state.tree / answer.artifact)
    return row._replace(
        verdict=answer.verdict, table=answer.table, commit=answer.commit, report=report
    )
