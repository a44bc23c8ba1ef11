"""Whole turns, with a fake CLI on PATH that replays a recorded stream."""

import json
import os
import signal

import pytest

from tests.agents.rig import CLIS, DELIVER, KEY, attempt, fake, holders, make_lab, replay
from tests.bench.rig import LAYERED
from tests.world import wait_for, write


@pytest.mark.parametrize("cli", CLIS)
def test_a_phase_is_recorded_with_its_model_and_tokens_and_no_secret_is_kept(world, cli):
    fake(world, cli, f'env | tee leak.txt >&2; {DELIVER}; echo "$@" >&2; {replay(cli, "done")}')
    args = make_lab(world, {"agent": cli, "model": "anthropic/large"})
    assert world.cli(*args, env={"AWS_SECRET_ACCESS_KEY": "cloud-secret"}).code == 3
    record = world.records()[-1]
    assert (record["model"], record["input_tokens"]) == ("anthropic/large", 2000)
    said = (attempt(world) / "stderr").read_text()
    assert (
        " anthropic/large" in said and "_API_KEY=[redacted]" in said and "LAB_PRIVATE" not in said
    )
    assert holders(world, KEY) == holders(world, "cloud-secret") == []
    assert list(world.tmp.iterdir()) == []


def test_the_projects_made_up_aws_keys_do_not_replace_the_machines_role(world):
    fake(world, "claude", f'{DELIVER}; env > "$LAB_ARTIFACT"; {replay("claude", "done")}')
    made_up = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "BUCKET"), "testing")
    args = make_lab(world, {"agent": "claude", "env": made_up})
    assert world.cli(*args, env={"CLAUDE_CODE_USE_BEDROCK": "1"}).code == 3
    given = (attempt(world) / "notes.md").read_text().splitlines()
    assert [line for line in given if line.endswith("=testing")] == ["BUCKET=testing"]


def test_a_result_with_an_error_flag_is_no_success_whatever_was_written(world):
    fake(world, "claude", f"{DELIVER}; {replay('claude', 'full')}")
    done = world.cli(*make_lab(world, {"agent": "claude"}))
    assert done.code == 7 and "Prompt is too long" in done.json["because"]


def test_a_lasting_refusal_is_tried_once_even_when_told_to_wait(world):
    fake(world, "claude", replay("claude", "400"))
    done = world.cli(*make_lab(world, {"agent": "claude"}), "-until", "-wait")
    assert done.code == 11 and "waiting would not mend" in done.err
    assert [(row["outcome"], row["lasting"]) for row in world.records()] == [("blocked", True)]


def test_an_arms_lasting_refusal_is_its_phases(world):
    fake(world, "codex", replay("codex", "quota"))
    source = world.repository(LAYERED)
    assert [world.cli("repo", source).code for _ in range(2)] == [0, 0]
    assert world.cli("repo", source, "-agent", "codex").code == 11
    last = world.records()[-1]
    assert (last["phase"], last["lasting"]) == ("minibench", True)


@pytest.mark.parametrize(("work", "code"), [(DELIVER, 3), (":", 6)])
def test_a_denied_write_is_told_once_whatever_the_verdict(world, work, code):
    denials = [{"tool_name": "Write", "tool_input": {"file_path": "/opt/x"}}]
    result = json.dumps({"type": "result", "permission_denials": denials})
    fake(world, "claude", f"{work}; echo '{result}'")
    *args, as_json = make_lab(world, {"agent": "claude"})
    done, told = world.cli(*args), "The agent was not allowed to write /opt/x."
    assert (done.code, done.out.count(told)) == (code, 1)
    assert (told in world.records()[-1]["table"]) == (code == 6)
    assert world.cli(*args, as_json, "-show").json["denied"] == ["/opt/x"]


def test_a_cli_that_hangs_after_its_result_is_ended_and_its_verdict_counts(world):
    fake(world, "claude", f"{DELIVER}; {replay('claude', 'done')}; sleep 600")
    assert world.cli(*make_lab(world, {"agent": "claude"}, wall="1h")).code == 3


def test_a_missing_program_is_blocked_until_lab_yaml_says_where_it_is(world):
    settings = {"agent": "codex", "agents": {"codex": {"env": {"PATH": str(world.tmp)}}}}
    args = make_lab(world, settings)
    done = world.cli(*args, env={"OPENAI_API_KEY": KEY})
    assert done.code == 11 and "npm install -g @openai/codex" in done.json["because"]

    write(world.lab, {"bin/mine": f"#!/bin/sh\n{DELIVER}; {replay('codex', 'done')}\n"})
    settings["agents"] = {"codex": {"command": ["./bin/mine"]}}
    write(world.lab, {"lab.yaml": json.dumps(settings)})
    assert world.cli(*args, env={"OPENAI_API_KEY": KEY}).code == 3


def test_what_is_left_of_the_budget_is_passed_to_claude(world):
    fake(world, "claude", f'echo "$@" >&2; {replay("claude", "full")}')
    args = make_lab(world, {"agent": "claude", "budget_usd": 1})
    assert world.cli(*args).code == 7
    assert world.cli("resume", "demo", "-why", "again").code == 0
    assert world.cli(*args).code == 7
    assert "--max-budget-usd 0.9965" in (attempt(world) / "stderr").read_text()


def test_after_a_killed_crank_the_spend_is_read_from_the_stream(world):
    fake(world, "opencode", f"{replay('opencode', 'silent')}; sleep 600")
    args = make_lab(world, {"agent": "opencode"})
    crank = world.start(*args)
    log = world.lab / "runs/demo/1/work/stdout"
    wait_for(lambda: log.exists() and "step_finish" in log.read_text())
    os.kill(crank.pid, signal.SIGKILL)
    wait_for(lambda: not list(world.tmp.iterdir()))
    fake(world, "opencode", f"{DELIVER}; {replay('opencode', 'done')}")
    wait_for(lambda: world.cli(*args).code == 3)
    first = world.records()[0]
    assert (first["outcome"], first["cost_usd"]) == ("interrupted", 0.00267)
