import shutil

from tests.fleet.rig import PARK, Fleet, counts, rows, ticket
from tests.world import write


def subjects(world, fleet, span="main..lab/sprint"):
    return world.git(fleet.source, "log", "--reverse", "--format=%s", span).splitlines()


def test_an_update_judges_each_ticket_again_and_only_one_that_conflicts_goes_to_an_agent(world):
    script = {"b.implement": "usual; echo b >> keep.txt"}
    fleet = Fleet(world, {"a": "", "b": "", "c": "after: [b]"}, script)
    assert fleet.run("-yes").code == 5
    world.commit(fleet.source, {"keep.txt": "mine\nmonday\n"})
    assert "has moved" in fleet.run("-show").json["notes"][0]
    assert "-update" in fleet.run().json["notes"][0]
    assert "-update" in world.cli("accept", "sprint").out
    assert "will follow" in fleet.run("-update", "-show").json["notes"][0]
    assert [decision["kind"] for decision in fleet.decisions("a")] == ["consent", "accept"]

    done = fleet.run("-update")
    assert (done.code, done.json["notes"]) == (5, [])
    assert counts(done) == {id: ("finished", 1, int(id == "b")) for id in "abc"}
    assert [fleet.launches(id).count("implement") for id in "abc"] == [1, 2, 1]
    assert "+b" in fleet.prompt("b", "implement", 2)
    assert world.cli("accept", "sprint").code == 0
    assert subjects(world, fleet) == ["Make a", "Make b", "Make c"]
    world.git(fleet.source, "merge", "--ff-only", "lab/sprint")
    assert (fleet.source / "keep.txt").read_text() == "mine\nmonday\nb\n"
    assert fleet.run().code == 3
    assert world.cli("audit").code == 0


def test_tomorrows_ticket_starts_from_a_head_that_holds_the_last_ones_squashed(world):
    script = {"b.implement.1": "cp later.txt b.txt; rm a.txt", "b.implement.2": "touch a.txt"}
    fleet = Fleet(world, {"a": ""}, script)
    assert (fleet.run("-yes").code, world.cli("accept", "sprint").code) == (5, 0)
    world.git(fleet.source, "merge", "--squash", "lab/sprint")
    world.commit(fleet.source, {}, "squashed")
    world.commit(fleet.source, {"a.txt": "edited since\n", "later.txt": "later\n"})

    write(fleet.folder, {"b.md": ticket("b", "after: [a]")})
    done = fleet.run("-yes")
    assert (done.code, "follows it" in done.err) == (5, True), done
    assert "a.G1 is red" in fleet.prompt("b", "implement", 2)
    assert fleet.results("a", "merge") == ["MERGED"]
    assert world.cli("accept", "sprint").code == 0
    assert subjects(world, fleet) == ["Make b"]
    assert world.git(fleet.source, "show", "lab/sprint:b.txt") == "later"


def test_work_under_way_is_carried_to_the_new_head_though_the_update_was_cut_short(world):
    script = {"a.implement.1": "echo half > half.txt", "a.implement.2": "cp new.txt a.txt"}
    fleet = Fleet(world, {"a": "", "b": ""}, script | {"b.specify": PARK})
    fleet.consent()
    fleet.turn_to("a", "verify")
    assert world.cli("repo", "-until", "sprint.b").code == 4
    old, head = (
        fleet.git("rev-parse", "lab/sprint"),
        world.commit(fleet.source, {"new.txt": "new\n"}),
    )

    # As after a kill: only a's ledger has the update.
    places = [world.lab / "runs/sprint.b", world.lab / ".sense-lab/sprint.b/kept"]
    copies = [shutil.copytree(place, world.tmp / place.name) for place in places]
    fleet.update()
    for place, copy in zip(places, copies, strict=True):
        shutil.rmtree(place)
        copy.rename(place)
    fleet.git("update-ref", "refs/heads/lab/sprint", old)
    assert "was cut short" in world.cli("accept", "sprint").err

    done = fleet.run()
    assert [row["standing"] for row in rows(done).values()] == ["finished", "parked"], done
    assert [[d["pin"] for d in fleet.decisions(id)[1:]] for id in "ab"] == [[head], [head]]
    assert fleet.merged_files() == ["a.txt", "half.txt", "keep.txt", "new.txt", "tests/a.sh"]
    assert fleet.launches("a").count("specify") == 1


def test_a_parked_ticket_gets_the_mended_head_with_the_work_that_it_builds_on(world):
    script = {"b.implement": f"test -f mended -a -f a.txt && usual || {PARK}"}
    fleet = Fleet(world, {"a": "", "b": "after: [a]"}, script)
    assert fleet.run("-yes").code == 4
    world.commit(fleet.source, {"mended": ""})
    assert fleet.run("-update").code == 4
    assert world.cli("resume", "sprint.b", "-why", "main is mended").code == 0
    assert (fleet.run().code, world.cli("accept", "sprint").code) == (5, 0)
    assert subjects(world, fleet) == ["Make a", "Make b"]


def test_a_squash_with_a_fix_up_is_known_by_its_trailer_and_comes_back_if_it_is_undone(world):
    script = {"b.specify": PARK, "a.implement.2": "true"}
    fleet = Fleet(world, {"a": "", "b": ""}, script)
    assert (fleet.run("-yes").code, world.cli("accept", "sprint").code) == (4, 0)
    world.git(fleet.source, "merge", "--squash", "lab/sprint")
    world.commit(fleet.source, {"a.txt": "reviewed\n"}, "Sprint\n\n    Ticket: sprint.a")
    assert "follows it" in fleet.run().err
    assert "It is without b." in world.cli("accept", "sprint").out

    # With neither the trailer nor the same change, an agent may find that nothing is left to do.
    world.git(fleet.source, "commit", "--amend", "-m", "Sprint")
    assert "The gates have not seen a" in fleet.run().err
    assert rows(fleet.run("-update"))["a"]["happened"] == "PASS; merge conflict; PASS"
    assert fleet.git("show", "lab/sprint:a.txt") == "reviewed"
