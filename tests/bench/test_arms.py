import json
import signal

import pytest

from lab.bench.arms.trial import running_order
from lab.process.sandbox import unavailable
from tests.bench.rig import GOLD, HINT, SUBJECT, Rig, cites, uses_tool
from tests.world import wait_for, write

SERVER = """#!/bin/sh
while read -r request; do echo '{"id": 0, "result": {}}'; done
"""


@pytest.mark.parametrize("subject", [SUBJECT, None], ids=["own subject", "repo-map"])
def test_nothing_that_an_arm_is_given_leads_to_the_lab_or_the_gold(world, subject):
    name = subject["name"] if subject else "repo-map"
    rig = Rig(world, subject, tool=[cites(10, shell=[f"{name} refs load_core"] * 3)])
    rig.install(name)
    rig.configure(models={"minibench": ["small", "large"]})
    assert rig.minibench().code == 0
    tool, baseline = rig.arms
    for arm in (baseline, tool):
        assert str(world.lab) not in json.dumps(arm)
        assert "leaf" not in json.dumps([arm["prompt"], arm["env"], arm["shim"]])
        assert arm["neighbour"]
        assert arm["env"]["LAB_MODEL"] == "small"
    assert baseline["shim"] is None
    assert name not in baseline["prompt"]
    assert tool["prompt"].startswith(baseline["prompt"])
    assert not subject or tool["prompt"].removeprefix(baseline["prompt"]).strip() == HINT
    assert (rig.result("baseline")["calls"], rig.result("tool")["calls"]) == (0, 3)
    assert rig.result("tool")["gold"] == GOLD
    assert not list(world.tmp.iterdir())


def test_the_answer_is_the_artifact_else_stdout_and_a_gap_of_exactly_half_proceeds(world):
    absolute = "\n".join(f"$PWD/{at}" for at in GOLD[:7])
    rig = Rig(
        world,
        baseline=[{"say": " ".join(GOLD[:2])}],
        tool=[uses_tool(0, write=absolute, say=" ".join(GOLD))],
    )
    rig.minibench()
    assert (rig.result("baseline")["recall"], rig.result("tool")["recall"]) == (0.2, 0.7)
    assert rig.last["verdict"] == "PROCEED"


def test_setup_prepares_both_checkouts_and_the_subjects_setup_only_the_tool_arms(world):
    scan = ["sh", "-c", "touch scanned; echo kept > $HOME/index"]
    subject = SUBJECT | {"setup": scan, "command": ["sh", "-c", "cat $HOME/index"]}
    rig = Rig(world, subject)
    rig.configure(setup=["touch", "prepared"])
    rig.minibench()
    made = [{"prepared", "scanned"} & set(arm["files"]) for arm in rig.arms]
    assert made == [{"prepared", "scanned"}, {"prepared"}]
    assert "kept" in (rig.tree / "1/minibench/arms/tool/stdout").read_text()


def test_a_void_baseline_is_run_once_more_then_blocks_and_never_becomes_a_gap(world):
    rig = Rig(world, baseline=[cites(1, exit=3, cost=1), {"cost": 1}, {}, cites(9)])
    done = rig.minibench()
    assert done.code == 11
    assert "exited with status 3" in done.json["because"]
    assert "gave no answer" in done.json["because"]
    assert rig.launched == ["tool", "baseline", "baseline"]
    assert (rig.result("baseline")["void"], rig.result("baseline")["recall"]) == (True, None)
    assert rig.last["cost_usd"] == 2
    rig.turn()
    assert rig.last["verdict"] == "REQUESTION"
    assert "Gap 0.10" in rig.last["table"]
    assert "baseline found too much" in rig.last["table"]


def test_an_arm_that_runs_out_of_clock_is_scored_on_what_it_had_written(world):
    rig = Rig(world, baseline=[cites(3, hang=True)])
    rig.shorten_arms("4s")
    rig.minibench()
    result = rig.result("baseline")
    assert (result["recall"], result["out_of_clock"], result["void"]) == (0.3, True, False)
    assert rig.last["verdict"] == "PROCEED"


def test_the_next_try_reuses_finished_arms_of_the_same_model_and_pays_for_them_once(world):
    later = {"exit": 75}
    rig = Rig(world, tool=[uses_tool(10, cost=2)], baseline=[later, later, cites(1, cost=3)])
    assert rig.minibench().code == 11
    rig.configure(model="another")
    assert rig.turn().code == 11
    assert rig.turn().code == 0
    assert rig.launched == ["tool", "baseline", "tool", "baseline", "baseline"]
    assert rig.last["cost_usd"] == 3
    assert rig.result("tool", "1/minibench.3")["reused_from"] == "1/minibench.2/arms/tool"
    assert "load_core" in (rig.tree / "1/minibench.3/arms/tool/calls.jsonl").read_text()
    assert rig.last["facts"]["order"] == ["tool", "baseline"]
    assert world.cli("resume", "demo", "-why", "again", "-from", "minibench").code == 0
    rig.turn()
    assert rig.launched[5:] == ["tool", "baseline"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda n: n.name)
def test_a_crank_that_is_stopped_loses_neither_spend_nor_finished_arms(world, number):
    baseline = [cites(2, cost=0.5, hang=True), cites(1, cost=3)]
    rig = Rig(world, baseline=baseline, tool=[uses_tool(10, cost=2)])
    rig.up_to_minibench()
    crank = world.start("repo", "demo")
    wait_for((rig.desk / "hanging").exists)
    crank.send_signal(number)
    crank.wait()
    assert rig.turn().code == 0
    assert rig.launched == ["tool", "baseline", "baseline"]
    stopped, finished = world.records()[-2:]
    assert (stopped["outcome"], stopped["cost_usd"]) == ("interrupted", 2.5)
    assert (finished["verdict"], finished["cost_usd"]) == ("PROCEED", 3)


def test_a_spent_budget_stops_the_next_arm_and_parks(world):
    rig = Rig(world, tool=[uses_tool(10, cost=5)])
    rig.configure(budget_usd=5)
    assert rig.minibench().code == 4
    assert rig.launched == ["tool"]


def test_no_arm_is_launched_past_the_fortieth(world):
    rig = Rig(world)
    rig.up_to_minibench()
    write(rig.tree / "1/author", {f"arms/earlier-{n}/prompt": "asked" for n in range(39)})
    done = rig.turn()
    assert (done.code, rig.launched) == (11, ["tool"])
    assert "used 40 of the 40 paid runs" in done.json["because"]


def test_a_subject_that_cannot_run_blocks_before_any_money_is_spent(world):
    rig = Rig(world, SUBJECT | {"command": ["./bin/absent"]})
    done = rig.minibench()
    assert (done.code, rig.launched, rig.last["cost_usd"]) == (11, [], 0)
    assert "./bin/absent is not found, or not executable" in done.json["because"]
    rig.configure(subject=SUBJECT | {"setup": ["sh", "-c", "echo no index; exit 2"]})
    assert 'setup exited with status 2 ("no index")' in rig.turn().json["because"]
    assert rig.launched == []


def test_a_server_that_does_not_start_voids_the_arm_and_one_that_does_has_its_calls_counted(world):
    rig = Rig(world, {"name": "my-tool", "mcp": ["./bin/serve"]}, tool=[cites(10, mcp=2)])
    write(world.lab, {"bin/serve": "#!/bin/sh\nexit 1\n"})
    done = rig.minibench()
    assert done.code == 11
    assert "the MCP server my-tool did not start" in done.json["because"]
    write(world.lab, {"bin/serve": SERVER})
    assert rig.turn().code == 0
    assert rig.result("tool", "1/minibench.2")["calls"] == 2
    assert "LAB_MCP" not in rig.arms[-1]["env"]


def test_a_server_that_was_never_launched_voids_the_arm_unless_there_is_a_command(world):
    rig = Rig(world, {"name": "my-tool", "mcp": ["cat"]}, tool=[uses_tool(10)])
    assert "the agent never launched it" in rig.minibench().json["because"]
    rig.configure(subject=SUBJECT | {"mcp": ["cat"]})
    rig.turn()
    assert rig.last["verdict"] == "PROCEED"


def test_a_lot_says_which_arm_goes_first_and_the_other_goes_first_in_the_next_pair():
    orders = [running_order(f"demo {cycle}", 2) for cycle in range(200)]
    assert orders == [running_order(f"demo {cycle}", 2) for cycle in range(200)]
    tool_first = [("tool", 1), ("baseline", 1), ("baseline", 2), ("tool", 2)]
    baseline_first = [("baseline", 1), ("tool", 1), ("tool", 2), ("baseline", 2)]
    assert 80 < orders.count(tool_first) == 200 - orders.count(baseline_first) < 120


def test_calls_are_kept_masked_also_one_that_still_runs_at_the_wall(world):
    shell = ['my-tool refs "$MY_KEY"', "my-tool hang"]
    rig = Rig(world, tool=[cites(0, shell=[f'echo {GOLD[0]} > "$LAB_ARTIFACT"', *shell])])
    write(world.lab, {"bin/my-tool": '#!/bin/sh\necho "got $*"\n[ $1 = refs ] || exec sleep 99\n'})
    world.env["MY_KEY"] = "made-up-key-value"
    rig.configure(agents={"mine": rig.settings["agents"]["mine"] | {"credentials": ["MY_KEY"]}})
    rig.shorten_arms("3s")
    rig.minibench()
    arms = rig.tree / "1/minibench/arms"
    calls = map(json.loads, (arms / "tool/calls.jsonl").read_text().splitlines())
    assert [(call["argv"], call["stdout"], call["exit"]) for call in calls] == [
        (["my-tool", "refs", "[redacted]"], "got refs [redacted]\n", 0),
        (["my-tool", "hang"], "got hang\n", -signal.SIGTERM),
    ]
    assert not (arms / "baseline/calls.jsonl").exists()


def test_an_arm_whose_tokens_have_no_price_stops_a_budgeted_phase(world):
    tokens = """echo '{"input_tokens": 900}' > "$LAB_USAGE" """
    rig = Rig(world, tool=[cites(1, shell=[tokens])])
    rig.configure(budget_usd=5)
    done = rig.minibench()
    assert "budget_usd cannot be enforced" in done.text
    assert (rig.launched, rig.last["cost_usd"]) == (["tool"], None)


@pytest.mark.skipif(bool(unavailable()), reason=unavailable() or "")
@pytest.mark.parametrize("subject", [SUBJECT, None], ids=["own subject", "repo-map"])
def test_a_sandboxed_arm_has_the_subject_but_cannot_read_the_gold(world, subject):
    name = subject["name"] if subject else "repo-map"
    rig = Rig(world, subject)
    rig.up_to_minibench()
    draft = rig.tree / "1/author/scenario.draft.yaml"
    agent = f"#!/bin/sh\ncat '{draft}' '{world.lab}/sense-lab.html'\n"
    agent += f"{name} refs load_core && echo used\necho {GOLD[0]}\n"
    write(world.lab, {"agent": agent, "sense-lab.html": "\n".join(GOLD)})
    rig.configure(agents={"mine": {"command": ["./agent"], "sandbox": "required"}})
    assert rig.turn().code == 0
    results = [rig.result(arm) for arm in ("baseline", "tool")]
    assert [(r["cited"], r["calls"], r["sandboxed"]) for r in results] == [
        (1, 0, True),
        (1, 1, True),
    ]
    assert "used" in (rig.tree / "1/minibench/arms/tool/answer.md").read_text()
    assert rig.last["sandboxed"] is True
