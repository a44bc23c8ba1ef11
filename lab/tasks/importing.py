"""`import`: read a source, and bring a folder of tickets up to date with it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lab.fleet.member import read_fleet
from lab.fleet.order import waves
from lab.formats import LabError, listed
from lab.gates.project import read_gates
from lab.store.files import shown
from lab.store.settings import DEFAULT_AGENT
from lab.tasks.choice import by_slot, choose, set_aside, why_none
from lab.tasks.folder import TicketFile, read_folder, write_ticket
from lab.tasks.item import Item, TaskList, slot_of
from lab.tasks.order import Ordering
from lab.tasks.readers import recognise
from lab.tasks.request import ImportRequest, project_of
from lab.tasks.text import GROUP, MOST_CHARS, Alteration, TicketText, part_of, ticket_text
from lab.turn.invocation import as_argument, invoke

_MOST_NAMES = 10


class ImportReport(NamedTuple):
    """The lists hold tickets' names. `kept` are open items whose files were not ours to write."""

    added: list[str]
    refreshed: list[str]
    unchanged: list[str]
    kept: list[str]
    closed: list[str]
    notes: list[str]
    next: str | None


def import_source(request: ImportRequest) -> ImportReport:
    if os.path.lexists(request.folder) and not request.folder.is_dir():
        raise LabError(f"{shown(request.folder)} is no folder. Name a folder for the tickets.")
    format, request = recognise(request)
    holder = request.path.parent if request.path.suffix.lower() == ".md" else request.path
    if holder == request.folder.resolve():
        raise LabError(
            f"{shown(request.folder)} holds the source, whose files a fleet would take for "
            "tickets. Name another folder."
        )
    return import_tasks(format.read(request), request)


def import_tasks(tasks: TaskList, request: ImportRequest) -> ImportReport:
    origin, there = tasks.origin or request.source, read_folder(request.folder)
    items, twins = by_slot(tasks.items)
    chosen = choose(items, request.labels)
    kept = {
        slot: there[slot]
        for slot in chosen
        if slot in there and (there[slot].is_edited or not there[slot].is_from(origin))
    }
    writing = [slot for slot in chosen if slot not in kept]
    name = tasks.fleet or request.folder.name
    fleet = read_fleet(request.lab, name, request.settings)
    merged = [id for id, member in fleet.items() if member.merges]
    ordering = Ordering(items, there, writing, origin, merged)
    paths = {slot: request.folder / f"{ordering.names[slot]}.md" for slot in writing}
    paths |= {slot: file.path for slot, file in there.items()}
    drafts = {slot: _draft(slot, ordering, paths[slot], origin, request) for slot in writing}
    texts = {slot: draft.text for slot, draft in drafts.items()}
    stale = {slot for slot in writing if slot not in there or there[slot].text != texts[slot]}
    # Needs first, so that the folder is fit to run wherever this is cut short.
    for wave in waves({slot: ordering.links[slot] for slot in stale}):
        for slot in wave:
            write_ticket(paths[slot], texts[slot], is_new=slot not in there)

    ours = {slot: file for slot, file in there.items() if file.is_from(origin)}
    closed = [file.name for slot, file in ours.items() if _is_over(items.get(slot), tasks)]
    notes = [*tasks.notes, *twins, *set_aside(items), *ordering.notes]
    notes += _altered({ordering.names[slot]: drafts[slot] for slot in writing}, request)
    notes += _spared(list(kept.values()), origin)
    if unmerged := [id for id in closed if id not in merged]:
        notes.append(
            f"Since closed, set aside or gone from the source: {listed(unmerged, 50)}. Their "
            "tickets are still there. Delete those that should not run, and import again."
        )
    if not chosen:
        notes.append(why_none(items, request.labels))
    elif request.settings.section(read_gates) == [] and not tasks.fleet:
        notes.append("lab.yaml has `gates: {}`, so a fleet refuses a ticket with no gate to run.")
    return ImportReport(
        added=[ordering.names[slot] for slot in writing if slot not in there],
        refreshed=[there[slot].name for slot in writing if slot in there and slot in stale],
        unchanged=[there[slot].name for slot in writing if slot not in stale],
        kept=[file.name for file in kept.values()],
        closed=closed,
        notes=notes,
        next=_next_command(tasks, request, name, bool(fleet)) if chosen else None,
    )


def _draft(
    slot: str, ordering: Ordering, path: Path, origin: str, request: ImportRequest
) -> TicketText:
    item, context = ordering.items[slot], []
    # A source may forget the parts that have closed.
    was_group = slot in ordering.there and GROUP in ordering.there[slot].text.split("\n")
    if (slot in ordering.parts or was_group) and GROUP not in item.body:
        context.append(GROUP)
    if item.parent and (parent := ordering.items.get(slot_of(item.parent))):
        context.append(part_of(parent))
    return ticket_text(item, ordering.after(slot), context, path, origin, request)


def _is_over(item: Item | None, tasks: TaskList) -> bool:
    return not item.is_open if item else tasks.is_whole


def _altered(drafts: Mapping[str, TicketText], request: ImportRequest) -> Iterator[str]:
    oaths = "an oath is plain text"
    gates = "gates are human gates, and run nothing"
    facts = {
        Alteration.HIDDEN: "comments that a web page would hide are left out.",
        Alteration.CUT: f"the text is cut at {MOST_CHARS:,} characters.",
        Alteration.GATES: f"{gates}.",
        Alteration.OATH: f"{oaths}.",
        Alteration.FENCED: "the text is inside a fence, since a fleet could misread it.",
    }
    if not request.gates:
        facts[Alteration.GATES] = f"{gates}. If you trust them, import again with -gates."
    if not request.settings.steps:
        facts[Alteration.OATH] = f"{oaths}. To keep it, set `steps` in lab.yaml and import again."
    for alteration, fact in facts.items():
        if names := [name for name, draft in drafts.items() if alteration in draft.alterations]:
            yield f"In {listed(names, _MOST_NAMES)}, {fact}"
    for name, draft in drafts.items():
        if draft.refusal and (request.gates or request.settings.steps):
            yield f"{name} could not be kept as it was written: {draft.refusal}"


def _spared(files: list[TicketFile], origin: str) -> Iterator[str]:
    causes: dict[tuple[str, str], list[str]] = {}
    for file in files:
        cause = "edited", "To take the source's text, delete the file and import again."
        if file.is_foreign(origin):
            cause = f"imported from {file.origin}", "Import this source into another folder."
        elif not file.origin:
            cause = "written by a person", cause[1]
        causes.setdefault(cause, []).append(file.path.name)
    for (fact, remedy), names in causes.items():
        yield f"Not overwritten: {listed(names, 50)} ({fact}). {remedy}"


def _next_command(tasks: TaskList, request: ImportRequest, name: str, has_begun: bool) -> str:
    """A fleet that has begun remembers its repository and its agent."""
    flags = [] if name == request.folder.name else ["-id", name]
    if not has_begun:
        project = project_of(request.path) if request.path.exists() else None
        flags += ["-repo", _typed(project) if project else tasks.repository or "..."]
        if request.settings.default_agent == DEFAULT_AGENT:
            flags += ["-agent", "claude"]
    return invoke(request.lab, "fleet", _typed(request.folder), *flags, "-show")


def _typed(folder: Path) -> str:
    return "." if folder == Path.cwd() else as_argument(folder)
