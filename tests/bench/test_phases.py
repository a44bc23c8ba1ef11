import json

from lab.bench.phases.wording import CAVEAT
from tests.bench.rig import GOLD, HINT, LAYERED, QUESTION, SUBJECT, Rig, cites, scenario, uses_tool
from tests.world import write


def test_the_offline_agent_takes_a_repository_to_pay_and_then_to_the_board(world):
    source = world.repository(LAYERED | {"app/both.py": "use_core() + load_core()\n"})
    waiting = world.cli("repo", "-until", "-json", source)
    assert waiting.code == 5
    assert all(part in waiting.json["because"] for part in ("Gap 0.91", "$0.00", CAVEAT))
    tree = world.lab / "runs/demo/1"
    assert not (tree / "bench").exists()
    assert world.shell(waiting.json["next"]).code == 3
    for name in ("minibench/minibench.md", "validate/pay-call.md", "bench/cells.json"):
        assert CAVEAT in (tree / name).read_text()
    for name in ("report/report.md", "harvest/harvest.json", "board/board.md"):
        assert CAVEAT in (tree / name).read_text()
    cells = json.loads((tree / "bench/cells.json").read_text())["cells"]
    assert [(cell["cited"], cell["calls"]) for cell in cells] == [(1, 0), (11, 1)] * 2
    answer, gold = tree / "bench/arms/baseline-2/answer.md", tree / "expand/scenario.yaml"
    again = world.cli("score", answer, "-scenario", gold, "-in", source, "-json").json
    assert again == {key: cells[2][key] for key in again}
    assert world.cli("audit").code == 0


def test_the_offline_author_picks_another_anchor_after_each_rejection_then_hands_off(world):
    middle = "def use_core():\n    load_core()\n    load_more()\n"
    core = "def load_core(): pass\ndef load_more(): pass\n"
    source = world.repository(LAYERED | {"middle.py": middle, "core.py": core})
    tool = '#!/bin/sh\necho "$1 $2: core.py:1"\n'
    write(world.lab, {"bin/my-tool": tool, "lab.yaml": json.dumps({"subject": SUBJECT})})
    assert world.cli("repo", "-until", source).code == 4
    records = world.records()
    tried = [(r["anchor"], r["verdict"]) for r in records if r["phase"] == "minibench"]
    assert tried == [("load_core", "REQUESTION"), ("load_more", "REQUESTION")]
    answer = world.lab / "runs/demo/2/minibench/arms/tool/answer.md"
    assert answer.read_text() == "refs load_more: core.py:1\n"
    handoff = (world.lab / "runs/demo/6/handoff/handoff.md").read_text()
    assert handoff.count("### Cycle") == 6
    assert all(part in handoff for part in ("The tool arm missed 10 of 10", "4 of", CAVEAT))


def test_the_audit_launches_no_arm_and_tells_the_next_author_why(world):
    rig = Rig(world, author="steps: [")
    rig.minibench()
    assert (rig.last["verdict"], rig.last["cost_usd"]) == ("REQUESTION", 0)
    assert "scenario.draft.yaml:1" in rig.last["table"]
    for draft, verdict, reason in [
        (scenario([*GOLD, "core.py:3"]), "REQUESTION", "core.py:3 is not a line at the pin"),
        (scenario(GOLD[:4]), "NO-ANCHOR", "4 distinct files"),
        (scenario().replace('"why"', '"span": "3-4", "why"'), "REQUESTION", "has a span"),
    ]:
        rig.script(author=draft)
        rig.turn()
        rig.turn()
        assert rig.last["verdict"] == verdict
        assert reason in rig.last["table"]
    assert rig.launched == []


def test_a_scenario_whose_gold_differs_from_its_drafts_is_not_paid_for(world):
    rig = Rig(world, expand=scenario(GOLD[1:]))
    rig.minibench()
    for _ in ("expand", "preflight", "validate"):
        rig.turn()
    assert (rig.last["verdict"], len(rig.launched)) == ("DO-NOT-PAY", 2)
    assert "it drops app/leaf0.py:4" in rig.last["table"]


def test_one_short_pair_in_the_stored_answers_is_a_diagnosis_that_ends_in_a_handoff(world):
    tool = [uses_tool(10, cost=2)] * 3 + [uses_tool(5, cost=2)]
    rig = Rig(world, baseline=[cites(1, cost=1.25)], tool=tool)
    rig.configure(budget_usd=12.99)
    because = rig.until().json["because"]
    assert "estimated cost $6.50" in because
    assert "Only $6.49 of the budget is left" in because
    assert CAVEAT not in because
    rig.configure(budget_usd=20)
    assert world.cli("pay", "demo").code == 5
    answer = rig.tree / "1/bench/arms/baseline-1/answer.md"
    given = answer.read_bytes()
    answer.write_text("Nothing.")
    refused = rig.pay()
    assert refused.code == 11 and "not the answer that the arm gave" in refused.json["because"]
    answer.write_bytes(given)
    assert rig.pay().code == 4
    verdicts = [record.get("verdict") for record in world.records()[-4:]]
    assert verdicts == ["AUTO", None, "DIAGNOSIS", "AUTO"]
    assert "Pair 2: Gap 0.40" in (rig.tree / "1/handoff/handoff.md").read_text()
    assert "It has had 1 bench: 1 lost." in rig.last["table"]
    rig.resume()
    assert "report said DIAGNOSIS" in rig.next_minibench()["table"]
    assert len(rig.launched) == 8


def test_a_harvest_that_has_failed_is_not_asked_again(world):
    prose = "../x.py:1, github.com/o/r/x.py:3, .venv/site-packages/x.py:2"
    invented = {"write": "\n".join([*GOLD, "core.py:99", "app/gone.py:1", "gone.py:2", prose])}
    direct = cites(1, shell=[f"set -x; {world.lab}/bin/my-tool refs load_core"])
    rig = Rig(world, baseline=[direct], tool=[uses_tool(10), uses_tool(10), invented])
    assert "cost unknown" in rig.until().json["because"]
    assert world.cli("pay", "demo").code == 5
    write(rig.tree, {"1/bench/arms/tool-1/prompt": "Start at app/leaf3.py."})
    assert rig.pay().code == 4
    checks = json.loads((rig.tree / "1/harvest/harvest.json").read_text())["checks"]
    assert [check["passed"] for check in checks] == [True, False, False, False, False]
    assert "3 of 13 (23%) do not in tool-1: app/gone.py:1, core.py:99," in checks[4]["detail"]
    phases = [record["phase"] for record in world.records()]
    assert phases[-4:] == ["bench", "report", "harvest", "handoff"]
    assert 'Failed "the citations resolve"' in rig.last["table"]


def test_a_win_with_a_fifth_unresolved_is_told_with_the_benches_before_it(world):
    loose = uses_tool(0, write="\n".join([*GOLD[:8], "click/core.py:601", "core.py:99"]))
    everything = "\n".join(f"{path}:1-{text.count(chr(10))}" for path, text in LAYERED.items())
    listing = uses_tool(0, write=everything)
    tool = [loose, loose, uses_tool(2), loose, listing, listing, loose]
    rig = Rig(world, tool=tool)
    assert rig.until().code == 5
    assert world.cli("pay", "demo").code == 5
    rig.resume("-from", "bench")
    assert rig.pay().code == 4
    assert "tool-1 is a listing" in (rig.tree / "1/report/report.md").read_text()
    rig.resume("-from", "bench")
    assert rig.pay().code == 3
    assert "This win came after 2 benches: 2 lost." in rig.last["table"]
    board = (rig.tree / "1/board/board.md").read_text()
    for row in ("bench | 1 | load_core | lost", "bench.2 | 1 | load_core | lost", "| won |"):
        assert row in board
    assert "| 0.80 | 8 of 10 | 10 | 0.800 | 0.80 | 0 | 2 of 10 (20%) |" in board
    assert "| 0.10 | 1 of 10 | 1 | 1.000 | 0.18 | 0 | 0 of 1 (0%) |" in board
    order = json.loads((rig.tree / "1/bench.3/cells.json").read_text())["order"]
    assert [name[:-2] for name in order] == rig.launched[-4:]
    assert f"They ran in this order: {', '.join(order)}." in board


def test_a_draft_that_was_rejected_runs_again_only_if_something_has_changed(world):
    rig = Rig(world, tool=[cites(10)])
    rig.minibench()
    assert rig.last["verdict"] == "REQUESTION"
    assert "never called my-tool" in rig.last["table"]
    assert "leaf" not in rig.last["table"]
    rewrapped = scenario(GOLD[::-1], [QUESTION.replace(" ", "\n")])
    rig.script(author=rewrapped.replace('"s"', '"other"').replace("it calls", "calls"))
    rig.turn()
    assert world.cli("stop", "demo").code == 0
    rig.resume()
    rig.turn()
    assert (rig.last["verdict"], len(rig.launched)) == ("REQUESTION", 2)
    assert all(part in rig.last["table"] for part in ("in cycle 1", "never called my-tool"))
    rig.resume("-from", "minibench")
    rig.turn()
    assert len(rig.launched) == 4
    write(world.lab, {"bin/my-tool": "#!/bin/sh\necho mended\n"})
    rig.next_minibench()
    assert len(rig.launched) == 6
    rig.configure(model="another")
    rig.next_minibench()
    assert len(rig.launched) == 8


def test_a_baseline_that_lists_is_told_as_that_and_validates_refusal_is_remembered(world):
    everything = "\n".join(f"{path}:1-4" for path in LAYERED)
    rig = Rig(world, baseline=[cites(1), {"write": everything}])
    assert rig.until().code == 4
    (refusal,) = [r["table"] for r in world.records() if r.get("verdict") == "DO-NOT-PAY"]
    assert "baseline is a listing" in refusal and "found too much" not in refusal
    assert refusal in world.records()[-2]["table"]
    assert len(rig.launched) == 4


def test_the_author_is_told_the_subject_as_the_last_command_found_it(world):
    rig = Rig(world, author="steps: [")
    rig.up_to_minibench()
    assert f"is my-tool. The agent that has it is told:\n\n> {HINT}" in prompt_of(rig, 1)
    rig.configure(subject=SUBJECT | {"hint": "Try `my-tool uses SYMBOL`."})
    rig.turn()
    rig.turn()
    assert "my-tool uses" in prompt_of(rig, 2) and HINT not in prompt_of(rig, 2)


def prompt_of(rig, cycle):
    return (rig.tree / f"{cycle}/author/prompt").read_text()
