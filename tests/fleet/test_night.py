"""A fleet that is bounded, stopped and steered while it runs."""

import json
import re
import time

from lab.agents.confinement import confining_agent
from lab.fleet.member import read_fleet
from lab.store.lab import Lab
from lab.store.lock import is_held
from lab.store.settings import load_settings, parse_settings
from lab.store.state import read_state
from lab.turn.allowance import Allowance
from lab.turn.limits import allowance_of, record_limits
from tests.fleet.rig import PARK, Fleet, counts, rows, ticket
from tests.world import is_alive, write

DOLLAR = """echo '{"cost_usd": 1}' >> "$LAB_USAGE"; usual"""
WRONG = "echo $n > wrong.txt"


def test_a_stopped_fleet_goes_on_by_itself_and_a_stopped_ticket_does_not(world):
    fleet = Fleet(world, {"a": "", "b": ""}, {"a.specify.1": "hang"}, settings="notify: [./me]")
    write(world.lab, {"me": "#!/bin/sh\ncat >> told\n"})
    process = fleet.start("-yes")
    agent = fleet.hanging()
    assert world.cli("tell", "sprint/", "mind the umlauts").code == 0
    assert (world.cli("stop", "sprint").code, is_held(Lab(world.lab), ".fleet.sprint")) == (
        0,
        False,
    )
    assert (process.wait(), is_alive(agent)) == (4, False)
    assert {row["next"] for row in world.cli("status", "-json").rows} == {"sense-lab fleet sprint"}
    assert world.cli("stop", "sprint.b").code == 0
    shown = fleet.run("-show").json
    assert (shown["usual_launches"], shown["next"].split()[1]) == (4, "fleet")

    done = fleet.run()
    assert counts(done) == {"a": ("finished", 1, 1), "b": ("parked", 0, 0)}
    assert [(row["happened"], row["stopped"]) for row in rows(done).values()] == [
        ("specify stopped; PASS", None),
        ("not started", "alone"),
    ]
    assert "mind the umlauts" in fleet.prompt("a", "review")
    assert [d["kind"] for d in fleet.decisions("b")] == ["consent", "tell", "stop", "stop"]
    told = [json.loads(line) for line in (world.lab / "told").read_text().splitlines()]
    assert (len(told), told[-1]) == (2, done.json)


def test_an_edit_is_told_at_once_and_a_ticket_deleted_before_it_begins_is_withdrawn(world):
    fleet = Fleet(world, {"a": "", "b": ""}, {"a.specify": "await go; v=UNDERSPECIFIED"})
    process = fleet.start("-yes")
    assert json.loads(process.stdout.readline())["awaiting"] == "specify"
    write(fleet.folder, {"a.md": ticket("a") + "And more.\n"})
    assert "sprint/a.md was edited" in process.stderr.readline()
    (fleet.folder / "b.md").rename(fleet.folder / "c.md")
    assert "sprint/b.md has left the folder, so it will not start" in process.stderr.readline()
    write(fleet.out, {"go": ""})
    last = json.loads(process.communicate()[0].splitlines()[-1])
    assert ([row["id"] for row in last["tickets"]], fleet.launches()) == (["a"], ["a specify"])
    assert fleet.decisions("b")[-1]["kind"] == "withdraw"
    assert re.search(r"sprint.b +withdrawn", world.cli("status").out)
    assert [note.split()[:2] for note in last["notes"] if "sprint/" in note] == [
        ["sprint/a.md", "was"],
        ["sprint/b.md", "left"],
        ["sprint/c.md", "was"],
    ]


def test_a_withdrawn_ticket_is_never_launched_and_what_it_spent_still_counts(world):
    fleet = Fleet(world, {"a": "", "b": ""}, {"a.specify": DOLLAR, "b.specify": PARK})
    fleet.consent()
    fleet.turn_to("a", "implement")
    (fleet.folder / "a.md").unlink()
    done = world.cli(*fleet.words[:-1])
    assert re.search(r"\(withdrawn\) +\$1.00\ntotal .* \$1.00", done.out), done
    row = world.cli("why", "sprint.a", "-json").json
    assert (row["withdrawn"], row["next"]) == (True, "sense-lab fleet sprint")
    assert "nothing to stop. sprint.a is withdrawn" in world.cli("stop", "sprint.a").out
    done = world.cli("repo", "sprint.a", "-json")
    assert (done.code, done.json["awaiting"], fleet.launches("a")) == (11, "implement", ["specify"])


def test_no_printed_command_leaves_the_fleets_limits_behind(world):
    fleet = Fleet(world, {"a": ""}, {"a.specify": DOLLAR})
    assert fleet.run("-yes", "-budget", "1", "-for", "8h").code == 4
    again = "sense-lab fleet sprint -for 8h"
    assert world.cli("status", "-json").json["next"] == f'{again} -budget "..."'
    for budget, code, ending in (("50", 9, "50"), ("none", 9, "none"), ("0.5", 4, '"..."')):
        shown = world.cli("fleet", "sprint", "-show", "-json", "-budget", budget)
        assert (shown.code, shown.json["next"]) == (code, f"{again} -budget {ending}")
        assert rows(shown)["a"]["resume"].count("-budget") == 1
    assert world.cli("resume", "sprint.a", "-why", "go", "-json").json["next"] == again
    assert "-budget binds `fleet`, and not this" in world.cli("repo", "sprint.a").err


def test_a_spent_budget_still_merges_what_is_paid_for_also_after_an_update(world):
    fleet = Fleet(world, {"a": "", "b": ""}, {"a.review": DOLLAR}, settings="notify: [./me]")
    write(world.lab, {"me": "#!/bin/sh\ncat >> told\n"})
    expected = {"a": ("finished", 1, 0), "b": ("parked", 0, 0)}
    assert counts(fleet.run("-yes", "-budget", "1")) == expected
    world.commit(fleet.source, {"up.txt": "new\n"})
    assert counts(fleet.run("-update")) == expected
    assert ({"a.txt", "up.txt"} <= {*fleet.merged_files()}, fleet.launches("b")) == (True, [])

    (fleet.folder / "b.md").unlink()
    assert [fleet.run().code, *(world.cli("accept", "sprint").code for _ in "12")] == [5, 0, 0]
    told = [json.loads(line)["standing"] for line in (world.lab / "told").read_text().splitlines()]
    assert told.count("finished") == 1


def test_a_budget_outlives_its_command_and_more_repairs_need_consent(world):
    script = {"a.specify": DOLLAR, "a.implement": WRONG}
    fleet = Fleet(world, {"a": ""}, script)
    for flags in (("-yes", "-budget", "1", "-repairs", "0"), ()):
        done = fleet.run(*flags)
        assert (done.code, fleet.launches("a")) == (4, ["specify"])
    assert "the fleet's budget of $1.00 is spent" in rows(done)["a"]["because"]

    assert counts(fleet.run("-budget", "none")) == {"a": ("parked", 1, 0)}
    asked = fleet.run("-repairs", "1")
    assert (asked.code, asked.json["usual_launches"], asked.json["repairs"]) == (5, 3, 1)
    assert counts(fleet.run("-repairs", "1", "-yes")) == {"a": ("parked", 2, 0)}
    write(fleet.out, {"a.diagnose": "v=TICKET"})
    assert counts(fleet.run("-repairs", "2", "-yes")) == {"a": ("parked", 2, 0)}
    assert fleet.launches("a")[-2:] == ["implement", "diagnose"]


def test_a_deadline_outlives_its_command_until_it_has_passed_or_is_given_another_length(world):
    Fleet(world, {"a": ""}).consent()
    lab = Lab(world.lab)

    def states():
        return [member.state for member in read_fleet(lab, "sprint", load_settings(lab)).values()]

    def after(recorded, seconds):
        record_limits(states(), recorded)
        return allowance_of(states(), None, seconds)

    begun = Allowance(5, 3600, time.time() - 60)
    assert after(begun, 3600) == after(begun, 0) == begun
    assert after(begun, 1800).since > begun.since
    passed = begun._replace(since=begun.since - 3600)
    assert (after(passed, 0)[:2], after(passed, 3600).deadline > begun.deadline) == ((5, 0), True)


def test_a_merged_ticket_whose_file_is_gone_is_not_lost_to_a_stop_during_an_update(world):
    fleet = Fleet(world, {"a": ""})
    assert fleet.run("-yes").code == 5
    world.commit(fleet.source, {"up.txt": "new\n"})
    fleet.update()
    assert world.cli("stop", "sprint").code == 0
    (fleet.folder / "a.md").rename(fleet.folder / "b.md")
    write(fleet.out, {"b.specify": "v=UNDERSPECIFIED"})
    assert rows(fleet.run("-yes"))["a"]["standing"] == "finished"


def test_a_phase_that_is_given_to_another_agent_gets_no_model_of_the_first():
    text = "agent: claude\nmodel: opus\nmodels: {review: o3}\n"
    text += "agent_for: {review: codex, adversary: codex, specify: claude}\n"
    cast = parse_settings(text.encode(), "lab.yaml").cast
    assert cast("adversary", None, None) == cast("adversary", "mine", "big") == ("codex", (None,))
    assert cast("review", None, "big") == ("codex", ("o3",))
    assert cast("specify", None, None) == cast("implement", None, None) == ("claude", ("opus",))
    assert cast("specify", "mine", "big") == ("claude", (None,))


def test_the_other_agent_is_shown_launched_and_recorded(world):
    other = "  other: {command: [./agent], env: {OUT: %s}}\n" % (world.root / "out")
    settings = other + "model: big\nagent_for: {specify: other}\n"
    fleet = Fleet(world, {"a": ""}, {"a.implement": "v=UNDERSPECIFIED"}, settings=settings)
    shown = fleet.run("-show").json
    assert (shown["agent"], shown["agent_for"]) == ("mine", {"specify": "other"})
    assert (shown["models"]["specify"], shown["models"]["implement"]) == ([None], ["big"])
    fleet.run("-yes")
    launched = [(r["agent"], r["model"]) for r in world.records("sprint.a") if r["agent"]]
    assert launched == [("other", None), ("mine", "big")]

    text = (world.lab / "lab.yaml").read_text()
    for wrong, said in (
        ("specify: others", 'there is no agent "others". Did you mean "other"?'),
        ("specfy: other", 'there is no phase "specfy". Did you mean "specify"?'),
        ("verify: other", "verify is a command, and has no agent"),
        ("specify: [other, big]", "Its model goes under `models`"),
    ):
        write(world.lab, {"lab.yaml": text.replace("specify: other", wrong)})
        done = fleet.run("-show")
        assert (done.code, said in done.err) == (1, True), done


def test_gates_are_confined_as_the_strictest_agent_that_edits(world):
    Fleet(
        world, {"a": ""}, settings="  strict: {command: [./agent], sandbox: required}\n"
    ).consent()
    lab, text = Lab(world.lab), (world.lab / "lab.yaml").read_text()
    for phase, name in (("specify", "strict"), ("implement", "strict"), ("review", "mine")):
        write(world.lab, {"lab.yaml": f"{text}agent_for: {{{phase}: strict}}\n"})
        assert confining_agent(read_state(lab, "sprint.a", load_settings(lab))).name == name
