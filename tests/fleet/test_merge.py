import shutil

from tests.fleet.rig import PARK, Fleet, counts, rows, ticket
from tests.world import write


def together(world, script, names="ab"):
    """All start from the same commit, and a merges first."""
    fleet = Fleet(world, dict.fromkeys(names, ""), script)
    fleet.consent()
    for name in names[1:]:
        fleet.turn_to(name, "specify")
    assert world.cli("repo", "-until", "sprint.a").code == 3
    return fleet


def test_a_conflict_is_redone_uncharged_on_the_new_base_with_its_tests_or_new_ones(world):
    script = {f"{name}.implement": f"usual; echo {name} >> shared.txt" for name in "ab"}
    script |= {f"{name}.specify": f"usual; echo {name} >> tests/shared" for name in "ac"}
    fleet = together(world, script | {"c.implement.2": PARK}, "abc")
    done = fleet.run()

    assert counts(done) == {"a": ("finished", 1, 0), "b": ("finished", 1, 1), "c": ("parked", 1, 1)}
    assert fleet.results("c", "merge") == ["RESPECIFY"]
    assert fleet.git("show", f"{rows(done)['c']['commit']}:tests/shared") == "a\nc"
    assert fleet.launches("b") == ["specify", *["implement", "adversary", "review"] * 2]
    assert "in shared.txt" in fleet.prompt("b", "implement", 2)
    assert fleet.git("show", "lab/sprint:shared.txt") == "a\nb"
    assert "tests/b.sh" in fleet.merged_files()
    fleet.git("gc", "-q", "--prune=now")
    for record in world.records("sprint.b"):
        fleet.git("cat-file", "-e", record["commit"])


def test_a_red_gate_of_an_earlier_ticket_leaves_the_branch_where_it_was(world):
    script = {
        "a.specify": "mkdir tests; echo 'test -f a.txt && test ! -f bad' > tests/a.sh",
        "b.implement.1": "usual; touch bad",
        "b.implement.2": "sh tests/a.sh || rm bad",
    }
    fleet = together(world, script)
    tip = fleet.git("rev-parse", "lab/sprint")
    fleet.turn_to("b", "merge", "implement")
    assert fleet.git("rev-parse", "lab/sprint") == tip

    done = fleet.run()
    assert rows(done)["b"]["happened"] == "PASS; a gate red on the merged tree; PASS"
    assert "a.G1 is red" in fleet.prompt("b", "implement", 2)
    assert fleet.merged_files() == ["a.txt", "b.txt", "keep.txt", "tests/a.sh", "tests/b.sh"]


def test_a_kill_between_moving_the_branch_and_its_record_merges_nothing_twice(world):
    fleet = Fleet(world, {"a": "", "b": ""})
    fleet.consent()
    fleet.turn_to("a", "merge")
    # The ledger as it was before the merge, with the branch as it is after.
    places = [world.lab / "runs/sprint.a", world.lab / ".sense-lab/sprint.a/kept"]
    copies = [shutil.copytree(place, world.tmp / place.name) for place in places]
    assert world.cli("repo", "sprint.a").code == 3
    for place, copy in zip(places, copies, strict=True):
        shutil.rmtree(place)
        copy.rename(place)
    assert "has no record yet" in world.cli("accept", "sprint").err

    assert world.cli("repo", "-until", "sprint.b").code == 3
    assert "a.G1" in (world.lab / "runs/sprint.b/1/verify/gates.md").read_text()
    assert fleet.run().code == 5
    assert fleet.git("rev-list", "--merges", "--count", "lab/sprint") == "2"
    assert fleet.launches("a").count("implement") == 1


def test_nothing_is_built_on_a_branch_that_was_moved_and_a_weakened_earlier_test_is_suspect(world):
    script = {"b.specify": "usual; echo true > tests/a.sh", "b.implement": "usual; rm -f a.txt"}
    fleet = Fleet(world, {"a": "", "b": "after: [a]"}, script)
    fleet.consent()
    assert world.cli("repo", "-until", "sprint.a").code == 3
    stray = fleet.git("commit-tree", "lab/sprint^{tree}", "-p", "lab/sprint", "-m", "stray")
    for commit in (stray, fleet.git("rev-parse", "lab/sprint^")):
        fleet.git("update-ref", "refs/heads/lab/sprint", commit)
        refused = world.cli("accept", "sprint")
        assert (refused.code, fleet.run().code) == (1, 1)
        assert world.shell(refused.err.partition("Put it back: ")[2]).code == 0
    assert world.cli("accept", "sprint").code == 0

    fleet.turn_to("b", "adjudicate")
    assert "a.G1 passes only with tests changed" in world.records("sprint.b")[-1]["table"]


def test_the_gates_of_a_merged_ticket_hold_the_next(world):
    script = {"b.implement.1": "usual; echo '(' > a.py", "b.implement.2": PARK}
    fleet = Fleet(world, {}, script, {"a.py": "", "b.py": ""})
    for name, after in (("a", "[]"), ("b", "[a]")):
        text = ticket(name, f"tests: existing\nafter: {after}", f"[T0:ruff] `{name}.py`")
        write(fleet.folder, {f"{name}.md": text})
    assert fleet.run("-yes").code == 4
    assert "a.G1 is red" in fleet.prompt("b", "implement", 2)
    assert "b.txt" not in fleet.merged_files()

    assert world.cli("accept", "sprint").out.count("It is without b.") == 1
    assert (world.lab / ".sense-lab/sprint.b/checkout").is_dir()
    assert fleet.run().code == 4


def test_tickets_that_add_to_one_file_redo_one_at_a_time_unless_it_is_merged_by_union(world):
    script = {f"{name}.implement": f"usual; echo {name} >> NEWS" for name in "bc"}
    script["a.implement"] = "usual; echo a >> LOG; echo a >> NEWS"
    script["e.implement"] = "usual; echo e >> LOG"
    files = {"NEWS": "#\n", "LOG": "#\n", ".gitattributes": "LOG merge=union\n"}
    fleet = Fleet(world, dict.fromkeys("abce", ""), script, files)
    fleet.consent()
    for name in "abce":
        fleet.turn_to(name, "specify")
    assert world.cli("repo", "-until", "sprint.a").code == 3
    assert fleet.run("-jobs", "3").code == 5
    assert [fleet.launches(name).count("implement") for name in "abce"] == [1, 2, 2, 1]
    assert sorted(fleet.git("show", "lab/sprint:NEWS").split()) == ["#", "a", "b", "c"]
    assert fleet.git("show", "lab/sprint:LOG").split() == ["#", "a", "e"]
