"""Backlog.md: a folder with a Markdown file for each task."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lab.fleet.intake import ticket_files
from lab.formats import LabError, listed
from lab.formats.yaml import cut_header, read_yaml
from lab.gates.ticket.keys import letters_of, means_done
from lab.gates.ticket.values import read_as_typed
from lab.store.files import shown
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import sections
from lab.tasks.readers.files import files_in, text_of
from lab.tasks.request import ImportRequest

_ID = r"(?i)(?:([a-z][\w-]*?)-)?(\d{1,9}(?:\.\d{1,9})*)"
_FILE = re.compile(rf"{_ID}(?= - |\.md\Z)")
_PLACES = ("backlog/tasks", ".backlog/tasks", "tasks", ".")
_USUAL = ("", "todo", "inprogress")
_MARK = re.compile(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?")


def find(request: ImportRequest) -> list[Path]:
    for folder in (request.path / place for place in _PLACES):
        is_own = folder.parts[-2:] in (("backlog", "tasks"), (".backlog", "tasks"))
        is_set_up = is_own and (folder.is_dir() or files_in(folder.parent, "config.yml"))
        if is_set_up or (os.path.isdir(folder) and any(map(_is_task, ticket_files(folder)))):
            return [folder]
    return []


def read(request: ImportRequest) -> TaskList:
    folder = request.path
    last, items, unusual, problems = _last_status(folder.parent), [], set(), []
    for file in ticket_files(folder):
        try:
            item, status = _task(file)
        except LabError as error:
            problems.append(error.problems[0])
            items.append(Item(_key_of(file), "", left_out="unreadable"))
            continue
        is_done = means_done(status) or letters_of(status) == last
        items.append(item._replace(is_done=is_done))
        if not is_done and letters_of(status) not in _USUAL:
            unusual.add(f'"{status}"')
    if problems and len(problems) == len(items):
        raise LabError(*problems)
    notes = [f"{problem} It is left out." for problem in problems]
    if unusual:
        notes.append(f"These statuses count as open: {listed(sorted(unusual), 10)}.")
    live = {item.key for item in items}
    items += (item for item in _put_away(folder) if item.key not in live)
    keys = {_numbered(item.key): item.key for item in reversed(items)}
    return TaskList([_linked(item, keys) for item in items], notes, request.origin)


def _is_task(file: Path) -> bool:
    with suppress(LabError):
        if cut := cut_header(text_of(file), shown(file), "---"):
            return {"id", "status"} <= set(re.findall(r"(?m)^\w+(?=:)", cut[0]))
    return False


def _task(file: Path) -> tuple[Item, str]:
    """With its status."""
    if not (cut := cut_header(text_of(file), shown(file), "---")):
        raise LabError(f"{shown(file)}:1: this has no header. Give it one with an id and a status.")
    inside, line, body = cut
    header = read_as_typed(inside, shown(file), line)  # Backlog.md writes `assignee: @name`
    fields = header.mapping()

    def texts(key: str) -> tuple[str, ...]:
        nodes = fields[key].items() if key in fields else []
        return tuple(text for node in nodes if (text := node.text()))

    body = _MARK.sub("", body)
    description = re.search(r"(?ims)^## Description\s*$(.*?)(?=^## |\Z)", body)
    reading = "\n".join(f"- {place}" for place in (*texts("references"), *texts("documentation")))
    item = Item(
        "".join(texts("id")).lower() or _key_of(file),
        " ".join(texts("title")),
        sections(body, {"References": reading}),
        needs=tuple(" ".join(texts("dependencies")).replace(",", " ").split()),
        labels=texts("labels"),
        parent=next(iter(texts("parent_task_id") + texts("parent")), None),
        summary=description[1] if description else "",
    )
    status = " ".join(texts("status"))
    header.done()
    return item, status


def _put_away(tasks: Path) -> Iterator[Item]:
    """The tasks that Backlog.md has moved to a folder beside `tasks`."""
    for place, why in (("completed", ""), ("archive/tasks", "archived"), ("drafts", "a draft")):
        for file in ticket_files(tasks.parent / place) if tasks.name == "tasks" else ():
            item = Item(_key_of(file), "")
            with suppress(LabError):
                item, _ = _task(file)
            yield item._replace(is_done=not why, left_out=why)


def _last_status(backlog: Path) -> str | None:
    """Where no status has a usual name for done, as in another language, the last one is it."""
    for file in files_in(backlog, "config.yml"):
        with suppress(LabError):
            node = read_yaml(text_of(file), shown(file)).mapping().get("statuses")
            statuses = [letters_of(status) for status in node.texts()] if node else []
            if statuses and not any(map(means_done, statuses)):
                return statuses[-1]
    return None


def _key_of(file: Path) -> str:
    named = _FILE.match(file.name)
    return (named[0] if named else file.stem).lower()


def _numbered(key: str, usual: str = "task") -> str:
    """`key` without its padding, and with the prefix `usual` in place of `task` or of none."""
    if not (found := re.fullmatch(_ID, key.lower())):
        return key.lower()
    prefix = usual if found[1] in (None, "task") else found[1]
    return f"{prefix}-{'.'.join(str(int(part)) for part in found[2].split('.'))}"


def _linked(item: Item, keys: dict[str, str]) -> Item:
    """`7`, `TASK-007` and, from before the project chose its prefix, `task-7` may be `back-7`."""
    prefix = item.key.rpartition("-")[0]

    def meant(key: str) -> str:
        return keys.get(_numbered(key)) or keys.get(_numbered(key, prefix), key)

    parent = item.parent and meant(item.parent)
    return item._replace(needs=tuple(map(meant, item.needs)), parent=parent)
