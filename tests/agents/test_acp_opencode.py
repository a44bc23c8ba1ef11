"""`opencode acp`, against the stand-in."""

import json
import sys

import pytest

from tests.agents import stand_in, test_real_clis
from tests.agents.rig import DELIVER, KEY, SCRIPTS, attempt, holders, make_lab, requests, served
from tests.agents.test_acp import needs_sdk
from tests.agents.test_real_clis import arm, bench
from tests.bench.rig import GOLD
from tests.world import ROOT, write

pytestmark = [*test_real_clis.pytestmark, needs_sdk]
MODEL = "claude-haiku-4-5"
ENTRY = {
    "acp": ["opencode", "acp"],
    "credentials": ["ANTHROPIC_API_KEY"],
    "env": {
        "ANTHROPIC_BASE_URL": f"{stand_in.URL}/v1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps({"agent": {"title": {"disable": True}}}),
    },
}
SETTINGS = {"agent": "opencode", "model": MODEL, "agents": {"opencode": ENTRY}}


@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_a_phase_is_done_by_the_model_that_was_asked_for(world, sandbox):
    write(world.home, {".ssh/id": "private"})
    look = f'env; {DELIVER}; cat {world.home}/.ssh/id >> "$LAB_ARTIFACT"'
    args = make_lab(world, SETTINGS | {"sandbox": sandbox})

    done = served(world, "opencode", [{"shell": look}, {"text": "All done."}], *args)

    assert done.code == 3, done
    record, asked = world.records()[-1], requests(world)
    assert {(row["login"], json.loads(row["body"])["model"]) for row in asked} == {(KEY, MODEL)}
    assert (record["cost_usd"], record["cost_partial"]) == (pytest.approx(0.00178), False)
    assert record["sandboxed"] == (sandbox == "required")
    assert ("private" in (attempt(world) / "notes.md").read_text()) == (sandbox == "off")
    logs = world.cli("logs", "demo", "-full").out
    assert "> env; echo findings" in logs and "_API_KEY=[redacted]" in logs and "All done." in logs
    assert holders(world, KEY, world.root / "requests") == list(world.tmp.iterdir()) == []


def test_a_refusal_is_blocked_and_costs_nothing(world):
    done = served(world, "opencode", SCRIPTS["401"], *make_lab(world, SETTINGS))
    assert done.code == 11 and "invalid key" in done.json["because"], done
    assert world.records()[-1]["cost_usd"] == 0


def test_a_model_that_it_does_not_offer_is_blocked_before_any_request(world):
    args = make_lab(world, SETTINGS | {"model": "home-made"})
    done = served(world, "opencode", SCRIPTS["done"], *args)
    assert done.code == 11 and 'offers no model "home-made"' in done.json["because"], done
    assert not (world.root / "requests").exists() or requests(world) == []


def test_silence_is_stalled_at_the_wall_and_its_spend_is_a_lower_bound(world):
    done = served(world, "opencode", SCRIPTS["silent"], *make_lab(world, SETTINGS, "40s"))
    record = world.records()[-1]
    assert (done.code, record["cost_partial"]) == (8, True), done
    assert record["cost_usd"] == pytest.approx(0.00089)


def benched(world, server, first):
    turn = bench(world, "opencode", {"name": "my-tool", "mcp": server}, first)
    settings = json.loads((world.lab / "lab.yaml").read_text())
    write(world.lab, {"lab.yaml": json.dumps(settings | SETTINGS)})
    return [turn().code for _ in range(3)]


def test_the_tool_arm_calls_the_subject_over_mcp(world):
    server = [sys.executable, str(ROOT / "tests/agents/mcp_server.py")]
    assert benched(world, server, [{"tool": "refs"}]) == [0, 0, 0]
    tool, baseline = arm(world, "tool"), arm(world, "baseline")
    assert (tool["calls"], baseline["calls"], tool["sandboxed"]) == (1, 0, True)
    assert GOLD[-1] in (world.lab / "runs/demo/1/minibench/arms/tool/stdout").read_text()


def test_an_mcp_server_that_does_not_start_makes_the_arm_void(world):
    assert benched(world, ["false"], []) == [0, 0, 11]
    assert arm(world, "tool")["void"] and "did not start" in arm(world, "tool")["because"]
