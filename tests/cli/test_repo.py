import json
import sys

import pytest

from tests.toy import GRAPH, Toy, contents
from tests.world import BIN, write

LOOP = "while sense-lab repo demo; do :; done; sense-lab repo demo"


def test_each_turn_runs_one_phase_and_pay_finishes(world):
    toy = Toy(world)
    first = toy.turn()
    assert (first.code, first.json["standing"], first.json["awaiting"]) == (0, "advanced", "judge")
    assert toy.results() == ["DONE"]
    assert toy.turn("-show").code == 9
    waiting = toy.turn()
    assert (waiting.code, waiting.json["next"]) == (5, "sense-lab pay -until demo")
    assert world.shell(waiting.json["next"]).code == 3
    assert toy.results() == ["DONE", "PASS", "AUTO"]
    assert json.loads(toy.read("decisions/1.json"))["kind"] == "consent"
    assert toy.turn().code == 3


@pytest.mark.parametrize(
    ("script", "code", "results"),
    [
        ("say PASS", 5, ["PASS"]),
        ("say FAIL", 4, ["FAIL", "DONE", "FAIL"]),
        ("true", 6, ["unusable"]),
        ("verdict PASS", 7, ["missing"]),
        ("say PASS; sleep 60", 8, ["stalled"]),
    ],
)
def test_the_shell_loop_stops_and_asking_again_launches_nothing(world, script, code, results):
    toy = Toy(world, f"in_phase draft && behave && exit; {script}")
    assert toy.turn().code == 0
    if code == 8:
        judge = toy.lab / "plans/toy/judge.md"
        judge.write_text(judge.read_text().replace("2m", "1s"))
    assert world.shell(LOOP).code == code
    assert toy.turn("-show").code == code
    assert toy.results() == ["DONE", *results]


def test_until_prints_one_position_per_turn(world):
    done = Toy(world, "in_phase judge && say FAIL 'too thin' || behave").turn("-until")
    assert [(row["exit"], row["cycle"]) for row in done.rows] == [(0, 1), (0, 2), (0, 2), (4, 2)]
    assert done.json["rejections"] == [
        {"cycle": cycle, "phase": "judge", "verdict": "FAIL", "table": "too thin"}
        for cycle in (1, 2)
    ]


def test_the_turn_after_a_re_entry_is_told_every_rejection(world):
    graph = GRAPH.replace("ceiling: 2", "ceiling: 3")
    toy = Toy(world, 'in_phase judge && say FAIL "flaw $LAB_CYCLE" || say DONE kudos', graph=graph)
    toy.turn("-until")
    prompt = toy.read("3/draft/prompt")
    assert prompt.index("flaw 1") < prompt.index("flaw 2") < prompt.index("Do the draft phase.")
    assert "kudos" not in prompt
    assert f"- draft.md: {toy.tree}/3/draft/draft.md" in toy.read("3/judge/prompt")


@pytest.mark.parametrize("script", ["echo 'rate limit' >&2; exit 75", None])
def test_a_blocked_launch_is_not_charged_and_the_same_command_tries_again(world, script):
    toy = Toy(world, script or "behave", graph=GRAPH + "tries: 1\n")
    if script is None:
        (toy.lab / "agent.sh").chmod(0o644)
    for _ in range(2):
        done = toy.turn()
        assert (done.code, done.json["standing"]) == (11, "blocked")
    assert ("rate limit" if script else "Permission denied") in done.json["because"]
    assert "blocked" in world.cli("status").out
    toy.act("behave")
    assert toy.turn().code == 0
    assert (toy.tree / "1/draft.3/draft.md").is_file()


def test_wait_sleeps_until_the_stated_reset_and_goes_on(world):
    script = """echo "{\\"retry_at\\": $(($(date +%s) + 2))}" >> "$LAB_USAGE"; exit 75"""
    toy = Toy(world, draft="run: [./limited.sh]")
    limited = f"mkdir {toy.marks}/once && {{ {script}; }}\n. {toy.lab}/agent.sh"
    write(toy.lab, {"limited.sh": f"#!/bin/sh\n{limited}"})
    done = toy.turn("-until", "-wait")
    assert [row["exit"] for row in done.rows] == [11, 0, 5]
    assert "giving up after 8h" in done.err


def test_show_writes_nothing_and_names_agent_model_and_wall(world):
    toy = Toy(world, settings="model: small")
    before = contents(world.root)
    done = world.cli("repo", "--show", toy.source, "--plans=toy")
    assert done.code == 9
    assert "agent mine, model small, wall 2m" in done.out
    assert contents(world.root) == before
    assert world.shell(done.out.splitlines()[-1].partition(": ")[2]).code == 5


def test_pay_with_nothing_by_hand_owed_acts_as_show(world):
    toy = Toy(world)
    toy.turn()
    before = contents(toy.lab)
    assert world.cli("pay", "-until", "demo").code == 9
    assert contents(toy.lab) == before


def test_pay_until_never_goes_past_its_cycle(world):
    toy = Toy(
        world, "in_phase judge && say FAIL || behave", graph=GRAPH.replace("[ship]", "[draft]")
    )
    assert toy.turn().code == 5
    done = world.cli("pay", "-until", "demo", "-json")
    assert (done.code, done.json["cycle"]) == (5, 2)
    assert toy.results() == ["DONE", "FAIL"]


def test_the_agent_gets_the_protocol_and_nothing_else(world):
    toy = Toy(
        world, 'env > "$MARKS/env"; cat > "$MARKS/stdin"; behave', agent="credentials: MY_KEY"
    )
    toy.turn(env={"MY_KEY": "made-up-key", "AWS_SECRET_ACCESS_KEY": "x", "SSH_AUTH_SOCK": "/x"})
    env = dict(line.split("=", 1) for line in toy.marked("env").splitlines())
    lab_variables = ("REPO", "PHASE", "CYCLE", "MODEL", "ARTIFACT", "VERDICT", "USAGE")
    assert set(env) - {"PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE"} == {
        *("HOME", "TMPDIR", "PATH", "LANG", "MARKS", "MY_KEY"),
        *(f"LAB_{name}" for name in lab_variables),
    }
    assert env["HOME"] != str(world.home)
    assert list(world.tmp.iterdir()) == []
    assert toy.marked("stdin") == toy.read("1/draft/prompt").strip()


@pytest.mark.parametrize(("header", "expected"), [("", ""), ("credentials: true", "made-up-key")])
def test_a_command_gets_credentials_only_if_its_plan_says_so(world, header, expected):
    toy = Toy(
        world,
        agent="credentials: [MY_KEY]",
        settings="budget_usd: 2.5",
        draft=f"run: [./run.sh]\n{header}",
    )
    told = '"$MY_KEY|$LAB_DIR|$LAB_AGENT|$LAB_BUDGET_USD"'
    write(toy.lab, {"run.sh": f"#!/bin/sh\necho {told} > {toy.marks}/told\n. {toy.lab}/agent.sh"})
    assert toy.turn(env={"MY_KEY": "made-up-key"}).code == 0
    assert toy.marked("told") == f"{expected}|{toy.lab}|mine|2.5"


def test_a_lab_folder_in_the_repository_does_not_shadow_the_package(world):
    source = world.repository({"lab/__init__.py": "raise SystemExit(42)\n"})
    assert world.cli("repo", source).code == 0


def test_next_works_as_printed_from_another_folder_without_the_program_on_path(world):
    toy = Toy(world)
    options = {"cwd": world.home, "env": {"PATH": "/usr/bin:/bin"}}
    done = toy.turn("-until", "-lab", toy.lab, **options)
    assert done.json["next"] == f"{BIN}/sense-lab pay -until demo -lab {toy.lab}"
    assert world.shell(done.json["next"], **options).code == 3
    assert world.cli("repo", "demo", cwd=world.home, env={"SENSE_LAB_DIR": str(toy.lab)}).code == 3


def test_choices_at_admission_are_remembered_and_resume_replaces_them(world):
    toy = Toy(world, settings="model: default")
    toy.turn("-model", "first")
    assert world.cli("repo", "demo").code == 5
    assert toy.resume("-model", "second")["standing"] == "waiting"
    world.cli("pay", "demo")
    assert [record["model"] for record in world.records()] == ["first", "first", "second"]


def test_a_ladder_rises_by_cycle_and_the_record_says_why(world):
    toy = Toy(
        world,
        "in_phase judge && say FAIL || behave",
        "model: plain\nmodels: {draft: [small, small, large]}",
        graph=GRAPH.replace("ceiling: 2", "ceiling: 4"),
    )
    toy.turn("-until")
    drafts = [record for record in world.records() if record["phase"] == "draft"]
    assert [record["model"] for record in drafts] == ["small", "small", "large", "large"]
    assert "after 2 charged failures" in drafts[2]["model_why"]
    assert world.records()[1]["model"] == "plain"


# Another `pay` runs between this one's first look and its taking the lock.
OVERTAKEN = """
import subprocess
from lab.cli.main import main
from lab.crank import Crank

holding = Crank.holding

def late(*args):
    subprocess.run(["sense-lab", "pay", "demo"], capture_output=True)
    return holding(*args)

Crank.holding = late
main()
"""


def test_a_pay_that_another_overtakes_reports_where_that_one_left_it(world):
    toy = Toy(world)
    assert toy.turn("-until").code == 5
    done = world.run(sys.executable, "-c", OVERTAKEN, "pay", "demo", "-json")
    assert (done.code, done.json["standing"]) == (3, "finished")
    assert toy.results() == ["DONE", "PASS", "AUTO"]
