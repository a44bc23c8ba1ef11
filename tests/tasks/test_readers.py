"""Each format, as its tool writes it and as people then keep it."""

import json

import pytest

from lab.formats import LabError
from tests.tasks.rig import told

HOME = "https://github.com/o/kv"


def issue(number, home=HOME, **fields):
    return {"number": number, "title": "Step", "url": f"{home}/issues/{number}", **fields}


def task(id, status="To Do", more="", body="Do it."):
    return f"---\nid: {id}\ntitle: Step\nstatus: {status}\nassignee: @pat\n{more}\n---\n\n{body}\n"


def bead(id, status="open", links=(), **fields):
    links = [{"issue_id": id, "depends_on_id": other, "type": kind} for kind, other in links]
    row = {"id": id, "title": "Step", "status": status, "dependencies": links, **fields}
    return json.dumps(row) + "\n"


def story(id, priority, **fields):
    return {"id": id, "title": "Step", "priority": priority, "passes": False, **fields}


BACKLOG = {
    "kv/backlog/tasks/readme.md": "Tasks live here.\n",
    "kv/backlog/completed/kv-1 - Old.md": task("KV-1", "Done"),
    "kv/backlog/archive/tasks/kv-2 - Gone.md": task("KV-2"),
    "kv/backlog/tasks/kv-3 - Store.md": task("KV-3", more="dependencies: [kv-1, KV-2]"),
    "kv/backlog/tasks/kv-4 - Serve.md": task(
        "KV-4", "Review", "dependencies:\n  - task-003", "## Description\n\nOver HTTP.\n\n## Plan"
    ),
    "kv/backlog/tasks/kv-4.1 - Get.md": task(
        "KV-4.1",
        more="parent_task_id: KV-4\nreferences: [docs/get.md]",
        body="<!-- AC:BEGIN -->\n- [ ] #1 It gets.\n<!-- AC:END -->",
    ),
    "kv/backlog/tasks/kv-5 - No.md": task("KV-5", '"Won\'t Do"'),
    "kv/backlog/tasks/kv-6 - Torn.md": task("KV-6", more="labels: [a"),
}
TASKS = """# Tasks: Keys

```text
- [ ] T900 An example
```

## Phase 1: Setup

- [ ] T001 Make the folders
- [X] T002 Add the linter

## Phase 2: User Story 1

**Goal**: Keys can be listed

### Tests

- [ ] T003 [P] [US1] Test get
- [ ] **T004** [P] [US1] Test list
  - with no keys
- [ ] Tidy up

### Implementation

- [ ] T005 [P] [US1] Write get
- [ ] T006 [P] [US1] Write list (depends on T003-T005)

## Phase 3: Polish

* [ ] T006: Write the manual,
in full
"""
BEADS = (
    bead("bd-1", "closed")
    + bead("bd-2", design="Use a tree.", acceptance_criteria="It is fast.", labels=["api"])
    + bead("bd-3", issue_type="epic", links=[("blocks", "bd-1"), ("waits-for", "bd-2")])
    + bead("bd-3.1", "in_progress", [("parent-child", "bd-3"), ("related", "bd-4")])
    + bead("bd-4", "blocked", [("conditional-blocks", "bd-3"), ("blocks", "bd-5")])
    + bead("bd-5", "deferred")
    + bead("bd-6", "tombstone")
    + bead("bd-7", issue_type="message")
    + bead("bd-8", "closed", updated_at="2026-02-01")
    + bead("bd-8", updated_at="2026-01-01")
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_gh(desk, encoding):
    blockers = [issue(1, state="CLOSED"), issue(2, "https://github.com/o/other", state="OPEN")]
    rows = [
        issue(2, body="Keep it.<!-- Depends on #3 -->", labels=[{"name": "api"}], state="OPEN"),
        issue(3, body="Show it.\r\n\r\nDepends on #2", blockedBy={"nodes": blockers}),
        issue(4, body=None, subIssues={"nodes": [issue(5)]}),
        issue(5, blockedBy={"nodes": [issue(3)]}),
        issue(6, state="CLOSED"),
    ]
    report = desk.source("issues.json", {"issues.json": json.dumps(rows).encode(encoding)})
    assert desk.order == {"2": "", "3": "2", "4": "5", "5": "3"}
    assert desk.ticket("2").issue == f"{HOME}/issues/2"
    assert len(report.notes) == 2 and told(report, "o/other#2 is in another repository")
    assert f"-repo {HOME} " in report.next
    assert desk.source("later.json", {"later.json": rows}, labels=("api",)).unchanged == ["2"]


@pytest.mark.parametrize("source", ["kv", "kv/backlog", "kv/backlog/tasks/"])
def test_backlog(desk, source):
    report = desk.source(source, BACKLOG)
    assert desk.order == {"kv-3": "", "kv-4": "kv-3 kv-4.1", "kv-4.1": "kv-3"}
    text = desk.ticket("kv-4.1").text
    assert all(words in text for words in ("- [ ] #1 It gets.", "docs/get.md", "Over HTTP."))
    assert told(report, "kv-2 is archived") and told(report, "Torn.md:", "left out")
    assert told(report, '"Review"') and not told(report, "comments") and not told(report, "kv-1")
    assert desk.source("kv/../kv/backlog").unchanged == report.added


def test_backlogs_last_status_is_done_if_none_is_called_so(desk):
    files = {"tasks/a.md": task("task-1", "Offen"), "tasks/b.md": task("task-2", "Fertig")}
    assert desk.source(".", files | {"config.yml": "statuses: [Offen, Fertig]"}).added == ["task-1"]


@pytest.mark.parametrize("source", ["kv", "kv/specs", "kv/specs/01-a", "kv/specs/01-a/tasks.md"])
def test_speckit(desk, source):
    pasted = TASKS.replace("depends on", "depends\u00a0on").replace("\n", "\r\n")
    report = desk.source(source, {"kv/specs/01-a/tasks.md": pasted, "kv/.git/HEAD": ""})
    assert desk.order == {
        "T001": "",
        "T003": "T001",
        "T004": "T001",
        "T005": "T003 T004",
        "T006": "T003 T004 T005",
        "T006_2": "T005 T006",
    }
    ticket = desk.ticket("T004")
    assert ticket.title == "Test list"
    for words in ("with no keys", "`specs/01-a/tasks.md`", "Phase 2", "Keys can be listed"):
        assert words in ticket.text
    assert "in full" in desk.ticket("T006_2").text
    assert told(report, "Tidy up") and told(report, "twice", "T006_2")
    assert len(desk.source(source, labels=("us1", "phase 2")).unchanged) == 4


def test_ralph(desk):
    stories = [
        story("US-1", 10, acceptanceCriteria=["It sorts."], notes="See sort.py."),
        story("US-2", "2", passes=True),
        story("US-3", 1),
        story("US-4", None, status="Completed"),
    ]
    prd = {"project": "kv", "branchName": "a", "description": "Sorting", "userStories": stories}
    desk.source("kv", {"kv/scripts/ralph/prd.json": prd})
    assert desk.order == {"US-1": "US-3", "US-3": ""}
    assert all(w in desk.ticket("US-1").text for w in ("- It sorts.", "sort.py", "kv: Sorting"))
    report = desk.source("kv", {"kv/scripts/ralph/prd.json": prd | {"branchName": "b"}})
    assert report.kept == ["US-1", "US-3"]


@pytest.mark.parametrize("source", ["kv", "kv/.beads", "kv/.beads/issues.jsonl"])
def test_beads(desk, source):
    report = desk.source(source, {"kv/.beads/issues.jsonl": BEADS})
    assert desk.order == {"bd-2": "", "bd-3": "bd-2 bd-3.1", "bd-3.1": "bd-2", "bd-4": "bd-3"}
    assert "## Design\n\nUse a tree.\n\n## Acceptance criteria" in desk.ticket("bd-2").text
    assert told(report, "bd-5 is deferred, so bd-4")


@pytest.mark.parametrize("name", ["export", "beads.json", "beads.ndjson"])
def test_beads_exported_under_any_name(desk, name):
    desk.source(name, {name: bead("a") + bead("b", links=[("blocks", "a")])})
    assert desk.order == {"a": "", "b": "a"}


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("a.json", {"a.json": []}),
        (".", {".beads/issues.jsonl": ""}),
        (".", {"backlog/config.yml": ""}),
        (".", {"prd.json": {"userStories": []}}),
    ],
)
def test_an_empty_list(desk, source, files):
    assert desk.source(source, files).notes == ["There is no open item."]


@pytest.mark.parametrize(
    ("source", "files", "says"),
    [
        ("a", {}, "does not exist.*Backlog.md"),
        ("a.txt", {"a.txt": "Buy milk."}, "no task list.*beads"),
        ("a.json", {"a.json": {"name": "kv"}}, "no task list"),
        ("a.json", {"a.json": [{"id": 1, "title": "A", "done": True}]}, "no task list"),
        ("a.json", {"a.json": ""}, "a.json is empty"),
        ("a.json", {"a.json": [{"id": 1, "title": "A", "status": "todo"}]}, "no task list"),
        ("tasks", {"tasks/a.md": task("task-1", more="labels: [a")}, "a.md:7: this is not valid"),
        ("a.json", {"a.json": '[\n{"number": 1,]'}, "a.json:2: this is not valid JSON"),
        ("a.json", {"a.json": "[" * 100_000}, "too deep"),
        ("a.json", {"a.json": [issue(1), 7]}, "item 2: 7 is no object"),
        ("a.json", {"a.json": [{"body": "x"}]}, 'no "number". Export with'),
        ("a.json", {"a.json": [issue("../x")]}, "Write a whole number"),
        ("a.json", {"a.json": [issue(1, state="DONE")]}, "OPEN or CLOSED"),
        ("a.json", {"a.json": [issue(1, body={"a": 1})]}, '"body" cannot be'),
        ("a.json", {"a.json": [issue(1), issue(1, f"{HOME}2")]}, "several repositories"),
        ("a.jsonl", {"a.jsonl": bead("a") + "<<<<<<< HEAD\n"}, "a.jsonl:2: this is not valid"),
        (".", {"prd.json": {"stories": []}}, 'no "userStories"'),
        (".", {"prd.json": {"userStories": [story("a", 1, passes="soon")]}}, "true or false"),
        (".", {"tasks.md": "Do it."}, "no task in spec-kit's form"),
        (".", {"specs/a/tasks.md": TASKS, "specs/b/tasks.md": TASKS}, "several task lists"),
        ("sprint", {"sprint/tasks.md": TASKS}, "holds the source"),
        (".", {"tasks.md": TASKS, "sprint": "a file"}, "is no folder"),
    ],
)
def test_a_source_that_cannot_be_read_writes_nothing(desk, source, files, says):
    with pytest.raises(LabError, match=says):
        desk.source(source, files)
    assert desk.texts.keys() <= {"tasks"}
