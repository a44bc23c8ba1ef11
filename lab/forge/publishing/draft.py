"""All that `publish` would send. Making it writes nothing, and asks no server."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import Any, NamedTuple

from lab.fleet.branch import Merge
from lab.fleet.handover import recorded_merges
from lab.fleet.line import message_of
from lab.fleet.member import Member
from lab.fleet.report import fleet_row
from lab.fleet.survey import with_files
from lab.forge.address import parse_address
from lab.forge.publishing.comments import IssueComment, comment_on, commented
from lab.forge.publishing.description import description_of, title_of
from lab.forge.publishing.destination import Destination
from lab.formats import counted, listed
from lab.store.files import shown


class Draft(NamedTuple):
    """With no `merges` there is no pull request. Without `base`, it is for the default branch."""

    to: Destination
    comments: Sequence[IssueComment]
    notes: Sequence[str]
    merges: Sequence[Merge] = ()
    base: str | None = None
    title: str = ""
    body: str = ""

    @property
    def messages(self) -> list[str]:
        return [message_of(merge.member) for merge in self.merges]

    def as_data(self) -> dict[str, Any]:
        return {
            "origin": self.to.origin.public,
            "to": self.to.address.home,
            "branch": self.to.branch,
            "base": self.base,
            "commits": self.messages,
            "title": self.title,
            "body": self.body,
            "comments": [{"issue": each.where, "body": each.body} for each in self.comments],
        }

    def as_text(self) -> str:
        parts = []
        if self.merges:
            commits = counted(len(self.merges), "commit")
            parts.append(
                f"Push {self.to.branch} to {shown(self.to.origin.public)}, with {commits}:"
            )
            parts += [indent(message, "    ") for message in self.messages]
            parts.append(
                f"Open a pull request on {self.to.address.home} into "
                f"{self.base or 'its default branch'}, or update the one that is open:"
            )
            parts.append(indent(f"{self.title}\n\n{self.body}", "    "))
        for comment in self.comments:
            parts += [
                f"Write or update one comment on {comment.where}:",
                indent(comment.body, "    "),
            ]
        return "\n\n".join([*parts, *self.notes])


def draft_of(fleet: Mapping[str, Member], to: Destination) -> Draft:
    first, merges = next(iter(fleet.values())), recorded_merges(fleet)
    issues = commented(fleet, to.address).items()
    comments = [comment_on(issue, members, fleet, to.branch) for issue, members in issues]
    draft = Draft(to, comments, list(_elsewhere(fleet, to)))
    if not merges:
        return draft
    row = with_files(fleet_row(first.state.lab, first.fleet, fleet), fleet)
    # The fleet may have followed its own branch, to take in a reviewer's commit.
    beneath = to.unmerged_under(first.pin)
    merged = [m for own in beneath for m in fleet.values() if m.landed and m.accepted_commit == own]
    merged += [merge.member for merge in merges]
    return draft._replace(
        notes=[*draft.notes, *to.cautions(first.pin)],
        merges=merges,
        base=to.base_for(first.pin),
        title=title_of(merged),
        body=description_of(row, fleet, merged, to.address),
    )


def _elsewhere(fleet: Mapping[str, Member], to: Destination) -> Iterator[str]:
    issues = ((id, parse_address(member.terms.issue)) for id, member in fleet.items())
    if ids := [id for id, issue in issues if issue and not issue.shares_forge(to.address)]:
        yield (
            f"The issues of these tickets are not on {to.address.root}, so they get no comment and "
            f"no `Fixes`: {listed(ids, 10)}."
        )
