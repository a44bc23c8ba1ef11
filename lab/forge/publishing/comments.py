"""One comment on each issue that a fleet's tickets came from."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from lab.fleet.member import Member
from lab.fleet.report import ticket_row
from lab.forge.address import Address, parse_address
from lab.forge.api import Forge
from lab.forge.publishing import account
from lab.forge.publishing.markdown import bullets, code, is_same, within_limit
from lab.forge.web import Absent, Forbidden


class IssueComment(NamedTuple):
    """The lab's comment is the first that opens with one of `marks`.

    A mark comes from the ledger's hashes, so nobody can write it before the lab has. That needs
    no login to compare, which the token of a CI job cannot ask for.
    """

    issue: Address
    marks: list[str]
    body: str

    @property
    def where(self) -> str:
        return f"{self.issue.home}/issues/{self.issue.number}"


def issue_of(member: Member, forge: Address) -> Address | None:
    """Its issue, if that is on this forge. The token goes to no other."""
    issue = parse_address(member.terms.issue)
    if not (issue and issue.is_issue_on(forge)):
        return None
    return issue._replace(owner=forge.owner, name=forge.name) if issue.is_in(forge) else issue


def by_issue(members: Iterable[Member], forge: Address) -> dict[Address, list[Member]]:
    found: dict[Address, list[Member]] = {}
    for member in members:
        if issue := issue_of(member, forge):
            found.setdefault(issue, []).append(member)
    return found


def commented(fleet: Mapping[str, Member], forge: Address) -> dict[Address, list[Member]]:
    """The issues that get a comment. One is left alone once the source holds its work."""
    told = (member for member in fleet.values() if member.consented or member.last("begin"))
    issues = by_issue(told, forge).items()
    return {issue: members for issue, members in issues if not all(m.landed for m in members)}


def comment_on(
    issue: Address, members: Sequence[Member], fleet: Mapping[str, Member], branch: str
) -> IssueComment:
    marks = [f"<!-- sense-lab {m.state.history.decisions[0].sha256[:20]} -->" for m in members]
    blocks = ["\n".join(marks)]
    for member in members:
        row = ticket_row(member, fleet, "")
        opening = f"**sense-lab**, ticket {code(member.state.repo)}."
        opening += f" {account.standing(member, row)}"
        items = [*account.attempts(row), *account.acquittals(member)]
        if member.merged:
            opening += f" Its change goes into the pull request from {code(branch)}."
        else:
            items += account.escalation(member)
        blocks += [opening, bullets(items)]
    return IssueComment(issue, marks, within_limit(blocks))


def put_comments(forge: Forge, comments: Sequence[IssueComment]) -> list[str]:
    """Returns notes. An issue that is gone or locked holds up no other."""
    notes, refusals = [], []
    for comment in comments:
        try:
            _put(forge, comment)
        except Absent:
            notes.append(
                f"{comment.where} is gone, or hidden from this token, so it has no comment."
            )
        except Forbidden as error:
            notes.append(f"{comment.where} took no comment. It may be locked.")
            refusals.append(error)
    if refusals and len(refusals) == len(comments):  # then it is rather the token
        raise refusals[0]
    return notes


def _put(forge: Forge, comment: IssueComment) -> None:
    for theirs in forge.comments(comment.issue):
        opening = takewhile(bool, theirs.body.splitlines())
        if not set(comment.marks).isdisjoint(opening):
            if not is_same(theirs.body, comment.body):
                forge.edit_comment(comment.issue, theirs, comment.body)
            return
    forge.add_comment(comment.issue, comment.body)
