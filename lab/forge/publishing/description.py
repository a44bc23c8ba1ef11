"""A pull request's title and text. What a reviewer must not miss comes first."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lab.fleet.member import Member
from lab.forge.address import Address, parse_address
from lab.forge.publishing import account
from lab.forge.publishing.comments import by_issue, issue_of
from lab.forge.publishing.markdown import bare, bullets, code, codes, inert, within_limit
from lab.formats import counted
from lab.views.fleet import FleetRow

_BEGIN = "<!-- sense-lab writes from here. Your own words outside these marks are kept. -->"
_END = "<!-- sense-lab writes up to here. -->"
_OURS = re.compile(rf"(?ms)^{re.escape(_BEGIN)}.*?(?:^{re.escape(_END)}|\Z)")


def title_of(merged: Sequence[Member]) -> str:
    """A round of review does not change it."""
    subjects = [member for member in merged if not _is_review(member)] or merged
    more = f", and {counted(len(subjects) - 1, 'more ticket')}" if len(subjects) > 1 else ""
    return bare(subjects[0].title, 150) + more


def _is_review(member: Member) -> bool:
    origin = parse_address(member.terms.issue)
    return bool(origin and origin.kind == "pull")


def description_of(
    row: FleetRow, fleet: Mapping[str, Member], merged: Sequence[Member], forge: Address
) -> str:
    """`merged` are the tickets on the branch, in its order."""
    rows = {ticket.id: ticket for ticket in row.tickets}
    left = [fleet[id] for id in rows if not fleet[id].merged]
    rest = f", and leaves out {len(left)}" if left else ""
    blocks = [
        f"This holds {counted(len(merged), 'ticket')} of the fleet {code(row.fleet)}{rest}. "
        "sense-lab ran the gates of each in a clean checkout, and wrote this text from its "
        f"records. The fleet's cost: {row.spent.cost_text}.",
        "\n".join(_fixes(merged, left, forge)),
    ]
    doubts = [
        f"{_name(member, forge)}: {words}"
        for member in (*merged, *left)
        for words in account.acquittals(member)
    ]
    if doubts := [*doubts, *_caveats(row, merged)]:
        blocks += ["## Look at these first", bullets(doubts)]
    blocks.append("## What changed")
    for member in merged:
        ticket = rows[member.id]
        blocks.append(_heading(member, forge))
        blocks.append(bullets([*account.work(member, ticket), *account.attempts(ticket)]))
    if left:
        blocks.append("## Not in this pull request")
    for member in sorted(left, key=lambda member: not member.state.history.has_begun):
        ticket = rows[member.id]
        blocks += [_heading(member, forge), account.standing(member, ticket)]
        blocks.append(bullets([*account.attempts(ticket), *account.escalation(member)]))
    return f"{_BEGIN}\n\n{within_limit(blocks)}\n\n{_END}"


def spliced(body: str, description: str) -> str:
    """`body` with `description` in the place of the lab's last one, or else at its end."""
    if _OURS.search(body):
        return _OURS.sub(lambda _: description, body, count=1)
    return f"{body.rstrip()}\n\n{description}".lstrip()


def _reference(issue: Address, forge: Address) -> str:
    return f"{'' if issue.is_in(forge) else issue.slug}#{issue.number}"


def _fixes(merged: Sequence[Member], left: Sequence[Member], forge: Address) -> Iterator[str]:
    """An issue with several tickets is fixed by the last of them."""
    unfinished = by_issue(left, forge)
    for issue in by_issue(merged, forge):
        if issue not in unfinished:
            yield f"Fixes {_reference(issue, forge)}"


def _name(member: Member, forge: Address) -> str:
    issue = issue_of(member, forge)
    return _reference(issue, forge) if issue else code(member.id)


def _heading(member: Member, forge: Address) -> str:
    return f"### {_name(member, forge)}: {inert(member.title, 150)}"


def _caveats(row: FleetRow, merged: Sequence[Member]) -> Iterator[str]:
    if (check := row.umbrella) and check.verdict == "FAIL":
        why = account.said(merged[0], check.table or "it gave no reason")
        yield f"The umbrella check read {codes(check.tickets)} together, and said FAIL: {why}"
    ids = {member.id for member in merged}
    tickets = [ticket for ticket in row.tickets if ticket.id in ids]
    for file in (file for ticket in tickets for file in ticket.changes if file.remark):
        yield f"{code(file.path)} is {file.remark} ({file.size})."
    begun = filter(None, (member.last("begin") for member in merged))
    if dropped := [str(name) for attempt in begun for name in attempt.facts.get("dropped", ())]:
        yield f"Not run, since they cannot pass on the base: the project's {codes(dropped)}."
    if flaky := [test for ticket in tickets for test in ticket.flaky]:
        yield f"Flaky, since they failed and then passed twice: {codes(flaky)}."
    if excused := [test for ticket in tickets for test in ticket.excused]:
        yield f"Excused, since they failed or were skipped before the work: {codes(excused)}."
