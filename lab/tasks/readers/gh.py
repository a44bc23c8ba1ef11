"""What `gh issue list --json` prints."""

from collections.abc import Iterator
from pathlib import Path

from lab.forge.address import Address, parse_address
from lab.formats import LabError
from lab.store.files import shown
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import needs_in
from lab.tasks.readers.files import JsonRow, first_keys, json_rows, text_of
from lab.tasks.request import ImportRequest

_EXPORT = "Export with: gh issue list --limit 1000 --json number,title,body,labels,state,url"
_IS_DONE = {"": False, "open": False, "closed": True, "merged": True}
_DEFAULT_LIMIT = 30


def find(request: ImportRequest) -> list[Path]:
    keys = first_keys(request.path)
    if keys is None or "userStories" in keys:
        return []
    is_empty_array = not keys and "[" in text_of(request.path)
    return [request.path] if is_empty_array or keys & {"number", "body"} else []


def read(request: ImportRequest) -> TaskList:
    rows = [row for row in json_rows(request.path) if not row.fields.get("pull_request")]
    homes = {address.home for row in rows if (address := _address(row))}
    file, notes = shown(request.path), []
    if len({home.casefold() for home in homes}) > 1:
        raise LabError(f"{file} holds issues of several repositories. Export each by itself.")
    if rows and not any("body" in row.fields for row in rows):
        notes.append(f"{file} has no bodies, so each ticket is only a title. {_EXPORT}")
    elif len(rows) == _DEFAULT_LIMIT:
        notes.append(f"{file} has {len(rows)} issues, where gh stops without --limit. {_EXPORT}")
    parents = {_key(part, row): _number(row) for row in rows for part in row.rows("subIssues")}
    items = {_number(row): _item(row, parents) for row in rows}
    others = {item.key: item for row in rows for item in _relatives(row) if item.key not in items}
    home = min(homes, default=None)
    return TaskList([*items.values(), *others.values()], notes, home or request.origin, home)


def _item(row: JsonRow, parents: dict[str, str]) -> Item:
    number, body, address = _number(row), row.text("body"), _address(row)
    first = [_key(other, row) for other in (*row.rows("blockedBy"), *row.rows("subIssues"))]
    return Item(
        number,
        row.text("title"),
        body,
        needs=(*first, *needs_in(body)),
        labels=row.texts("labels", "name"),
        is_done=_is_done(row),
        issue=f"{address.home}/issues/{number}" if address else None,
        parent=next((_key(parent, row) for parent in row.rows("parent")), parents.get(number)),
    )


def _relatives(row: JsonRow) -> Iterator[Item]:
    """The list is usually of open issues alone, and these tell which others are closed."""
    for other in (*row.rows("blockedBy"), *row.rows("subIssues")):
        if _is_done(other):
            yield Item(_key(other, row), other.text("title"), is_done=True)


def _number(row: JsonRow) -> str:
    number = row.required("number", _EXPORT).removeprefix("#")
    if not (number.isascii() and number.isdigit()):
        raise row.wrong("number", "a whole number")
    return number


def _key(other: JsonRow, row: JsonRow) -> str:
    """What the issue `row` calls the issue `other`."""
    there, here = _address(other), _address(row)
    if there and here and not there.is_in(here):
        return f"{there.slug}#{_number(other)}"
    return _number(other)


def _address(row: JsonRow) -> Address | None:
    address = parse_address(row.text("html_url") or row.text("url"))
    return address if address and address.kind == "issue" else None


def _is_done(row: JsonRow) -> bool:
    state = row.text("state").strip().lower()
    if state not in _IS_DONE:
        raise row.wrong("state", "OPEN or CLOSED")
    return _IS_DONE[state] or row.flag("closed")
