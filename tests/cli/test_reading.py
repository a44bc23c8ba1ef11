"""status, why and audit."""

import json
import shutil

import pytest

from tests.toy import Toy, contents
from tests.world import ROOT, write

STANDINGS = {
    "error": 1,
    "finished": 3,
    "parked": 4,
    "waiting": 5,
    "unusable": 6,
    "missing": 7,
    "stalled": 8,
    "ready": 9,
}


@pytest.fixture
def fixtures(world):
    shutil.copytree(ROOT / "fixtures" / "runs", world.lab / "runs")


def test_each_fixture_has_the_standing_of_its_name_and_reading_writes_nothing(world, fixtures):
    before = contents(world.lab)
    rows = {row["repo"]: row for row in world.cli("status", "-json").rows}
    for name, code in STANDINGS.items():
        assert (rows[name]["standing"], rows[name]["exit"]) == (name, code)
        assert world.cli("repo", name, *(["-show"] if code == 9 else [])).code == code
    for name in ("blocked", "interrupted"):
        assert (rows[name]["standing"], name in rows[name]["because"]) == ("ready", True)
    assert "runs/error/attempts/1-author-1.json" in rows["error"]["because"]
    assert contents(world.lab) == before


def test_a_tree_stored_in_format_1_opens_whole(world, fixtures):
    story = world.cli("why", "format-1", "-json").json
    assert (story["standing"], story["cycle"]) == ("waiting", 1)
    assert [a.get("verdict") or a["outcome"] for a in story["attempts"]] == [
        *("AUTO", "stalled", "DRAFT", "PROCEED", "AUTO", "AUTO", "PAY")
    ]
    assert "8 records and 6 artifacts are as written" in world.cli("audit", "format-1").out


def test_status_fits_80_columns_with_those_that_need_a_person_first(world, fixtures):
    lines = world.cli("status").out.splitlines()
    assert max(map(len, lines)) <= 80
    words = [line.split()[1] for line in lines[1 : lines.index("")]]
    assert words[0] == "error"
    assert words[-3:] == ["ready", "ready", "finished"]
    assert "  sense-lab pay -until waiting" in lines


def test_status_cuts_no_id_and_its_commands_can_be_pasted(world):
    toy, ids = Toy(world), ["sprint.keep-the-umlauts-in-names", "it's a long name, " * 3 + "too"]
    for repo in ids:
        toy.turn("-id", repo)
    write(world.lab, {f"runs/{ids[1]}/repo.json": "{"})
    out = world.cli("status").out
    assert f"\n{ids[0]} ready " in out and f"\n{ids[1]} error\n" in out
    assert world.shell(out.rpartition("spare:\n")[2]).code == 0
    assert "error" not in world.cli("status").out


def test_status_tells_a_running_phase_from_a_ready_one(world):
    toy = Toy(world, 'mark up; while [ ! -e "$MARKS/go" ]; do sleep 0.05; done; behave')
    crank = toy.start()
    toy.marked("up")
    assert world.cli("status").out.splitlines()[1].split()[:4] == [
        "demo",
        "running",
        "1/2",
        "draft",
    ]
    assert world.cli("status", "-json").json["standing"] == "busy"
    assert toy.turn("-show").json["running"] is True
    watcher = world.start("status", "-watch", "-json")
    assert json.loads(watcher.stdout.readline())["running"] is True
    (toy.marks / "go").touch()
    assert crank.wait(60) == 0
    while (row := json.loads(watcher.stdout.readline()))["running"]:
        pass
    assert row["standing"] == "ready"


def test_why_tells_attempts_decisions_and_a_plan_edit_in_order(world):
    toy = Toy(world, "once && exit 3; say DONE 'at last'", "model: small")
    toy.turn()
    toy.resume()
    draft = toy.lab / "plans/toy/draft.md"
    draft.write_text(draft.read_text().replace("2m", "45m"))
    assert "edited since it last ran" in world.cli("why", "demo").out
    assert toy.turn().code == 0
    story = world.cli("why", "demo").out
    told = (
        *("draft: missing", "model small", "of 2m", "runs/demo/1/draft/stdout", "looked at it"),
        *("wall went from 2m to 45m", "try 2: DONE", "at last", "sense-lab repo -until demo"),
    )
    places = [story.index(part) for part in told]
    assert places == sorted(places)
    assert world.cli("audit").code == 0


@pytest.mark.parametrize(
    ("path", "change"),
    [
        (
            "attempts/1-draft-1.json",
            lambda path: path.write_text(path.read_text().replace("2m", "3m")),
        ),
        (
            "attempts/1-judge-1.json",
            lambda path: path.write_text(path.read_text().replace("PASS", "FAIL")),
        ),
        ("attempts/1-draft-1.json", lambda path: path.unlink()),
        ("1/draft/draft.md", lambda path: path.write_text("other notes")),
        ("1/judge/judge.md", lambda path: path.unlink()),
    ],
)
def test_audit_names_what_differs_even_without_the_spares(world, path, change):
    toy = Toy(world)
    toy.turn("-until")
    assert world.cli("audit", "demo").code == 0
    change(toy.tree / path)
    for _ in range(2):
        done = world.cli("audit")
        assert (done.code, f"not as written. runs/demo/{path}:" in done.out) == (1, True), done
        shutil.rmtree(toy.lab / ".sense-lab", ignore_errors=True)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('{"cycle": 1, "pha', "corrupt"),
        ('{"cycle": true, "phase": "author", "try": 1, "verdict": "DRAFT"}', '"cycle"'),
        ('{"format": 2, "cycle": 1, "phase": "author", "try": 1, "verdict": "DRAFT"}', "Upgrade"),
        ('{"cycle": 1, "phase": "author", "try": 1, "verdict": "MAYBE"}', "no route"),
        ("[" * 100_000, "corrupt"),
    ],
    ids=range(5),
)
def test_a_bad_record_makes_only_its_own_repository_an_error(world, content, says):
    write(world.lab, {"runs/bad/attempts/1-author-1.json": content, "runs/good/notes": ""})
    done = world.cli("repo", "bad")
    assert (done.code, says in done.err) == (1, True)
    assert "runs/bad/attempts/1-author-1.json" in done.err
    assert [row["standing"] for row in world.cli("status", "-json").rows] == ["error", "ready"]


def test_a_numbered_folder_beyond_the_cycle_is_reported_and_ignored(world):
    write(world.lab, {"runs/demo/index/index.json": "{}", "runs/demo/7/author/notes": "x"})
    done = world.cli("repo", "-show", "demo", "-json")
    assert (done.json["cycle"], done.json["awaiting"]) == (1, "author")
    assert "runs/demo/7 is beyond cycle 1" in done.err
