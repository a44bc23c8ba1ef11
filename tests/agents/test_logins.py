"""Which credential each CLI is given."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

from lab.agents.access import access_of, billing, require_price, secrets_in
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


GATEWAY = {"ANTHROPIC_BASE_URL": "http://a.test", "ANTHROPIC_AUTH_TOKEN": "gateways"}


@pytest.mark.parametrize(
    ("named", "given"),
    [
        ([], {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}),
        (
            ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
        ),
        (["ANTHROPIC_AUTH_TOKEN"], {"ANTHROPIC_AUTH_TOKEN"}),
    ],
)
def test_a_gateway_gets_both_keys_unless_lab_yaml_names_one(named, given):
    os.environ.update(KEYS | GATEWAY)
    access = access_of(agent("claude", agents={"claude": {"credentials": named}}), None)
    assert access.env.keys() - {"ANTHROPIC_BASE_URL"} == access.login.env.keys() == given


def test_both_keys_that_lab_yaml_names_are_sent_wherever_the_address_is_set():
    os.environ.update(KEYS, ANTHROPIC_AUTH_TOKEN="gateways")
    both = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
    assert list(access_of(agent("claude"), None).login.env) == both[:1]
    named = agent("claude", agents={"claude": {"credentials": both}})
    assert list(access_of(named, None).login.env) == both


def test_of_a_gateways_headers_only_credentials_are_masked():
    headers = (
        "Proxy-Authorization: Bearer open-sesame\r\nx-portkey-provider: anthropic\n"
        "X-Team: payments-and-billing-platform\nX-Pass: 9f8e7d6c5b4a39281706f5e4\nnonsense\nX-Key:"
    )
    assert secrets_in({"ANTHROPIC_CUSTOM_HEADERS": headers}) == (
        *("Bearer open-sesame", "open-sesame", "9f8e7d6c5b4a39281706f5e4"),
    )


@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX", "FOUNDRY"])
@pytest.mark.parametrize("where", ["shell", "lab.yaml"])
def test_a_cloud_is_not_judged_by_another_login_and_is_given_none(world, cloud, where):
    expired = {"claudeAiOauth": {"accessToken": TOKEN, "expiresAt": 1000}}
    write(world.home, {".claude/.credentials.json": json.dumps(expired)})
    switch = {f"CLAUDE_CODE_USE_{cloud}": "1"}
    os.environ.update(KEYS | (switch if where == "shell" else {}))
    keys = (
        {} if where == "shell" else {"login": "subscription", "agents": {"claude": {"env": switch}}}
    )
    access = grant(agent("claude", **keys), None, world.tmp)
    assert (access.blocked, access.env, contents(world.tmp)) == (None, switch, "")
    assert f"for {cloud.title()}" in billing(agent("claude", **keys), None)


@pytest.mark.parametrize(
    "entry", [{"credentials": ["ANTHROPIC_API_KEY"]}, {"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}]
)
def test_lab_yaml_overrules_the_shells_cloud(entry):
    os.environ.update(KEYS, CLAUDE_CODE_USE_BEDROCK="1", AWS_SECRET_ACCESS_KEY="unused")
    given = access_of(agent("claude", agents={"claude": entry}), None).env
    assert given == {"ANTHROPIC_API_KEY": "anthropic-key"}


@pytest.mark.parametrize("cli", ["claude", "opencode"])
@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX"])
def test_a_clouds_saved_login_is_copied_alone_and_again_for_an_arm(world, cli, cloud):
    profiles = (
        "\ufeff[default]\r\naws_access_key_id = OTHER\r\n[work]\r\n"
        "aws_access_key_id=made-up-id\r\nAWS_SECRET_ACCESS_KEY = made-up%secret  # ours\r\n"
    )
    key = {"private_key": "-----BEGIN PRIVATE KEY-----\nmade-up%secret\n-----END PRIVATE KEY-----"}
    files = {".aws/credentials": profiles, ".aws/config": "[profile work]\nregion = eu-west-1"}
    write(world.home, files | {"account.json": json.dumps(key)})
    os.environ.update(AWS_PROFILE="work", GOOGLE_APPLICATION_CREDENTIALS="~/account.json")
    os.environ.update({f"CLAUDE_CODE_USE_{cloud}": "true", "AWS_ACCESS_KEY_ID": "OTHER"})
    named, model = agent(cli), "amazon-bedrock/m" if cloud == "BEDROCK" else "google-vertex/m"
    first = grant(named, model, world.tmp)
    with mock.patch.dict(os.environ, first.env | {"HOME": str(world.tmp)}, clear=True):
        second = access_of(named, model)
    for access in (first, second):
        assert "made-up%secret" in access.secrets and "OTHER" not in access.env.values()
        assert access.env.get("AWS_REGION") == ("eu-west-1" if cloud == "BEDROCK" else None)
        assert not any("BEGIN" in secret or secret == "eu-west-1" for secret in access.secrets)


def test_a_token_for_bedrock_alone_keeps_the_accounts_keys_from_the_agent():
    given = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_BEARER_TOKEN_BEDROCK": "narrow-token"}
    os.environ.update(given, AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="wide")
    access = access_of(agent("claude"), None)
    assert (access.env, access.secrets) == (given, ("narrow-token",))


@pytest.mark.parametrize("cli", ["claude", "opencode"])
@pytest.mark.parametrize(
    ("named", "secret"),
    [
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "exported"),
        (["AWS_PROFILE"], "stored"),
        ([], "bearer"),
    ],
)
def test_of_several_logins_for_bedrock_the_named_one_is_given_alone(world, cli, named, secret):
    profile = "[work]\naws_access_key_id = SAVED\naws_secret_access_key = stored"
    write(world.home, {".aws/credentials": profile})
    os.environ.update(AWS_PROFILE="work", AWS_BEARER_TOKEN_BEDROCK="bearer")
    os.environ.update(AWS_ACCESS_KEY_ID="OWN", AWS_SECRET_ACCESS_KEY="exported")
    entry = {"credentials": named, "env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}
    chosen = agent(cli, agents={cli: entry})
    first = grant(chosen, "amazon-bedrock/m", world.tmp)
    with mock.patch.dict(os.environ, first.env | {"HOME": str(world.tmp)}, clear=True):
        for_an_arm = access_of(chosen, "amazon-bedrock/m")
    for access in (first, for_an_arm):
        assert {"exported", "stored", "bearer"} & {*access.env.values()} == {secret}
        assert (access.blocked, access.env["AWS_PROFILE"]) == (None, "")


def test_what_ones_own_provider_names_for_a_key_or_a_header_is_masked():
    options = {"apiKey": "{env:A}", "headers": {"X-Pass": "{env:B}"}, "baseURL": "{env:D}"}
    config = json.dumps({"provider": {"corp": {"env": ["C"], "options": options}}})
    os.environ.update(A="a", B="b", C="c", D="d")
    named = agent("opencode", agents={"opencode": {"env": {"OPENCODE_CONFIG_CONTENT": config}}})
    access = access_of(named, "corp/m")
    assert (sorted(access.env), sorted(access.secrets)) == (list("ABCD"), list("abc"))


OWN = '{"provider": {"own": {"options": {"apiKey": "{env:MY_KEY}"}}}}'


@pytest.mark.parametrize(
    ("provider", "shell", "given"),
    [
        ("alibaba", ["DASHSCOPE_API_KEY", "ALIBABA_API_KEY"], ["DASHSCOPE_API_KEY"]),
        (
            "azure",
            ["AZURE_API_KEY", "AZURE_RESOURCE_NAME"],
            ["AZURE_API_KEY", "AZURE_RESOURCE_NAME"],
        ),
        ("google", ["GEMINI_API_KEY"], ["GOOGLE_GENERATIVE_AI_API_KEY"]),
        ("own", ["MY_KEY"], ["MY_KEY"]),
        ("newer", ["NEWER_API_KEY"], ["NEWER_API_KEY"]),
        ("newer", ["ANY_NAME_KEY"], []),
    ],
)
def test_opencode_gets_what_its_provider_reads_and_is_not_blocked_on_a_guess(
    provider, shell, given
):
    os.environ.update(KEYS | dict.fromkeys(shell, "a-value"))
    named = agent("opencode", agents={"opencode": {"env": {"OPENCODE_CONFIG_CONTENT": OWN}}})
    access = access_of(named, f"{provider}/m")
    assert (access.blocked, sorted(access.env)) == (None, given)
    assert access.secrets == (("a-value",) if given else ())


@pytest.mark.parametrize(
    ("provider", "remedy"),
    [("alibaba", "Export DASHSCOPE_API_KEY, or"), ("github-copilot", "under `credentials`")],
)
def test_opencodes_missing_key_is_named_and_a_forges_token_is_not_taken(provider, remedy):
    os.environ["GITHUB_TOKEN"] = "could-push"
    access = access_of(agent("opencode"), f"{provider}/m")
    assert remedy in access.blocked and access.env == {}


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
