"""Which credential each CLI is given."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

from lab.agents.access import access_of, billing, require_price
from lab.agents.call import obstacles
from lab.agents.settings import agent_named
from lab.formats import LabError
from lab.process.private import handed_down, private_places
from lab.store.lab import Lab
from lab.store.settings import load_settings
from tests.agents.rig import CLIS
from tests.world import write

TOKEN, REFRESH = "access-token", "refresh-token"
SAVED = {
    ".claude/.credentials.json": {
        "claudeAiOauth": {"accessToken": TOKEN, "refreshToken": REFRESH, "expiresAt": 4e12},
        "mcpOAuth": {"server": REFRESH},
    },
    ".codex/auth.json": {"tokens": {"access_token": TOKEN, "refresh_token": REFRESH}},
    ".local/share/opencode/auth.json": {
        "anthropic": {"type": "oauth", "access": TOKEN, "refresh": REFRESH, "expires": 4e12},
        "groq": {"type": "api", "key": "groq-key"},
    },
}
KEYS = {"ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_API_KEY": "openai-key"}
each_cli = pytest.mark.parametrize("cli", CLIS)


@pytest.fixture(autouse=True)
def user(world):
    with mock.patch.dict(os.environ, world.env, clear=True):
        yield


def settings(**keys):
    write(Path.home(), {"lab.yaml": json.dumps(keys)})
    return load_settings(Lab(Path.home()))


def agent(name, **keys):
    return agent_named(settings(**keys), name)


def grant(agent, model, home):
    access = access_of(agent, model)
    access.stage(home)
    return access


def log_in(world):
    write(world.home, {name: json.dumps(data) for name, data in SAVED.items()})


def contents(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("cli", "model", "given"),
    [
        ("claude", None, {"ANTHROPIC_API_KEY": "anthropic-key"}),
        ("codex", None, {"CODEX_API_KEY": "openai-key"}),
        ("opencode", None, {"ANTHROPIC_API_KEY": "anthropic-key"}),
        ("opencode", "openai/large", {"OPENAI_API_KEY": "openai-key"}),
        ("opencode", "gpt-5", {"OPENAI_API_KEY": "openai-key"}),
    ],
)
def test_an_agent_gets_the_one_key_for_its_provider(world, cli, model, given):
    log_in(world)
    os.environ.update(KEYS, CLAUDE_CODE_OAUTH_TOKEN="long-lived", SSH_AUTH_SOCK="/nowhere")
    assert grant(agent(cli), model, world.tmp).env == given
    assert contents(world.tmp) == ""


@each_cli
def test_a_copied_login_holds_no_refresh_token_and_no_other_login(world, cli):
    log_in(world)
    os.environ.update(KEYS)
    access = grant(agent(cli, login="subscription"), None, world.tmp)
    assert (access.env, access.blocked) == ({}, None) and TOKEN in access.secrets
    copied = contents(world.tmp)
    assert TOKEN in copied and REFRESH not in copied and "groq" not in copied


@each_cli
@pytest.mark.parametrize("login", ["key", "subscription"])
def test_a_phase_can_stage_the_same_login_again_for_its_arms(world, cli, login):
    log_in(world)
    os.environ.update(KEYS, ANTHROPIC_BASE_URL="http://a.test", OPENAI_BASE_URL="http://o.test")
    named, phase, arm = agent(cli, login=login), world.tmp / "phase", world.tmp / "arm"
    first = grant(named, None, phase)
    with mock.patch.dict(os.environ, first.env | handed_down() | {"HOME": str(phase)}, clear=True):
        second = grant(named, None, arm)
        assert str(world.home) in private_places()["homes"]
    assert (second.blocked, second.secrets) == (None, first.secrets)
    assert contents(arm) == contents(phase)
    assert [name for name in second.env if name.endswith("_BASE_URL")] != []


@each_cli
def test_billing_names_the_login_in_use_and_how_to_choose_the_other(world, cli):
    log_in(world)
    os.environ.update(KEYS)
    said = billing(agent(cli), None)
    assert "_API_KEY (an API key). To use ~/" in said and "`login: subscription`" in said
    assert TOKEN not in said and "-key" not in said
    assert billing(agent(cli, login="subscription"), None).startswith("~/")


def test_a_login_that_lab_yaml_names_comes_first_and_alone(world):
    os.environ.update(KEYS, CLAUDE_CODE_OAUTH_TOKEN="long-lived")
    named = agent("claude", agents={"claude": {"credentials": ["CLAUDE_CODE_OAUTH_TOKEN"]}})
    assert grant(named, None, world.tmp).env == {"CLAUDE_CODE_OAUTH_TOKEN": "long-lived"}


def test_a_login_is_found_where_the_clis_own_variable_puts_it(world):
    write(world.root, {"elsewhere/auth.json": '{"OPENAI_API_KEY": "saved-key"}'})
    os.environ["CODEX_HOME"] = str(world.root / "elsewhere")
    assert grant(agent("codex"), None, world.tmp).env == {"CODEX_API_KEY": "saved-key"}


@each_cli
@pytest.mark.parametrize("content", ["", "[]", "{", '{"tokens": 1, "anthropic": [], "x": null}'])
def test_without_program_or_usable_login_both_remedies_are_given(world, cli, content):
    write(world.home, dict.fromkeys(SAVED, content))
    os.environ["PATH"] = str(world.tmp)
    program, login = obstacles(Lab(world.lab), agent(cli), None)
    assert "npm install -g" in program and f"{cli} has no login. Export " in login


def test_an_expired_login_and_one_of_the_wrong_kind_are_blocked(world):
    saved = {"claudeAiOauth": {"accessToken": TOKEN, "expiresAt": 1000}}
    write(world.home, {".claude/.credentials.json": json.dumps(saved)})
    assert "has expired" in grant(agent("claude"), None, world.tmp).blocked
    assert "`login: key`" in grant(agent("claude", login="key"), None, world.tmp).blocked


def test_a_malformed_opencode_configuration_is_blocked_with_its_place(world):
    named = agent("opencode", agents={"opencode": {"env": {"OPENCODE_CONFIG_CONTENT": "{"}}})
    assert "lab.yaml:1: OPENCODE_CONFIG_CONTENT is not" in grant(named, None, world.tmp).blocked


def test_a_budget_needs_a_price_for_a_cli_that_reports_no_cost():
    with pytest.raises(LabError, match=r"cannot be enforced.*prices: \{large:"):
        require_price(agent("codex"), "large", settings(budget_usd=5))
    priced = settings(budget_usd=5, prices={"large": {"input": 1, "output": 2}})
    for allowed, cli in (
        (priced, "codex"),
        (settings(), "codex"),
        (settings(budget_usd=5), "claude"),
    ):
        require_price(agent(cli), "large", allowed)


@each_cli
def test_looking_a_login_up_writes_nothing(world, cli):
    log_in(world)
    named, before = agent(cli), sorted(world.root.rglob("*"))
    assert TOKEN in access_of(named, None).secrets
    assert sorted(world.root.rglob("*")) == before
