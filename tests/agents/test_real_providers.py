"""Gateways, clouds and opencode's providers, with the pinned CLIs against the stand-in."""

import json

import pytest

from lab.agents.kinds.opencode_logins import CATALOGUE
from tests.agents import stand_in
from tests.agents.record import providers
from tests.agents.rig import DELIVER, KEY, holders, make_lab, real_clis, requests, served
from tests.world import write

pytestmark = real_clis
SECRET = "made-up-secret-9876543210"
SHOW = 'env; env > "${LAB_ARTIFACT%/*}/env.txt"'
SCRIPT = [{"shell": f"{SHOW}; {DELIVER}"}, {"text": "All done."}]
# No metadata service is asked, and any other address would show among the requests.
ONLY_HERE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": stand_in.URL,
    "METADATA_SERVER_DETECTION": "none",
    "HTTPS_PROXY": stand_in.URL,
    "NO_PROXY": "127.0.0.1",
}
EXPIRED = {".claude/.credentials.json": '{"claudeAiOauth": {"accessToken": "old", "expiresAt": 1}}'}


def asked(world, env, cli="claude", **settings):
    """The first request for a reply, in a phase that succeeds and keeps no secret."""
    args = make_lab(world, {"agent": cli} | settings)
    done = served(world, cli, SCRIPT, *args, env=ONLY_HERE | env)
    assert done.code == 3, done
    assert holders(world, SECRET, world.home, world.root / "requests") == []
    assert [row["path"] for row in requests(world, every=True) if row["path"][0] != "/"] == []
    return next(row for row in requests(world) if "Take notes." in row["body"])


@pytest.mark.parametrize("key", [KEY, ""])
def test_a_gateway_gets_its_token_its_headers_and_the_key(world, key):
    env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_AUTH_TOKEN": f"token-{SECRET}"}
    env["ANTHROPIC_CUSTOM_HEADERS"] = f"X-Team: payments\nX-Gateway-Key: {SECRET}"
    sent = asked(world, env)["headers"]
    assert (sent["authorization"], sent.get("x-api-key", "")) == (f"Bearer token-{SECRET}", key)
    assert (sent["x-team"], sent["x-gateway-key"]) == ("payments", SECRET)


@pytest.mark.parametrize(
    ("login", "sent"),
    [
        ({"AWS_ACCESS_KEY_ID": "OWN", "AWS_SECRET_ACCESS_KEY": SECRET}, "Credential=OWN/"),
        ({"AWS_PROFILE": "work"}, "Credential=SAVED/"),
        ({"AWS_BEARER_TOKEN_BEDROCK": SECRET}, SECRET),
    ],
    ids=["keys", "profile", "token"],
)
def test_bedrock_is_sent_its_own_login(world, login, sent):
    profile = f"[work]\naws_access_key_id = SAVED\naws_secret_access_key = {SECRET}\n"
    write(world.home, EXPIRED | {".aws/credentials": profile})
    env = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": stand_in.URL}
    model = "eu.anthropic.claude-sonnet-4-6"
    request = asked(world, env | login | {"AWS_REGION": "eu-west-1"}, model=model)
    assert request["path"] == f"/model/{model}/{stand_in.BEDROCK}" and sent in request["login"]


VERTEX = {
    "CLAUDE_CODE_USE_VERTEX": "1",
    "ANTHROPIC_VERTEX_BASE_URL": f"{stand_in.URL}/v1",
    "ANTHROPIC_VERTEX_PROJECT_ID": "ours",
    "CLOUD_ML_REGION": "europe-west1",
}


def test_vertex_behind_a_gateway_gets_its_project_and_region(world):
    write(world.home, EXPIRED)
    env = VERTEX | {"CLAUDE_CODE_SKIP_VERTEX_AUTH": "1", "ANTHROPIC_AUTH_TOKEN": SECRET}
    request = asked(world, env, model="claude-sonnet-4-6")
    assert request["path"].startswith("/v1/projects/ours/locations/europe-west1/")
    assert request["login"] == SECRET


def test_the_copy_of_a_google_login_is_read(world):
    """Only Google may issue its tokens, so what shows is its complaint about this file's field."""
    login = {"type": "external_account_authorized_user", "refresh_token": SECRET}
    write(world.home, {".config/login.json": json.dumps(login | {"token_url": stand_in.URL})})
    env = VERTEX | {"GOOGLE_APPLICATION_CREDENTIALS": str(world.home / ".config/login.json")}
    done = served(
        world, "claude", SCRIPT, *make_lab(world, {"agent": "claude"}), env=ONLY_HERE | env
    )
    assert done.code == 11 and "token_url must be" in done.json["because"], done
    assert "login.json, for Vertex" in done.json["because"] and world.records()[-1]["lasting"]


def test_opencode_is_given_a_key_that_is_not_named_after_its_provider(world):
    env = {"MINIMAX_API_KEY": SECRET, "MINIMAX_CN_BASE_URL": f"{stand_in.URL}/v1"}
    assert asked(world, env, "opencode", model="minimax-cn/MiniMax-M3")["login"] == SECRET


def test_the_list_of_opencodes_providers_is_the_pinned_versions():
    assert json.loads(CATALOGUE.read_text()) == providers()
