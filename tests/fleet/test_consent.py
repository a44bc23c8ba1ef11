import os
import pty

import pytest

from tests.fleet.rig import PARK, Fleet, counts, snapshot, ticket
from tests.world import write


def test_show_and_a_run_without_consent_write_nothing(world):
    settings = "models: {implement: [small, large]}\nenv: {MODE: test}\npass_env: [DB, LANG]"
    fleet = Fleet(world, {"a": "", "b": "after: [a]", "c": ""}, settings=settings)
    before = snapshot(world.root)
    shown, asked = fleet.run("-show", "-yes"), fleet.run(input="y\n")
    text = world.cli("fleet", "sprint", "-repo", fleet.source, "-show")

    assert (shown.code, asked.code, text.code) == (9, 5, 9)
    assert shown.json["waves"] == [["a", "c"], ["b"]]
    assert asked.json["next"] == f"sense-lab fleet sprint -repo {fleet.source} -yes"
    for words in ("Wave 2: b", "Agent: mine", "implement: small, large", "At most 544 launches"):
        assert words in text.out
    assert "Variables: MODE, DB (not set in this shell), LANG\n" in text.out
    assert snapshot(world.root) == before


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        ({"a.md": ticket("a", "after: [b]")}, (), "a dependency cycle: "),
        ({"c.md": ticket("c", "after: [bb]")}, (), 'c.md:2: after names "bb"'),
        ({"c.md": "# Only words\n"}, (), "c.md:1: there is nothing to check"),
        ({}, ("-agent", "offline"), "the offline agent cannot write code"),
        ({}, ("-agent", "mien"), 'Did you mean "mine"?'),
        ({}, ("-repo", "./nowhere"), "no folder"),
        ({}, ("-id", ".x"), "cannot name a fleet"),
        ({}, ("-on", "nonsense://"), "no Dask scheduler answers"),
    ],
)
def test_a_fleet_that_cannot_run_is_an_error_before_anything_is_written(world, files, flags, words):
    fleet = Fleet(world, {"a": "", "b": "after: [a]"})
    write(fleet.folder, files)
    before = snapshot(world.lab)
    done = fleet.run("-yes", *flags)
    assert (done.code, words in done.err) == (1, True), done
    assert snapshot(world.lab) == before


def test_a_terminal_is_asked_and_only_a_yes_starts_the_work(world):
    fleet = Fleet(world, {"a": ""}, {"a.specify": PARK})

    def answer(word):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, word)
        done = fleet.run(input=None, stdin=terminal)
        os.close(keyboard), os.close(terminal)
        return done

    refused = answer(b"\n")
    assert (refused.code, fleet.launches(), "Start? [y/N]" in refused.err) == (5, [], True)
    assert (answer(b"y\n").code, fleet.launches()) == (4, ["a specify"])
    assert "on a terminal" in fleet.decisions("a")[0]["why"]


def test_an_edited_or_new_ticket_needs_consent_and_an_edited_one_starts_afresh(world):
    fleet = Fleet(world, {"a": ""}, {"a.implement.1": f"{PARK}; table='Which?'", "b.specify": PARK})
    parked = fleet.run("-yes")
    assert (parked.code, "Which?" in parked.json["tickets"][0]["because"]) == (4, True)
    write(fleet.folder, {"a.md": ticket("a") + "\nThe blue one.\n", "b.md": ticket("b")})

    assert fleet.run().code == 5
    assert fleet.launches() == ["a specify", "a implement"]
    done = fleet.run("-yes")
    assert [row["standing"] for row in done.json["tickets"]] == ["finished", "parked"], done
    assert "The blue one." in fleet.prompt("a", "specify", 2)
    assert "The blue one." not in (world.lab / "runs/sprint.a/ticket.md").read_text()

    launched = fleet.launches()
    write(fleet.folder, {"a.md": ticket("a") + "\nToo late.\n"})
    late = fleet.run("-yes")
    assert (late.code, "this edit changes nothing" in late.err) == (4, True)
    assert fleet.launches() == launched


def test_by_hand_no_agent_starts_early_beside_an_overlap_or_on_other_words(world):
    headers = {"a": "files: [a.txt, x/**]", "b": "after: [a]", "c": "files: [x/c.txt]", "d": ""}
    fleet = Fleet(world, headers)
    fleet.consent()
    fleet.turn_to("a", "specify")
    (fleet.folder / "d.md").unlink()
    fleet.consent()

    for name, words in (("b", "a must be merged"), ("c", "overlap"), ("d", "left the folder")):
        done = world.cli("repo", "-until", f"sprint.{name}")
        assert (done.code, words in done.out) == (11, True), done
    write(world.lab, {"runs/sprint.a/ticket.md": ticket("something else")})
    assert world.cli("repo", "sprint.a").code == 1
    assert fleet.launches() == []


def test_a_parked_ticket_holds_back_only_its_dependants_and_can_be_resumed_or_removed(world):
    script = {"a.specify.1": PARK, "c.specify": PARK}
    fleet = Fleet(world, {"a": "", "b": "after: [a]", "c": ""}, script)
    done = fleet.run("-yes", "-jobs", "2")
    assert done.code == 4
    assert counts(done) == {"a": ("parked", 0, 0), "c": ("parked", 0, 0), "b": ("waiting", 0, 0)}

    assert world.shell(done.json["next"].replace("...", "the blue one")).code == 0
    (fleet.folder / "c.md").unlink()
    done = world.cli("fleet", "sprint", "-json")
    assert (done.code, counts(done)) == (5, dict.fromkeys("ab", ("finished", 1, 0))), done
    assert "the blue one" in fleet.prompt("a", "specify", 2)
