"""Who the reviewers are, and what a copy of the ticket set must keep."""

import re

import pytest

from lab.fleet.phases import TICKET_PHASES
from lab.fleet.review import judgments, objections, reviewers
from lab.store.plansets import SHIPPED, set_files
from lab.turn.needs import unmet
from tests.fleet.rig import Fleet, rows
from tests.sets import attempt, plan_set
from tests.toy import plan
from tests.world import write

TICKET_SET = {
    name: (SHIPPED / "ticket" / name).read_text() for name in set_files(SHIPPED / "ticket")
}
COMMANDS = {"ticket-phase": TICKET_PHASES}
REVIEW = "review:     {PASS: decide, FAIL: decide,"


def with_security(
    route=f"security: {{PASS: decide, FAIL: decide, stalled: decide}}\n  {REVIEW}", header=""
):
    """The ticket set, with a third reviewer after `review`."""
    third = route.replace(REVIEW, REVIEW.replace("decide", "security"))
    graph = TICKET_SET["graph.yaml"].replace(REVIEW, third)
    return TICKET_SET | {
        "graph.yaml": graph,
        "security.md": plan("security", "PASS, FAIL", header=header),
    }


def edited(files, name, old, new):
    assert old in files[name]
    return files | {name: files[name].replace(old, new)}


def against(files, *said):
    """`said` are the results since `implement`, as "phase result"."""
    attempts = [
        attempt(1, "review", "PASS", commit="c"),
        attempt(1, "implement", "DONE", commit="c"),
    ]
    attempts += [attempt(1, *words.split(), commit="c") for words in said]
    return objections(plan_set(files), judgments(attempts, "c"))


def test_the_reviewers_are_the_agents_between_verify_and_decide_that_pass_or_fail():
    assert reviewers(plan_set(TICKET_SET)) == ["adversary", "review"]
    assert reviewers(plan_set(with_security())) == ["adversary", "review", "security"]
    assert "security" not in reviewers(plan_set(with_security(header="run: [scan]")))
    assert "security" in reviewers(plan_set(with_security(header="run: [scan]\nrejects: FAIL")))


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("verify GREEN, adversary PASS, review PASS, security PASS", []),
        ("verify SUSPECT, adjudicate BENIGN, adversary PASS, review PASS, security PASS", []),
        ("verify GREEN, adversary PASS, review PASS, security FAIL", ["security said FAIL"]),
        ("verify GREEN, adversary PASS, review PASS, security stalled", ["security said stalled"]),
        ("verify GREEN, adversary PASS, review PASS", ["security said nothing"]),
        ("verify GREEN, adversary PASS, security PASS", ["review said nothing"]),
        ("verify SUSPECT, adversary PASS, review PASS, security PASS", ["adjudicate said nothing"]),
        ("verify RED, adversary PASS, review PASS, security PASS", ["verify said RED"]),
        ("adversary PASS, review PASS, security PASS", ["verify said nothing"]),
    ],
)
def test_a_commit_is_blessed_only_if_every_phase_on_its_way_passed_it(said, expected):
    assert against(with_security(), *said.split(", ")) == expected


def test_a_reviewer_that_the_graph_led_around_is_not_owed():
    files = edited(
        TICKET_SET, "graph.yaml", "adversary:  {PASS: review", "adversary:  {PASS: decide"
    )
    assert against(files, "verify GREEN", "adversary PASS") == []
    assert against(files, "verify GREEN", "adversary FAIL", "review PASS") == [
        "adversary said FAIL"
    ]


def test_a_shipped_reviewer_still_blocks_as_a_command_or_with_another_word_for_fail():
    scanner = edited(TICKET_SET, "adversary.md", "rejects: [FAIL]", "run: [scan]")
    said = "verify GREEN", "adversary FAIL", "review PASS"
    assert against(scanner, *said) == ["adversary said FAIL"]
    reworded = edited(TICKET_SET, "review.md", "FAIL", "REJECT")
    reworded = edited(reworded, "graph.yaml", "FAIL: decide", "REJECT: decide")
    said = "verify GREEN", "adversary PASS", "review REJECT"
    assert against(reworded, *said) == ["review said REJECT"]


def test_a_commands_name_may_follow_its_flags():
    files = edited(TICKET_SET, "begin.md", "phase, begin]", "phase, --, begin]")
    assert list(unmet(plan_set(files), COMMANDS)) == []


def test_a_suspect_change_that_nobody_adjudicated_is_not_blessed():
    files = edited(TICKET_SET, "graph.yaml", "TAMPERED: again", "TAMPERED: adversary")
    said = "verify SUSPECT", "adjudicate TAMPERED", "adversary PASS", "review PASS"
    assert against(files, *said) == ["verify said SUSPECT"]


def test_a_third_reviewers_fail_rejects_the_work_and_reaches_the_next_attempt(world):
    script = {"a.security.1": "v=FAIL; table=redirect"}
    fleet = Fleet(world, {"a": "tests: existing"}, script, {"tests/a.sh": "test -f a.txt"})
    write(world.lab / "plans/ticket", with_security())
    assert fleet.run("-show").json["usual_launches"] == 4
    done = fleet.run("-yes")
    assert (done.code, rows(done)["a"]["happened"]) == (5, "security FAIL; PASS")
    assert "notes of security" in fleet.prompt("a", "implement", 2)


def renamed(files, old, new):
    word = re.compile(rf"(?<!ticket-phase, )\b{old}\b(?!\.md)")
    return {name: word.sub(new, text) for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (
            renamed(TICKET_SET, "verify", "gates"),
            "`ticket-phase decide` needs a phase called verify",
        ),
        (renamed(TICKET_SET, "implement", "build"), "needs a phase called implement"),
        (renamed(TICKET_SET, "FROZEN", "PINNED"), "needs freeze to emit FROZEN"),
        (renamed(TICKET_SET, "OUTSIDE", "STRAY"), "may say OUTSIDE. Add that to emits"),
        (edited(TICKET_SET, "merge.md", "edits: true\n", ""), "Add `edits: true`"),
        (edited(TICKET_SET, "begin.md", "phase, begin]", "phase, begun]"), 'Did you mean "begin"'),
    ],
    ids=range(6),
)
def test_a_set_that_lacks_what_its_commands_need_is_told_so(files, says):
    assert any(says in problem for problem in unmet(plan_set(files), COMMANDS))


def test_check_refuses_such_a_set_and_fleet_pays_for_nothing(world):
    fleet = Fleet(world, {"a": ""})
    write(world.lab / "plans/ticket", renamed(TICKET_SET, "verify", "gates"))
    for done in (world.cli("check"), fleet.run("-yes")):
        assert (done.code, "plans/ticket/decide.md:7: " in done.text) == (1, True), done
    assert fleet.launches() == []
