"""Finding the fleet's pull request, and making it say what the draft says."""

from collections.abc import Mapping
from contextlib import suppress

from lab.forge.address import parse_address
from lab.forge.api import Forge, Pull
from lab.forge.publishing.description import spliced
from lab.forge.publishing.destination import Destination
from lab.forge.publishing.draft import Draft
from lab.forge.publishing.markdown import is_same
from lab.forge.web import Absent


def find_pull(forge: Forge, to: Destination, last: Mapping[str, object]) -> Pull | None:
    """The one that is open for the branch, else the one that the `last` publish went to."""
    if pull := forge.open_pull_from(to.owner, to.branch):
        return pull
    if not to.was_used(last):
        return None
    if earlier := parse_address(str(last.get("pull_request"))):
        with suppress(Absent):
            return forge.pull(earlier.number)
    # A kill may have come between opening it and recording that.
    return forge.ended_pull_at(str(last.get("commit")))


def edit_pull(forge: Forge, pull: Pull, draft: Draft, last_title: object) -> None:
    """A title, or words outside the lab's marks, that a person wrote are kept."""
    changes = {}
    if not is_same(pull.body, body := spliced(pull.body, draft.body)):
        changes["body"] = body
    if pull.title == last_title != draft.title:
        changes["title"] = draft.title
    if draft.to.base and draft.to.base != pull.base:
        changes["base"] = draft.to.base
    if changes:
        forge.edit_pull(pull, **changes)
