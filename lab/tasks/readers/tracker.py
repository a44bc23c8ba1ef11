"""The open issues of a repository on a forge, or one of them."""

from contextlib import suppress

from lab.forge.address import is_address, read_address
from lab.forge.api import Forge, Issue
from lab.forge.kinds import forge_for
from lab.forge.web import Absent
from lab.formats import LabError
from lab.tasks.choice import has_labels
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import needs_in
from lab.tasks.request import ImportRequest


def find(request: ImportRequest) -> list[str]:
    is_ours = is_address(request.source) and read_address(request.source).kind != "pull"
    return [request.source] if is_ours else []


def read(request: ImportRequest) -> TaskList:
    """Labels are not left to the forge: Gitea answers one that it does not know with everything."""
    address = read_address(request.source)
    if "/issues?" in request.source:
        raise LabError(f"a search cannot be imported. Give {address.home}, and choose with -label.")
    forge = forge_for(address, request.settings)(address, request.tell)
    issues = [forge.issue(address.number)] if address.number else forge.open_issues()
    if any(issue.is_pull for issue in issues):
        link = f"{address.home}/{forge.pulls}/{address.number}"
        raise LabError(f"#{address.number} is a pull request. For its review, import {link}.")
    items = {str(issue.number): _item(forge, issue) for issue in issues}
    parents: dict[str, str] = {}
    others: dict[str, Issue] = {}
    for issue in issues:
        item = items[str(issue.number)]
        if item.is_open and has_labels(item, request.labels):  # the rest are not worth a request
            parts = {_key(forge, part): part for part in forge.parts(issue)}
            first = {_key(forge, other): other for other in forge.blockers(issue)} | parts
            needs = map(address.shortened, needs_in(issue.body))
            items[item.key] = item._replace(needs=(*first, *needs))
            parents |= dict.fromkeys(parts, item.key)
            others |= first
    mentioned = {key for item in items.values() for key in item.needs if key.isdecimal()}
    for key in sorted(mentioned - items.keys() - others.keys()):
        with suppress(Absent):
            others[key] = forge.issue(int(key))
    done = [key for key, other in others.items() if key not in items and not other.is_open]
    found = [item._replace(parent=parents.get(key)) for key, item in items.items()]
    found += [Item(key, others[key].title, is_done=True, parent=parents.get(key)) for key in done]
    return TaskList(found, (), address.home, address.home, is_whole=not address.number)


def _item(forge: Forge, issue: Issue) -> Item:
    return Item(
        str(issue.number),
        issue.title,
        issue.body,
        labels=issue.labels,
        is_done=not issue.is_open,
        issue=f"{forge.address.home}/issues/{issue.number}",
    )


def _key(forge: Forge, issue: Issue) -> str:
    return forge.address.shortened(f"{issue.repository}#{issue.number}")
