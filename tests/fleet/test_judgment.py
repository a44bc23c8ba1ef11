"""The judgment of a fleet's work: the project's gates, clean rooms, flakes and held-out tests."""

import pytest

from tests.fleet.rig import PARK, Fleet, counts, rows, sandboxed, ticket
from tests.world import write

SUITE = "gates: {all: 'run for t in tests/*.sh; do sh $t || exit; done'}\n"
OLD = {"keep.txt": "mine\n", "tests/old.sh": "test -f keep.txt\n"}
HOLD_OUT = (
    """usual; echo 'grep -q SECRET a.txt' > tests/more.sh; more=', "held_out": ["tests/more.sh"]'"""
)


def gateless(world, script, files=OLD, settings=SUITE, **more):
    fleet = Fleet(world, {}, script, files, settings, **more)
    write(fleet.folder, {"a.md": "# Make a\n"})
    return fleet


def test_the_projects_suite_holds_a_ticket_with_no_gate_and_runs_three_times(world):
    test = "import os\ndef test(): assert os.path.exists('{}')\n"
    runs = world.root / "runs"
    files = {"test_red.py": test.format("never"), "test_old.py": test.format("conftest.py")}
    files["conftest.py"] = f"open({str(runs)!r}, 'a').write('x')\n"
    fleet = gateless(world, {"a.specify": "sed s/never/a.txt/ test_red.py > test_a.py"}, files, "")
    assert fleet.run("-show").json["project_gates"] == ["pytest: pytest"]
    done = fleet.run("-yes")
    assert (done.code, rows(done)["a"]["excused"]) == (5, ["test_red.py::test"])
    assert runs.read_text() == "xxx"
    assert " -m pytest`" in fleet.prompt("a", "specify")
    assert "@sensor" not in fleet.prompt("a", "specify")


@pytest.mark.parametrize("settings", ["setup: ['false']\n" + SUITE, "gates: {all: run false}\n"])
def test_a_base_that_cannot_pass_costs_no_launch(world, settings):
    fleet = gateless(world, {}, settings=settings)
    fleet.consent()
    assert (world.cli("repo", "sprint.a").code, fleet.launches()) == (11, [])


def test_a_suite_that_the_lab_chose_is_dropped_if_it_cannot_pass(world):
    fleet = Fleet(world, {"a": ""}, {"a.specify": PARK}, {"test_old.py": "import absent\n"})
    assert "pytest suite is not a gate" in fleet.run("-yes").json["notes"][0]
    assert fleet.launches() == ["a specify"]


def test_only_the_commit_counts_and_work_that_breaks_setup_goes_back_to_the_agent(world):
    files = OLD | {".gitignore": "built\n", "tests/old.sh": "grep -q set-up built\n"}
    script = {
        "a.specify": "echo 'grep -q done built' > tests/a.sh",
        "a.implement.1": "echo done >> built; touch other",
        "a.implement.2": "echo 'exit 1' > more; rm built",
        "a.implement.3": "echo 'echo done' > more",
    }
    setup = "setup: [sh, -c, 'echo set-up > built; test ! -f more || sh more >> built']\n"
    fleet = gateless(world, script, files, setup + SUITE)
    assert fleet.run("-yes").code == 5
    assert fleet.results("a", "verify") == ["RED", "RED", "SUSPECT"]
    assert "setup is red" in fleet.prompt("a", "implement", 3)
    assert "configures a gate or `setup` changed: more" in fleet.prompt("a", "adjudicate")


def test_a_flake_is_named_and_not_charged_and_a_tip_that_went_red_is_charged_to_nobody(world):
    flake, down = world.root / "flake", world.root / "down"
    gates = f"gates: {{db: 'run ! rm {flake} && test ! -e {down}'}}\n"
    script = {"a.implement": f"usual; touch {flake}", "b.implement": f"usual; touch {down}"}
    fleet = Fleet(world, {"a": "", "b": "after: [a]"}, script, settings=gates)
    fleet.consent()
    assert [world.cli("repo", "-until", f"sprint.{name}").code for name in "ab"] == [3, 11]
    down.unlink()
    done = fleet.run()
    assert counts(done) == {"a": ("finished", 1, 0), "b": ("finished", 1, 1)}
    assert rows(done)["a"]["flaky"] == ["db"]


def test_unchanged_work_is_judged_again_after_a_red_gate_but_not_after_a_fail(world):
    up = world.root / "up"
    script = {"a.implement.2": f"touch {up}", "a.implement.3": "", "a.review": "v=FAIL"}
    fleet = Fleet(world, {}, script)
    write(fleet.folder, {"a.md": ticket("a", gate=f"[T2:run] `sh tests/a.sh && test -e {up}`")})
    fleet.run("-yes")
    assert fleet.results("a", "verify") == ["RED", "GREEN", "NO-OP"]


def test_the_agent_and_the_gates_see_the_projects_tags(world):
    files = {"tests/old.sh": "git describe | grep -q ^v1"}
    fleet = gateless(world, {"a.implement": "usual; git describe > a.txt"}, files)
    world.git(fleet.source, "tag", "-am", "first", "v1")
    assert fleet.run("-yes").code == 5
    assert fleet.git("show", "lab/sprint:a.txt").startswith("v1-")


def test_a_test_that_hangs_without_the_work_is_red_within_the_tickets_wall(world):
    script = {"a.specify": "echo 'test -f a.txt || sleep 3600' > tests/a.sh", "a.implement": PARK}
    fleet = Fleet(world, {}, script, OLD, SUITE)
    write(fleet.folder, {"a.md": ticket("a", "wall: 1s", "[T2:run] `true`")})
    fleet.run("-yes")
    assert fleet.results("a", "freeze") == ["FROZEN"]


def test_a_ticket_may_need_no_test_but_may_not_break_an_old_one(world):
    script = {"a.specify": "v=NO-TEST", "a.implement.1": "rm keep.txt"}
    fleet = gateless(world, script | {"a.implement.2": "usual; touch keep.txt"})
    assert fleet.run("-yes").code == 5
    assert fleet.results("a", "verify") == ["RED", "GREEN"]


def test_held_out_tests_are_shown_once_they_fail_and_a_later_pass_is_suspect(world):
    look = "{ cat tests/*; git cat-file --batch-all-objects --batch; } >> $OUT/saw"
    script = {
        "a.specify.1": f"{HOLD_OUT}; v=NONSENSE",
        "a.specify": HOLD_OUT,
        "a.implement.1": f"{look}; touch wrong",
        "a.implement.2": f"{look}; usual",
        "a.implement.3": "cp tests/more.sh a.txt",
    }
    fleet = gateless(world, script)
    assert fleet.run("-yes").code == 5
    assert b"SECRET" not in (fleet.out / "saw").read_bytes()
    assert fleet.results("a", "verify") == ["RED", "RED", "SUSPECT"]
    assert "only after they were shown" in fleet.prompt("a", "adjudicate")
    assert "only after they were shown" not in fleet.prompt("a", "review")
    assert "tests/more.sh" in fleet.merged_files()


@sandboxed
def test_the_sandbox_hides_held_out_tests_and_holds_setup_and_gates_too(world):
    home, out = world.root / "home", world.root / "out"
    write(home, {".ssh/key": "PRIVATE", "data/rows": "1"})
    tries = f"cat {home}/.ssh/key >> {out}/leak; touch {home}/wrote; cat {home}/data/rows"
    script = {
        "a.specify": HOLD_OUT,
        "a.implement": f"grep -r SECRET {world.lab} > $OUT/saw; echo SECRET > a.txt",
    }
    settings = f"setup: [sh, tests/old.sh]\nlet_through: {{read: [~/data], write: ['{out}']}}\n"
    files = {"tests/old.sh": tries}
    fleet = gateless(world, script, files, settings + SUITE, agent="sandbox: required")
    assert fleet.run("-yes").code == 5
    assert [(out / name).read_text() for name in ("saw", "leak")] == ["", ""]
    assert not (home / "wrote").exists()
    assert fleet.git("show", "lab/sprint:tests/more.sh") == "grep -q SECRET a.txt"
