"""A person's edit to lab.yaml or the plans stands if no running attempt could have made it."""

import json

import pytest

from lab.formats import LabError
from lab.process.mounts import lets_write
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import read_state
from lab.store.trespass.rules import as_launched
from lab.turn import edits
from tests.agents.rig import needs_sandbox
from tests.fleet.rig import Fleet, counts, ticket
from tests.toy import GRAPH, Toy
from tests.world import wait_for, write

HOLD = 'mark "$LAB_REPO"; until [ -e "$MARKS/go-$LAB_REPO" ]; do sleep 0.02; done'


def confined(world, script=f"behave; {HOLD}", settings="", opened="", **plans):
    """Its agent `loose` is the same script, outside the sandbox."""
    marks = world.root / "marks"
    loose = f"  loose: {{command: [./agent.sh], env: {{MARKS: {marks}}}}}"
    more = f"{loose}\nlet_through: {{write: [{marks}, {opened}]}}\n{settings}"
    return Toy(world, script, more, "sandbox: required", **plans)


def held(toy, repo="demo", *flags):
    crank = toy.start("-id", repo, *flags)
    toy.marked(repo)
    return crank


def let_go(toy, crank, repo="demo"):
    (toy.marks / f"go-{repo}").touch()
    return crank.wait(60)


def append(file, text):
    file.write_text(f"{file.read_text()}{text}\n")


def hear(process, words):
    assert any(words in line for line in process.stderr), words


@needs_sandbox
def test_an_edit_holds_from_the_next_launch_once_it_is_mended(world):
    toy = confined(world)
    crank, settings = held(toy, "demo", "-until"), (toy.lab / "lab.yaml").read_text()
    append(toy.lab / "plans/toy/judge.md", "Be strict.")
    append(toy.lab / "lab.yaml", "subject: 5")  # a key that the crank itself never reads
    (toy.marks / "go-demo").touch()
    hear(crank, "to be mended")
    assert toy.results() == ["DONE"]
    write(toy.lab, {"lab.yaml": f"{settings}model: larger\n"})
    assert crank.wait(60) == 5
    assert [(r["verdict"], r["model"]) for r in world.records()] == [
        ("DONE", None),
        ("PASS", "larger"),
    ]
    assert "Be strict." in toy.read("1/judge/prompt")


@needs_sandbox
def test_a_ceiling_that_is_raised_during_the_last_attempt_lets_the_work_go_on(world):
    script = f"if in_phase draft; then behave; else say FAIL; {HOLD}; fi"
    toy = confined(world, script, graph=GRAPH.replace("ceiling: 2", "ceiling: 1"))
    toy.turn()
    crank = held(toy)
    write(toy.lab, {"plans/toy/graph.yaml": GRAPH})
    assert let_go(toy, crank) == 0


@needs_sandbox
@pytest.mark.parametrize(("keys", "result"), [(None, "interrupted"), (4, "unusable")])
def test_after_a_kill_the_note_says_whether_it_was_sandboxed_unless_it_is_old(world, keys, result):
    toy = confined(world)
    crank, before = held(toy), (toy.lab / "lab.yaml").read_text()
    append(toy.lab / "lab.yaml", "model: larger")
    assert as_launched(Lab(toy.lab), "demo")[1].model is None
    crank.kill()
    crank.wait()
    note = json.loads((file := toy.lab / ".sense-lab/demo/launch.json").read_text())
    file.write_text(json.dumps(note | {"rules": note["rules"][:keys]}))
    toy.act("behave")
    toy.turn()
    assert toy.results()[0] == result
    assert ((toy.lab / "lab.yaml").read_text() == before) == (result == "unusable")


@needs_sandbox
def test_one_attempt_outside_the_sandbox_has_the_edit_undone_and_is_alone_charged(world):
    toy = confined(world)
    early, late, loose = held(toy, "a"), held(toy, "b"), held(toy, "c", "-agent", "loose")
    append(toy.lab / "plans/toy/graph.yaml", "# a comment")
    assert let_go(toy, early, "a") == 0
    assert world.cli("repo", "a").code == 11
    assert (let_go(toy, loose, "c"), let_go(toy, late, "b")) == (6, 0)
    assert (toy.lab / "plans/toy/graph.yaml").read_text() == GRAPH
    assert "agent loose is not. Give it `sandbox: auto`" in world.records("c")[0]["table"]


@needs_sandbox
def test_a_sandboxed_attempt_that_was_launched_under_an_undone_edit_is_unusable(world):
    toy = confined(world)
    loose, note = held(toy, "a", "-agent", "loose"), toy.lab / ".sense-lab/a/launch.json"
    append(toy.lab / "lab.yaml", "model: larger")
    note.rename(aside := note.with_suffix(".late"))  # as if its crank were slow to write it
    crank = held(toy, "b")
    aside.rename(note)
    assert (let_go(toy, loose, "a"), let_go(toy, crank, "b")) == (6, 6)


@needs_sandbox
@pytest.mark.parametrize(
    ("how", "why"),
    [
        ({"opened": "plans"}, "this sandbox could write plans/toy"),
        ({"draft": "run: [./agent.sh]"}, "a `run:` command of your own"),
    ],
)
def test_what_a_sandboxed_agents_attempt_could_write_is_still_undone(world, how, why):
    toy = confined(world, 'behave; echo "# mine" >> "$LAB/plans/toy/graph.yaml"', **how)
    assert toy.turn().code == 6
    assert why in world.records()[0]["table"]
    assert (toy.lab / "plans/toy/graph.yaml").read_text() == GRAPH


@pytest.mark.parametrize(
    ("opened", "path", "could"),
    [
        *((folder, "lab/lab.yaml", True) for folder in (".", "lab", "lab/lab.yaml", "alias")),
        *((folder, "lab/lab.yaml", False) for folder in ("lab/cache", "la", "shared")),
        ("lab", "lab/absent/set", True),
        *((folder, "lab/plans/x", True) for folder in ("shared", "links", "lab")),
    ],
)
def test_a_writable_folder_covers_a_file_and_every_link_on_the_way(tmp_path, opened, path, could):
    write(tmp_path, {"lab/lab.yaml": "", "shared/x": "", "links/other": ""})
    for link, target in {"alias": "lab", "lab/plans": "links/hop", "links/hop": "shared"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert lets_write([tmp_path / opened], tmp_path / path) == could


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("lab.yaml", "", "has become empty"),
        ("lab.yaml", "agents: {mine: [", "lab.yaml:"),
        ("lab.yaml", "models: {judeg: large}", 'Did you mean "judge"'),
        ("plans/toy/judge.md", "---\nphase: ju", "judge.md"),
    ],
)
def test_a_mistake_holds_launches_back_and_in_the_end_is_an_error(
    world, monkeypatch, file, text, said
):
    toy, lab, told = Toy(world), Lab(world.lab), []
    toy.turn()
    state = read_state(lab, "demo", load_settings(lab))
    watch = edits.Edits([state], told.append)
    cleared = watch.cleared(state)
    write(toy.lab, {file: text})
    assert cleared.is_outdated and state.again().history.last.verdict == "DONE"
    monkeypatch.setattr(edits, "STILL", 0)
    assert watch.cleared(state) is None
    monkeypatch.setattr(edits, "TO_MEND", 0)
    assert len(told) == 1 and said in told[0]
    with pytest.raises(LabError, match=said):
        watch.cleared(state)


@needs_sandbox
def test_in_a_fleet_an_edit_stands_during_an_agents_phase_and_during_the_gates(world):
    out = world.root / "out"
    script = {"b.implement": "touch $OUT/b.here; await go; usual"}
    settings = f"let_through: {{write: [{out}]}}\n"
    fleet = Fleet(world, {"b": ""}, script, settings=settings, agent="sandbox: required")
    gate = f"test -f a.txt || exit 1; touch {out}/a.here; until [ -e {out}/go ]; do sleep .02; done"
    write(fleet.folder, {"a.md": ticket("a")})
    write(out, {"a.specify": f"mkdir tests; echo '{gate}' > tests/a.sh"})
    night = fleet.start("-yes", "-jobs", "2")
    wait_for(lambda: (out / "a.here").exists() and (out / "b.here").exists())
    append(world.lab / "lab.yaml", "models: {review: larger}")
    (out / "go").touch()
    night.communicate(timeout=120)
    assert counts(fleet.run()) == dict.fromkeys("ab", ("finished", 1, 0))
    assert (out / "log").read_text().count("review 1 larger") == 2
