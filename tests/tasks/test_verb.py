"""`import` as a person runs it."""

import json

from tests.world import write


def test_from_a_list_to_the_plan_of_a_fleet_and_gates_only_when_asked(world):
    rows = [
        {"number": 1, "title": "Store", "body": f"G1 [T2:run] `touch {world.tmp}/ran`"},
        {"number": 2, "title": "Serve", "body": "Depends on #1 and #9"},
    ]
    test = "def test_a():\n    assert True\n"
    source = world.repository({"issues.json": json.dumps(rows), "test_a.py": test})
    done = world.cli("import", source / "issues.json", "my sprint")
    assert (done.code, "9 is not in the source" in done.err) == (0, True), done
    assert done.out.startswith("my sprint: 2 tickets added.\nNext: ")
    plan = world.shell(done.out.splitlines()[-1].removeprefix("Next: ") + " -json")
    assert (plan.code, plan.json["waves"]) == (9, [["1"], ["2"]]), plan
    world.cli("verify", "my sprint/1.md", "-in", source)
    assert not (world.tmp / "ran").exists()

    again = world.cli("import", "../sources/demo/issues.json", "my sprint/", "-gates", "-json")
    assert (again.json["refreshed"], again.json["unchanged"]) == (["1"], ["2"]), again
    assert world.cli("verify", "my sprint/1.md", "-in", source).code == 0
    assert (world.tmp / "ran").exists()


def test_nothing_to_import_is_no_error_and_an_unknown_source_is(world):
    write(world.lab, {"issues.json": '[{"number": 1, "title": "A", "body": ""}]', "a.txt": "Hi"})
    none = world.cli("import", "issues.json", "sprint", "-label", "api", "-label", "ui")
    assert (none.code, 'No item has the label "api"' in none.err) == (0, True), none
    unknown = world.cli("import", "a.txt", "sprint", "-json")
    assert (unknown.code, "spec-kit" in unknown.json["because"]) == (1, True), unknown
    assert not (world.lab / "sprint").exists()
