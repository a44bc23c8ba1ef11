"""Reading what the CLIs print. fixtures/streams was recorded from them by record.py."""

import json
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.agents.kinds import kind_of
from lab.agents.monitor import GRACE, monitor_of
from lab.agents.trouble import Trouble, cause_of, codes_of, error_in
from lab.core.cost import FREE, Price, Usage, total, usage_of
from lab.core.ending import Ending, Run
from lab.store.settings import parse_settings
from tests.agents.rig import CLIS, STREAMS
from tests.world import ROOT, write

each_cli = pytest.mark.parametrize("cli", CLIS)
EXITED, STALLED = Ending("exited", 0), Ending("stalled", -15)
UNPRICED = {}
PRICED = {"default": Price(2, 10, 1)}


def recorded(cli, name):
    return {log: (STREAMS / cli / f"{name}.{log}").read_text() for log in ("stdout", "stderr")}


def events(*rows):
    return {"stdout": "".join(json.dumps(row) + "\n" for row in rows)}


@pytest.fixture
def read(tmp_path):
    def reading(cli, logs, ending=EXITED, prices=UNPRICED):
        write(tmp_path, logs)
        monitor = monitor_of(cli, kind_of(cli), tmp_path)
        monitor.catch_up(last=True)
        usage = monitor.spent(tmp_path / "usage.jsonl", prices, None)
        return monitor.judged(Run(ending, usage), "THE_KEY")

    return reading


@pytest.mark.parametrize(
    ("cli", "model", "cost"),
    [
        ("claude", "claude-opus-5-6", 0.00696),
        ("codex", "gpt-6.3-astra", None),
        ("opencode", "anthropic/claude-sonnet-4-6", 0.00534),
    ],
)
def test_a_finished_run_gives_its_answer_model_tokens_and_cost(read, cli, model, cost):
    run = read(cli, recorded(cli, "done"))
    assert (run.answer, run.model, run.blocked, run.failed) == ("All done.", model, None, None)
    assert run.usage == Usage(cost and pytest.approx(cost), 2000, 100, 800)


def test_prices_fill_in_a_cost_that_is_not_reported_and_replace_none_that_is(read):
    assert read("codex", recorded("codex", "done"), prices=PRICED).usage.cost_usd == 0.0042
    assert read("opencode", recorded("opencode", "done"), prices=PRICED).usage.cost_usd == 0.00534


@each_cli
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("401", "Renew or replace THE_KEY"),
        ("404", "model that is unknown"),
        ("429", "rate limit"),
        ("quota", "no credit"),
    ],
)
def test_a_refusal_is_blocked_with_its_remedy_and_is_free(read, cli, name, words):
    run = read(cli, recorded(cli, name), STALLED if name == "429" else EXITED)
    assert words in run.blocked and run.failed is None
    assert run.usage.cost_usd == 0 and run.lasting == (name != "429")


@each_cli
def test_an_unknown_refusal_in_mid_run_is_a_lasting_block_and_its_spend_is_kept(read, cli):
    run = read(cli, recorded(cli, "400"), prices=PRICED)
    assert "bad request" in run.blocked and (run.lasting, run.failed) == (True, None)
    assert run.usage.input_tokens == 1000 and run.usage.cost_usd > 0


@each_cli
def test_a_context_that_the_agent_filled_is_its_own_failure(read, cli):
    run = read(cli, recorded(cli, "full"))
    assert run.failed and (run.blocked, run.lasting) == (None, False)


def test_a_prompt_that_is_too_long_from_the_start_is_not_the_agents_doing(read):
    error = {"name": "ContextOverflowError", "data": {"message": "too long"}}
    run = read("opencode", events({"type": "error", "error": error}))
    assert "its first request" in run.blocked and run.lasting


@pytest.mark.parametrize(
    ("status", "body", "cause", "lasting"),
    [
        (400, '{"error": {"type": "invalid_request_error"}}', "refused", True),
        (422, "<html>", "refused", True),
        (400, '{"error": {"type": "budget_exceeded", "code": 400}}', "credit", True),
        (429, '{"error": {\n"code": "insufficient_quota"}}', "credit", True),
        (429, '{"error": {"details": {"error_code": "enforced_spend_limit"}}}', "credit", True),
        (429, '{"error": {"message": "insufficient_quota: see billing"}}', "limit", False),
        (429, '{"code": "token_quota_exceeded", "details": []}', "limit", False),
        (529, '{"error": "overloaded"}', "outage", False),
        (400, '{"error": {"code": "invalid_image_format"}}', "content", True),
        (413, None, "content", True),
    ],
)
def test_a_refusal_is_told_by_its_code_and_status_and_not_by_its_message(
    status, body, cause, lasting
):
    trouble = Trouble(cause_of(status, *codes_of(error_in(body))), "", reset=1898190000)
    assert (trouble.cause, trouble.lasting) == (cause, lasting)
    assert (trouble.retry_at is None) == lasting


@pytest.mark.parametrize(
    ("error", "more", "is_own"),
    [
        ("invalid_request", {"terminal_reason": "image_error"}, True),
        ("invalid_request", {"terminal_reason": "api_error"}, False),  # a disabled account
        ("unknown", {"terminal_reason": "api_error", "safety_stops": 1}, True),
        ("max_output_tokens", {"terminal_reason": "api_error"}, True),
        ("of_a_later_version", {}, False),
    ],
)
def test_claude_says_when_the_conversation_was_at_fault(read, error, more, is_own):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Hm."}]}}
    refused = {"type": "assistant", "error": error}, {"type": "result", "is_error": True} | more
    run = read("claude", events(said, *refused))
    assert (bool(run.failed), run.lasting) == (is_own, not is_own)


def test_a_subscription_that_is_out_of_credit_until_a_reset_is_waited_for(read):
    limit = {"type": "rate_limit_event", "status": "rejected", "resetsAt": 1898190000}
    refused = {"type": "assistant", "error": "billing_error"}, {"type": "result", "is_error": True}
    run = read("claude", events(limit, *refused))
    assert (run.lasting, run.retry_at) == (False, 1898190000)


CODEX_LOG = "now  INFO codex_otel.trace_safe: http.response.status_code={}\n"
ASKED, FAILED = (f'timestamp=1 message="{m}" small=false\n' for m in ("stream", "stream error"))


@pytest.mark.parametrize(
    ("cli", "log", "lasting"),
    [
        ("codex", CODEX_LOG.format(400), True),
        ("codex", CODEX_LOG.format(400) + CODEX_LOG.format(200), None),
        ("opencode", ASKED + FAILED, True),
        ("opencode", (ASKED + FAILED) * 2, False),
        ("opencode", ASKED + FAILED + ASKED, None),
    ],
)
def test_a_failure_without_a_name_is_the_providers_if_the_last_request_failed(
    read, cli, log, lasting
):
    failure = {"type": "turn.failed" if cli == "codex" else "error", "error": {"message": "odd"}}
    run = read(cli, events(failure) | {"stderr": log})
    assert (run.lasting if run.blocked else None) is lasting
    assert bool(run.failed) == (lasting is None)


@pytest.mark.parametrize(("stated", "rate"), [("", 2.5), (", cache_write: 4", 4)])
def test_cache_writes_have_a_price_also_when_it_is_added_later(read, stated, rate):
    prices = parse_settings(f"prices: {{m: {{input: 2, output: 0{stated}}}}}".encode(), "").prices
    tokens = {"input_tokens": 1_000_000, "cache_creation_input_tokens": 2_000_000}
    usage = read("claude", events({"type": "result", "usage": tokens})).usage
    stored = usage_of(total([usage, FREE]).as_data())
    assert stored.input_tokens == 3_000_000
    assert stored.priced(prices["m"]).cost_usd == 2 + 2 * rate


@each_cli
def test_a_stalled_run_is_neither_blocked_nor_failed_and_keeps_its_spend(read, cli):
    run = read(cli, recorded(cli, "silent"), STALLED, PRICED)
    assert (run.ending, run.blocked, run.failed) == (STALLED, None, None)
    assert run.usage.input_tokens == 1000 and run.usage.cost_usd > 0
    assert run.usage.partial == (cli != "claude")  # which prints its total when it is stopped


def test_claude_killed_before_its_result_has_tokens_and_an_unknown_cost(read):
    lines = recorded("claude", "done")["stdout"].splitlines(keepends=True)
    kept = [line for line in lines if json.loads(line)["type"] != "result"]
    usage = read("claude", {"stdout": "".join(kept * 2) + '{"type": "res'}).usage
    assert (usage.cost_usd, usage.input_tokens) == (None, 2000)
    assert usage.priced(PRICED["default"]).cost_text.endswith("+")


@each_cli
def test_words_in_the_models_text_or_a_tools_output_block_nothing(read, cli):
    bait = 'unexpected status 401 rate_limit You hit your usage limit {"type":"error"}'
    logs = recorded(cli, "done")
    for old in ("All done.", "findings"):
        logs["stdout"] = logs["stdout"].replace(old, json.dumps(bait)[1:-1])
    run = read(cli, logs)
    assert (run.answer, run.blocked, run.failed) == (bait, None, None)


def test_claudes_notice_that_a_limit_is_not_reached_blocks_nothing(read):
    notice = {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed", "resetsAt": 9}}
    run = read("claude", events(notice, {"type": "result", "subtype": "error_max_turns"}))
    assert (run.blocked, run.retry_at, run.failed) == (None, None, "error_max_turns")


def test_an_mcp_server_that_claude_did_not_wait_for_has_not_started(read):
    servers = [{"name": status, "status": status} for status in ("connected", "pending", "failed")]
    run = read("claude", events({"type": "system", "subtype": "init", "mcp_servers": servers}))
    assert run.mcp_failed == ("failed", "pending")


def test_a_cost_of_zero_for_tokens_that_were_spent_is_unknown(read):
    logs = recorded("opencode", "done")
    logs["stdout"] = logs["stdout"].replace('"cost":0.00267', '"cost":0')
    assert read("opencode", logs).usage.cost_usd is None


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("You\u2019ve hit your usage limit. Try again later.", "usage limit"),
        ("Quota exceeded. Check your plan and billing details.", "no credit"),
        ("Your API project has reached its spend limit.", "no credit"),
        ("unexpected status 503 Service Unavailable: down", "outage"),
        ("We\u2019re currently experiencing high demand.", "outage"),
        ("stream disconnected before completion: error sending request", "network"),
        ("The requested model x does not exist.", "unknown"),
        ("Your access token could not be refreshed. Please sign in again.", "login"),
    ],
)
def test_codex_gives_the_cause_of_a_failure_as_text(read, message, words):
    failure = {"type": "turn.failed", "error": {"message": message}}
    assert words in read("codex", events(failure)).blocked.partition(":")[0]


def test_a_stated_reset_is_when_to_try_again(read):
    message = "You\u2019ve hit your usage limit. Try again at Feb 24th, 2030 7:00 PM."
    run = read("codex", events({"type": "turn.failed", "error": {"message": message}}))
    assert run.retry_at == datetime(2030, 2, 24, 19, 1).timestamp()

    info = {"status": "rejected", "resetsAt": 1898190000}
    limit = {"type": "rate_limit_event", "rate_limit_info": info}
    assert (
        read("claude", events(limit, {"type": "result", "is_error": True})).retry_at == 1898190000
    )

    data = {"message": "slow", "statusCode": 429, "responseHeaders": {"retry-after": "900"}}
    run = read("opencode", events({"type": "error", "error": {"name": "APIError", "data": data}}))
    assert run.retry_at == pytest.approx(time.time() + 900, abs=200)


def test_a_retry_that_succeeded_is_forgotten(read):
    retry = {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 503: down)"}
    item = {"type": "item.completed", "item": {"type": "agent_message", "text": "So far."}}
    assert "outage" in read("codex", events(item, retry), STALLED).blocked
    run = read("codex", events(retry, item), STALLED)
    assert (run.blocked, run.answer, run.usage.cost_usd) == (None, "So far.", None)


@each_cli
def test_an_interruption_is_never_turned_into_a_block(read, cli):
    assert read(cli, recorded(cli, "429"), Ending("interrupted")).blocked is None


@each_cli
@pytest.mark.parametrize(("name", "ended"), [("done", True), ("429", True), ("silent", False)])
def test_a_cli_is_ended_after_its_result_or_in_a_long_wait(tmp_path, cli, name, ended):
    logs = recorded(cli, name)
    if (cli, name) == ("claude", "silent"):
        logs["stdout"] = "".join(logs["stdout"].splitlines(keepends=True)[:3])
    write(tmp_path, logs)
    monitor = monitor_of(cli, kind_of(cli), tmp_path)
    assert [monitor.tick(seconds) for seconds in (1, 1.2, 600)] == [False, False, ended]


def test_a_result_just_before_the_wall_counts(tmp_path):
    write(tmp_path, recorded("codex", "done"))
    monitor = monitor_of("codex", kind_of("codex"), tmp_path)
    assert not monitor.tick(60 - GRACE / 2)
    stalled = Run(Ending("stalled", -15, 60))
    assert monitor.judged(stalled, "").ending.how == "dismissed"
    monitor.settled_at = 60.5
    assert monitor.judged(stalled, "").ending.how == "stalled"


def test_opencode_is_not_ended_while_it_asks_the_model_again(tmp_path):
    logs = recorded("opencode", "done")
    request = next(line for line in logs["stderr"].splitlines() if "message=stream " in line)
    write(tmp_path, logs | {"stderr": f"{logs['stderr']}{request}\n"})
    monitor = monitor_of("opencode", kind_of("opencode"), tmp_path)
    assert not monitor.tick(1) and not monitor.tick(600)


@pytest.mark.parametrize(
    ("cli", "said"),
    [
        ("claude", "error: unknown option '--setting-sources'"),
        ("claude", "error: option '--permission-mode <mode>' argument 'x' is invalid."),
        ("codex", "WARNING: proceeding\nerror: invalid value 'x' for '--sandbox <SANDBOX_MODE>'"),
        ("codex", "Error loading config.toml: invalid type: boolean `false`"),
        ("opencode", "opencode run [message..]\n\nrun opencode with a message"),
        ("opencode", "\x1b[91m\x1b[1mError: \x1b[0mConfiguration is invalid"),
    ],
)
def test_a_version_that_refuses_a_flag_or_a_setting_is_blocked_and_is_free(read, cli, said):
    run = read(cli, {"stderr": said}, Ending("exited", 1))
    pins = json.loads((ROOT / "tests/agents/package.json").read_text())["dependencies"]
    package = kind_of(cli).package.rpartition("@")[0]
    assert f"npm install -g {package}@{pins[package]})" in run.blocked
    assert run.usage.cost_usd == 0
    assert read(cli, recorded(cli, "done") | {"stderr": said}, Ending("exited", 1)).blocked is None


@each_cli
def test_a_crash_is_not_taken_for_a_refusal(read, cli):
    run = read(cli, {"stderr": "Error: out of memory\n"}, Ending("exited", 1))
    assert (run.blocked, run.usage.cost_usd) == (None, None)


@pytest.mark.parametrize("order", [1, -1])
def test_claudes_reset_counts_before_or_after_its_result(read, order):
    limit = {"type": "rate_limit_event", "status": "rejected", "resetsAt": 1898190000}
    refused = {"type": "assistant", "error": "rate_limit"}, {"type": "result", "is_error": True}
    rows = [row for group in ([limit], refused)[::order] for row in group]
    assert read("claude", events(*rows)).retry_at == 1898190000


def test_claudes_cost_is_kept_for_any_model_unless_it_says_that_it_guessed(read):
    def cost(**basis):
        result = {"type": "result", "total_cost_usd": 0.42, "usage": {"input_tokens": 9}}
        return read("claude", events(result | {"modelUsage": {"small": basis}})).usage.cost_usd

    assert (cost(), cost(costBasis="unknown")) == (0.42, None)


STEP = {"type": "step_finish", "part": {"cost": 0.1}}
WORDS = {"type": "text", "part": {"text": "Done."}}
TOOL = {"type": "tool_use", "part": {"tool": "bash"}}


@pytest.mark.parametrize(
    ("cli", "rows", "ended"),
    [
        ("codex", [{"type": "turn.completed"}], True),
        ("opencode", [TOOL, STEP, WORDS, STEP], True),
        ("opencode", [WORDS, TOOL, STEP], False),
        ("opencode", [STEP], False),
    ],
)
def test_an_end_is_told_from_a_silence_in_a_sparse_stream(tmp_path, cli, rows, ended):
    write(tmp_path, events(*rows))
    monitor = monitor_of(cli, kind_of(cli), tmp_path)
    assert [monitor.tick(seconds) for seconds in (1, 600)] == [False, ended]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in ((node, key), *places(node[key]))]


@given(st.sampled_from(CLIS), st.sampled_from(["done", "401", "429"]), st.data())
def test_an_event_of_another_shape_never_raises(cli, name, data):
    rows = [json.loads(line) for line in recorded(cli, name)["stdout"].splitlines()] or [{"a": 1}]
    for _ in range(5):
        node, key = data.draw(st.sampled_from(places(rows)))
        node[key] = data.draw(VALUES)
    stream = kind_of(cli).stream()
    steps = [step for row in rows for step in stream.feed(json.dumps(row).encode())]
    assert all(isinstance(step.text, str) for step in steps)
    assert ((stream.usage(None) or Usage()).cost_usd or 0) >= 0
    assert stream.trouble is None or stream.trouble.explained(cli, "KEY").startswith(cli)
