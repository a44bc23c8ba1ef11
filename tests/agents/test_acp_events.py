"""What the ACP client picks and tells, and what is read from that. Nothing here needs the SDK."""

import json

import pytest

from lab.agents.kinds import KINDS
from lab.agents.kinds.acp.choices import Menu, UnfitError, login_methods, menu_of, permission
from lab.agents.kinds.acp.narrator import Narrator
from lab.agents.monitor import monitor_of
from lab.core.cost import Price, Usage
from lab.core.ending import Ending, Run
from tests.world import write

EXITED, STALLED = Ending("exited", 0), Ending("stalled", -15)
PRICE, NOTHING = Price(2, 10, 1), Usage(0, 0, 0, 0)


def event(what, **facts):
    return {"type": f"acp.{what}", **facts}


def cost(amount, currency="USD"):
    return event("cost", amount=amount, currency=currency)


def error(code, message="no", data=None):
    return event("error", code=code, message=message, data=data)


def tokens(**counts):
    return event("tokens", usage={f"{name}Tokens": number for name, number in counts.items()})


GREETED, PROMPTED = event("asked", method="initialize"), event("asked", method="session/prompt")
RAN, SAID = event("ran", text="ls"), event("said", text="Done.")
ENDED, TOKENS = event("stopped", reason="end_turn"), tokens(input=1000, output=50, total=1050)


@pytest.fixture
def follow(tmp_path):
    def following(*events, stderr=""):
        lines = "".join(json.dumps(each) + "\n" for each in events)
        write(tmp_path, {"stdout": lines, "stderr": stderr})
        return monitor_of("made", KINDS["acp"], tmp_path)

    return following


@pytest.fixture
def read(follow, tmp_path):
    def reading(*events, ending=EXITED, stderr=""):
        monitor = follow(*events, stderr=stderr)
        monitor.catch_up(last=True)
        usage = monitor.spent(tmp_path / "usage.jsonl", {}, None)
        return monitor.judged(Run(ending, usage), "its credentials")

    return reading


@pytest.mark.parametrize(
    ("events", "shown"),
    [
        ([RAN, cost(0.2), cost(0.5), SAID, TOKENS, ENDED], "$0.50"),
        ([RAN, ENDED, cost(0.5)], "$0.50"),
        ([cost(0.5), RAN, ENDED], "$0.50+"),
        ([RAN, cost(0.5), event("went_on"), SAID, ENDED], "$0.50+"),
        ([RAN, cost(0.5)], "$0.50+"),
        ([RAN | {"input": {"subagent_type": "general"}}, cost(0.5), ENDED], "$0.50+"),
        ([RAN, cost(0.5), event("lost", how="died")], "$0.50+"),
        ([RAN, TOKENS, ENDED], "$0.0025+"),
        ([RAN, cost(0), TOKENS, ENDED], "$0.0025+"),
        ([RAN, cost(7, "credits"), ENDED], "unknown"),
        ([RAN, cost(-1), tokens(total=900), ENDED], "unknown"),
        ([SAID, ENDED], "unknown"),
        ([SAID, error(429)], "unknown"),
        ([SAID, cost(0), error(429)], "$0.00"),
    ],
)
def test_a_cost_is_whole_only_if_it_was_stated_at_the_end(read, events, shown):
    assert read(PROMPTED, *events).usage.priced(PRICE).cost_text == shown


@pytest.mark.parametrize(
    "counts",
    [
        {"input": 1000, "output": 50, "cachedRead": 400, "thought": 20, "total": 1050},
        {"input": 600, "output": 50, "cachedRead": 400, "total": 1050},
        {"input": 600, "output": 30, "cachedRead": 400, "thought": 20, "total": 1050},
    ],
)
def test_cached_tokens_and_thoughts_count_once(read, counts):
    assert read(PROMPTED, tokens(**counts), ENDED).usage == Usage(None, 1000, 50, 400, True)


@pytest.mark.parametrize(
    "reason", ["refusal", "max_tokens", "max_turn_requests", "cancelled", "new"]
)
def test_a_turn_that_stops_short_broke_off(read, reason):
    run = read(PROMPTED, SAID, event("stopped", reason=reason))
    assert run.failed and not run.blocked


@pytest.mark.parametrize(
    ("refusal", "words", "lasting"),
    [
        (error(-32000), "name that variable under its `credentials`", True),
        (error(401), "refused its login", True),
        (error(429), "rate limit", False),
        (error(429, '{"error": {"code": "insufficient_quota"}}'), "no credit", True),
        (error(-32004), "outage", False),
        (error(-32603, data={"statusCode": 503}), "outage", False),
        (error(-32603, data={"errorKind": "rate_limit"}), "rate limit", False),
        (error(-32603, "Internal error: API Error: 400 spend limit"), "spend limit", True),
        (error(-32603, "spend limit", {"errorName": "APIError"}), "spend limit", True),
    ],
)
def test_a_refusal_is_blocked_even_after_work_and_is_free_before_it(read, refusal, words, lasting):
    before, after = read(PROMPTED, refusal), read(PROMPTED, RAN, refusal)
    assert words in before.blocked and (before.usage, before.lasting) == (NOTHING, lasting)
    assert (after.blocked, after.failed, after.usage.cost_usd) == (before.blocked, None, None)


@pytest.mark.parametrize(
    "data", ["broken", {"details": "broken", "errorName": "ContextOverflowError"}]
)
@pytest.mark.parametrize("code", [-32603, 1001])
def test_another_error_is_the_attempts_own_only_after_work(read, code, data):
    fault = error(code, "Internal error", data)
    assert "Internal error: broken" in read(PROMPTED, fault).blocked
    run = read(PROMPTED, RAN, fault)
    assert (run.blocked, run.failed) == (None, "Internal error: broken")


def test_silence_is_a_block_before_the_prompt_and_a_stall_after_it(read, follow):
    assert "gave no answer to initialize" in read(GREETED, ending=STALLED).blocked
    assert read(GREETED, PROMPTED, ending=STALLED).blocked is None
    mute = follow(GREETED)
    assert [mute.tick(seconds) for seconds in (1, 100, 122)] == [False, False, True]
    slow = follow(GREETED, PROMPTED)
    assert [slow.tick(seconds) for seconds in (1, 9000)] == [False, False]


def test_a_program_that_refuses_its_flag_is_quoted_and_its_help_is_not(read):
    lost = event("lost", how="exited with status 1")
    run = read(GREETED, lost, stderr="Unknown argument: acp\nUsage: made [options]\n")
    assert '"Unknown argument: acp"' in run.blocked and run.usage == NOTHING


def test_an_sdk_that_will_not_import_is_blocked_with_the_remedy(read):
    run = read(ending=Ending("exited", 1), stderr="Traceback\nImportError: no pydantic\n")
    assert "no pydantic" in run.blocked and "pip install" in run.blocked


def test_a_server_that_the_agent_never_started_is_reported(read):
    assert read(PROMPTED, event("unstarted", servers=["tool"]), ENDED).mcp_failed == ("tool",)


def test_messages_are_told_whole_and_a_tool_once_under_its_real_title():
    told = []
    narrator = Narrator(told.append)
    say = {"sessionUpdate": "agent_message_chunk"}
    call = {"sessionUpdate": "tool_call_update", "toolCallId": "1"}
    for update in (
        say | {"content": {"text": "Let me "}},
        {"sessionUpdate": "usage_update", "cost": {"amount": 1, "currency": "USD"}},
        say | {"content": {"text": "look."}},
        call | {"sessionUpdate": "tool_call", "title": "bash", "rawInput": {}},
        call | {"status": "in_progress", "title": "ls", "content": [{"content": {"text": "a"}}]},
        call | {"status": "in_progress", "content": [{"content": {"text": "a b"}}]},
        call | {"status": "completed", "content": None},
        say | {"content": {"text": "One."}, "messageId": "1"},
        say | {"content": {"text": "Two."}, "messageId": "2"},
        call | {"toolCallId": "2", "title": "stuck", "rawInput": {}},
    ):
        narrator.update(update)
    narrator.flush()
    texts = [each.get("text", each["type"]) for each in told]
    assert texts == [
        "acp.cost",
        "acp.went_on",
        "Let me look.",
        "ls",
        "a b",
        "One.",
        "Two.",
        "stuck",
    ]


def test_a_login_by_key_is_preferred_and_one_in_a_terminal_is_never_tried():
    terminal, browser = {"id": "setup-token", "type": "terminal"}, {"id": "oauth-personal"}
    assert login_methods([terminal, browser, {"id": "gemini-api-key"}]) == ["gemini-api-key"]
    assert login_methods([terminal, browser, {"id": "other"}]) == ["oauth-personal"]


def test_a_permission_that_cannot_be_given_is_refused_or_cancelled():
    assert permission([{"optionId": "no", "kind": "reject_once"}])["optionId"] == "no"
    assert permission([{"optionId": "allow", "kind": "new"}]) == {"outcome": "cancelled"}


def test_models_are_read_from_a_grouped_option_or_from_the_older_list():
    groups = [{"group": "g", "options": [{"value": "a"}, {"value": "b"}]}]
    option = {"id": "m", "category": "model", "currentValue": "a", "options": groups}
    older = {"models": {"currentModelId": "c", "availableModels": [{"modelId": "d"}]}}
    assert menu_of(older | {"configOptions": [{"id": "mode"}, option]}) == ("a", ("a", "b"), "m")
    assert menu_of(older) == ("c", ("d",), None)


@pytest.mark.parametrize(
    ("menu", "in_argv", "chosen"),
    [
        (Menu("a", ("x/big", "big")), False, "big"),
        (Menu("a", ("x/big",)), True, "x/big"),
        (Menu("big", ("a",)), True, "big"),
        (Menu(), True, None),
    ],
)
def test_the_model_is_the_agents_own_name_for_it(menu, in_argv, chosen):
    assert menu.choice("big", in_argv) == chosen


@pytest.mark.parametrize(
    ("menu", "in_argv", "words"),
    [
        (Menu(), False, "no way to select"),
        (Menu("a", ("bigg",)), False, 'Did you mean "bigg"'),
        (Menu("a", ("x/big", "y/big")), False, "one of x/big, y/big"),
        (Menu("a", ("a",)), True, 'says that it runs "a"'),
    ],
)
def test_another_model_never_stands_in(menu, in_argv, words):
    with pytest.raises(UnfitError, match=words):
        menu.choice("big", in_argv)
