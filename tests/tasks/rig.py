"""Importing with no process, into a lab in a temporary folder."""

import json

from lab.fleet.intake import ticket_files
from lab.gates.ticket.reader import read_ticket
from lab.store.lab import open_lab
from lab.store.settings import parse_settings
from lab.tasks.importing import import_source, import_tasks
from lab.tasks.item import Item, TaskList
from lab.tasks.request import ImportRequest
from tests.world import write


class Desk:
    def __init__(self, root):
        self.root, self.folder = root, root / "sprint"

    def request(self, source="list", lab_yaml="", **flags):
        settings = parse_settings(lab_yaml.encode(), "lab.yaml")
        lab = open_lab(str(self.root))
        return ImportRequest(str(self.root / source), self.folder, lab, settings, **flags)

    def items(self, *items, origin="list", is_whole=True, **flags):
        tasks = TaskList(items, origin=origin, is_whole=is_whole)
        return import_tasks(tasks, self.request(**flags))

    def source(self, source, files=None, **flags):
        """A value of `files` that is not text is written as JSON."""
        for name, value in (files or {}).items():
            write(self.root, {name: value if isinstance(value, str | bytes) else json.dumps(value)})
        return import_source(self.request(source, **flags))

    def ticket(self, name):
        return read_ticket(self.folder / f"{name}.md")

    @property
    def order(self):
        """Each ticket's `after`, as one string."""
        tickets = map(read_ticket, ticket_files(self.folder))
        return {ticket.id: " ".join(ticket.after) for ticket in tickets}

    @property
    def texts(self):
        return {file.stem: file.read_bytes() for file in ticket_files(self.folder)}


def item(key, needs="", **fields):
    return Item(key, fields.pop("title", f"Step {key}"), needs=tuple(needs.split()), **fields)


def told(report, *words):
    """Whether one note holds all of `words`."""
    return any(all(word in note for word in words) for note in report.notes)
