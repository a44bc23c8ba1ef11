"""A member's ticket as it was consented to.

Every phase reads that text again, and nobody can edit one that is merged. So it keeps the meaning
that it had at the consent, even where the reader has since learnt better.
"""

from pathlib import Path

from attrs import evolve

from lab.fleet.member import Member
from lab.formats import limits
from lab.gates.ticket.reader import Ticket, parse_ticket
from lab.store.files import read_bytes


def ticket_of(member: Member, path: Path | None = None) -> Ticket:
    """From the run tree's copy. With `path`, its messages name that file instead."""
    copy = (member.state.brief_file() or Path()).absolute()
    data, steps = read_bytes(copy, limits.MIB), member.state.settings.steps
    return evolve(parse_ticket(data, path or copy, steps, is_literal(member)), id=member.id)


def is_literal(member: Member) -> bool:
    """Whether the first release took a consent to its present text. That recorded no `issue`."""
    if not (member.consent and member.is_from_first_release):
        return False
    agreed = member.consent.brief_sha256
    consents = (each for each in member.state.history.decisions if each.brief_sha256 == agreed)
    return any("issue" not in consent.data for consent in consents)
