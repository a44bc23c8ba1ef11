"""The issues of beads, one on each line of .beads/issues.jsonl."""

from pathlib import Path

from lab.gates.ticket.keys import means_done
from lab.tasks.item import Item, TaskList
from lab.tasks.readers.fields import sections
from lab.tasks.readers.files import JsonRow, files_in, first_keys, json_rows, text_of
from lab.tasks.request import ImportRequest

_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_SET_ASIDE = {"tombstone": "deleted", "deferred": "deferred", "pinned": "pinned"}
# Agents also keep their mail and their own state as beads.
_NO_WORK = ("message", "agent", "role", "rig", "convoy", "event", "gate")
_FIELDS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}


def find(request: ImportRequest) -> list[Path]:
    path = request.path
    keys = first_keys(path)
    if keys is None:
        names = ("issues.jsonl", "beads.jsonl")
        return files_in(path, *(f".beads/{name}" for name in names), *names)[:1]
    if keys & {"number", "body", "userStories"}:
        return []
    if path.suffix.lower() == ".jsonl" and (not keys or keys & {"id", "_type"}):
        return [path]
    # Many tools export an array of ids and statuses, and few write one object on each line.
    is_log = {"id", "status"} <= keys and text_of(path).lstrip().startswith("{")
    return [path] if is_log or {"id", "issue_type"} <= keys else []


def read(request: ImportRequest) -> TaskList:
    rows = [row for row in json_rows(request.path) if row.text("_type") in ("", "issue")]
    # A merge of two branches can leave two lines for one issue.
    latest = {row.required("id"): row for row in sorted(rows, key=lambda r: r.text("updated_at"))}
    return TaskList([_item(key, row) for key, row in latest.items()], origin=request.origin)


def _item(key: str, row: JsonRow) -> Item:
    links = [
        (link.text("type").strip().lower() or "blocks", link.required("depends_on_id"))
        for link in row.rows("dependencies")
    ]
    parents = (other for kind, other in links if kind == "parent-child")
    status = row.text("status").strip().lower()
    return Item(
        key,
        row.text("title"),
        sections(row.text("description"), {title: row.text(f) for f, title in _FIELDS.items()}),
        needs=tuple(other for kind, other in links if kind in _BLOCKING),
        labels=row.texts("labels"),
        is_done=means_done(status),
        parent=next(parents, row.text("parent") or None),
        summary=row.text("description"),
        left_out=_SET_ASIDE.get(status) or _no_work(row),
    )


def _no_work(row: JsonRow) -> str:
    if row.flag("ephemeral"):
        return "ephemeral"
    if row.flag("is_template"):
        return "a template"
    kind = row.text("issue_type")
    return f"a bead of the type {kind}" if kind in _NO_WORK else ""
