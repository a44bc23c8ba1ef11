import sys

from lab.gates.ticket.reader import read_ticket
from tests.fleet.rig import PARK, Fleet, counts, rows, ticket
from tests.world import write

# Those of this environment would double the time of each run.
NO_PLUGINS = "env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: yes}\n"


def test_tests_are_frozen_only_once_they_are_red_and_no_other_file_was_changed(world):
    script = {
        "a.specify.1": "usual; echo early > a.txt; rm keep.txt",
        "a.specify.2": "test -f a.txt || echo true > tests/a.sh",
        "a.implement": f"test -f keep.txt && test ! -f a.txt && {PARK}",
    }
    fleet = Fleet(world, {"a": ""}, script)
    assert counts(fleet.run("-yes")) == {"a": ("parked", 1, 0)}
    assert fleet.results("a", "freeze") == ["UNFIT", "GREEN", "FROZEN"]
    assert "a.txt, keep.txt" in fleet.prompt("a", "specify", 2)
    assert "they prove nothing" in fleet.prompt("a", "specify", 3)
    assert fleet.results("a", "implement") == ["UNDERSPECIFIED"]


def test_specify_may_add_a_stub_within_files_that_leaves_the_tests_red(world):
    script = {
        "a.specify.1": "usual; touch elsewhere.txt",
        "a.specify.2": "touch a.txt",
        "a.specify.3": "touch stub.txt",
        "a.implement": PARK,
    }
    fleet = Fleet(world, {"a": "files: [a.txt, stub.txt]"}, script)
    commit = rows(fleet.run("-yes"))["a"]["commit"]
    assert fleet.results("a", "freeze") == ["UNFIT", "UNFIT", "FROZEN"]
    assert "with that none is red: a.txt" in fleet.prompt("a", "specify", 3)
    names = fleet.git("ls-tree", "-r", "--name-only", commit).split()
    assert names == ["keep.txt", "stub.txt", "tests/a.sh"]


def test_a_suite_that_was_red_already_does_not_stand_in_for_tests_of_the_ticket(world):
    files = {"test_old.py": "def test(): assert 1 == 2\ndef test_more(): assert 2 > 1\n"}
    script = {"a.specify.1": "", "a.specify.2": PARK, "b.specify": "", "b.implement": PARK}
    fleet = Fleet(world, {}, script, files)
    gates = {"a": "[T1:pytest]", "b": "[T1:pytest] `test_old.py`"}
    write(fleet.folder, {f"{name}.md": ticket(name, "", gate) for name, gate in gates.items()})
    fleet.run("-yes")
    assert [fleet.results(name, "freeze") for name in "ab"] == [["GREEN"], ["FROZEN"]]


def test_an_edit_to_a_frozen_test_that_no_gate_runs_cannot_hide_that_it_broke(world):
    test = "import os\ndef test(): assert {}\n"
    files = {
        "test_a.py": test.format("os.path.exists('a.txt')"),
        "test_old.py": test.format("not os.path.exists('a.txt')"),
    }
    script = {"a.implement.1": "usual; cp test_a.py test_old.py", "a.implement.2": PARK}
    fleet = Fleet(world, {}, script, files, NO_PLUGINS)
    write(fleet.folder, {"a.md": ticket("a", "tests: existing", "[T1:pytest] `test_a.py`")})
    fleet.run("-yes")
    assert (fleet.results("a", "verify"), fleet.launches("a")) == (["RED"], ["implement"] * 2)


def test_a_command_gate_answers_for_the_tickets_own_tests_and_no_others(world):
    test = "import os\ndef test(): assert os.path.exists('{}')\n"
    script = {
        "b.specify": "usual; sed s/other/more/ test_other.py > test_b.py",
        "b.implement": "usual; touch other",
    }
    files = {"test_other.py": test.format("other")}
    fleet = Fleet(world, {"a": "", "b": ""}, script, files, NO_PLUGINS)
    fleet.consent()
    fleet.turn_to("a", "adversary")
    fleet.turn_to("b", "verify", "implement")
    assert [fleet.results(name, "verify") for name in "ab"] == [["GREEN"], ["RED"]]
    assert "test_b.py::test" in world.records("sprint.b")[-1]["table"]


def test_at_the_ceiling_a_ticket_parks_with_a_report_and_no_reviewer_was_paid(world):
    script = {
        "a.specify": "mkdir tests; echo 'echo the output; test -f a.txt' > tests/a.sh",
        "a.implement.1": "mkdir __pycache__; touch __pycache__/a.pyc b.pyc .coverage",
        "a.implement.2": "echo wrong > b.txt; table='my first idea'",
        "a.diagnose": "v=PASS",
        "a.implement.3": "usual; kill -9 $$",
        "a.implement.4": "test -f b.txt && usual",
    }
    fleet = Fleet(world, {"a": ""}, script)
    done = world.run("sense-lab", *fleet.words, "-yes")  # so that `escalate` starts cold once

    assert (done.code, counts(done)) == (4, {"a": ("parked", 3, 0)})
    assert rows(done)["a"]["happened"] == "no-op; a gate red; diagnose unusable; implement missing"
    assert fleet.launches("a") == ["specify", "implement", "implement", "diagnose", "implement"]
    assert "diagnose" not in fleet.prompt("a", "implement", 3)
    assert fleet.merged_files() == ["keep.txt"]
    for words in ("the output", "$ sh tests/a.sh", "sense-lab verify "):
        assert words in fleet.prompt("a", "implement", 3)
    report = (world.lab / rows(done)["a"]["report"]).read_text()
    for words in ("my first idea", "b.txt", "G1 is red", "NO-OP", "sense-lab resume sprint.a -why"):
        assert words in report
    assert (fleet.run().code, len(fleet.launches())) == (4, 5)
    assert world.cli("accept", "sprint").code == 1

    assert world.cli("resume", "sprint.a", "-why", "once more").code == 0
    fleet.turn_to("a", "adversary")
    assert fleet.launches()[5:] == ["a implement"]


def test_a_change_outside_files_is_rejected_with_its_paths_and_never_merged(world):
    undo = "$(sed -n 's/^To undo one: \\(.*\\)PATH/\\1/p' $OUT/a.implement.2.prompt) keep.txt"
    script = {"a.implement.1": "usual; echo x > 'odd *.txt'; rm keep.txt", "a.implement.2": undo}
    fleet = Fleet(world, {"a": "files: [a.txt]"}, script)
    done = fleet.run("-yes")

    assert fleet.results("a", "verify") == ["OUTSIDE", "GREEN"]
    assert "keep.txt, odd *.txt" in fleet.prompt("a", "implement", 2)
    assert "left in odd *.txt." in (world.lab / "runs/sprint.a/2/verify/gates.md").read_text()
    assert fleet.launches("a") == ["specify", "implement", "implement", "adversary", "review"]
    assert fleet.merged_files() == ["a.txt", "keep.txt", "tests/a.sh"]
    assert fleet.git("rev-parse", "lab/sprint^2") == rows(done)["a"]["commit"]


def test_a_weakened_test_is_rejected_and_a_reviewer_that_never_answers_passes_nothing(world):
    script = {
        "a.specify": "echo 'test -f a.txt' > check_a.sh",
        "a.implement.1": "echo true > check_a.sh",
        "a.implement.2": "usual",
        "a.adjudicate": "v=TAMPERED; table='put it back'",
        "a.implement.3": "echo 'test -f a.txt' > check_a.sh",
        "a.adversary": "exit 1",
    }
    fleet = Fleet(world, {}, script)
    write(fleet.folder, {"a.md": ticket("a", "files: [a.txt]", "[T2:run] `sh check_a.sh`")})
    assert counts(fleet.run("-yes")) == {"a": ("parked", 3, 0)}
    assert fleet.results("a", "verify") == ["RED", "SUSPECT", "GREEN"]
    assert "put it back" in fleet.prompt("a", "implement", 3)
    assert fleet.launches("a")[-5:] == ["diagnose", "implement", *["adversary"] * 3]
    assert (fleet.results("a", "adversary"), fleet.merged_files()) == (
        ["missing"] * 3,
        ["keep.txt"],
    )


def test_both_reviewers_run_blind_and_one_repair_hears_both(world):
    def says(word):
        return f"""table={word}; more=', "anchor": "{word}"'; echo {word}-notes > $LAB_ARTIFACT"""

    script = {
        "a.implement": f"usual; {says('ACCOUNT')}",
        "a.adversary.1": f"v=FAIL; {says('BROKE')}",
        "a.review.1": "exit 0",
        "a.review.2": f"v=FAIL; {says('UGLY')}",
        "a.review.3": "echo 'a reviewer wrote this' > a.txt",
    }
    fleet = Fleet(world, {"a": ""}, script)
    done = fleet.run("-yes")

    assert counts(done) == {"a": ("finished", 2, 0)}
    assert fleet.results("a", "review") == ["unusable", "FAIL", "PASS"]
    for phase, launch in (("adversary", 1), ("review", 2)):
        prompt = fleet.prompt("a", phase, launch)
        assert "ACCOUNT" not in prompt and "BROKE" not in prompt
        command = prompt.partition("- Anchor: git ")[2].partition("\n")[0].split()
        assert "+++ b/a.txt" in fleet.git(*command)
    assert "ACCOUNT" not in fleet.prompt("a", "review", 3)
    repair = fleet.prompt("a", "implement", 2)
    assert "BROKE-notes" in repair and "UGLY-notes" in repair
    assert fleet.git("show", "lab/sprint:a.txt") == "2"


def test_a_gate_that_cannot_run_is_tried_a_few_times_and_never_charged(world):
    fleet = Fleet(world, {})
    tool = world.root / "tool"
    write(fleet.folder, {"a.md": ticket("a", "tests: existing", f"[T2:run] `{tool}`")})
    hasty = "import lab.cli.main as m, lab.turn.driver as d; d.BRIEFLY = d.Patience(1, 0); m.main()"
    done = world.run(sys.executable, "-c", hasty, *fleet.words, "-yes")
    assert (done.code, counts(done)) == (11, {"a": ("blocked", 1, 2)})

    write(world.root, {"tool": "#!/bin/sh\n"})
    assert world.shell(done.json["next"]).code == 5
    assert fleet.launches("a") == ["implement", "adversary", "review"]


def test_follow_ups_become_tickets_that_neither_start_nor_overwrite(world):
    items = '["Cache it", {"title": "../Log it", "body": "Say more."}, null, "Cache it"]'
    script = {
        "a.review": f"""more=', "follow_ups": {items}'""",
        "a.adversary": "more=', \"follow_ups\": {}'",
    }
    fleet = Fleet(world, {"a": "tests: existing"}, script, {"tests/a.sh": "test -f a.txt"})
    write(fleet.folder, {"follow-ups/a-cache-it.md": "mine"})
    done = fleet.run("-yes")

    names = ["a-cache-it-2.md", "a-cache-it.md", "a-log-it.md"]
    assert done.json["follow_ups"] == [f"sprint/follow-ups/{name}" for name in names]
    assert (fleet.folder / "follow-ups/a-cache-it.md").read_text() == "mine"
    written = read_ticket(fleet.folder / "follow-ups/a-log-it.md")
    assert (written.title, "Say more." in written.text, len(written.ladder)) == (
        "../Log it",
        True,
        1,
    )
    assert counts(fleet.run("-yes")) == {"a": ("finished", 1, 0)}
