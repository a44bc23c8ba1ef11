"""The pinned CLIs, against the stand-in. `make test-agents` installs them and runs these."""

import base64
import json
import sys
import time
from datetime import UTC, datetime

import pytest

from tests.agents import stand_in
from tests.agents.rig import (
    CLIS,
    DELIVER,
    FULL,
    KEY,
    KEYS,
    QUOTA,
    SCRIPTS,
    SPEND_LIMIT,
    attempt,
    holders,
    make_lab,
    real_clis,
    refusal,
    requests,
    served,
)
from tests.bench.rig import GOLD, LAYERED, scenario
from tests.world import ROOT, write

pytestmark = real_clis
each_cli = pytest.mark.parametrize("cli", CLIS)
PRICES = {"default": {"input": 2, "output": 10, "cached_input": 1}}
REPLY_COST = (600 * 2 + 400 * 1 + 50 * 10) / 1e6
TOKEN, REFRESH = "made-up-access-token", "made-up-refresh-token"
FAR = 4_000_000_000


def jwt(claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "signature"))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


@each_cli
@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_a_tool_call_delivers_the_phase_and_no_secret_stays_on_disk(world, cli, sandbox):
    args = make_lab(world, {"agent": cli, "sandbox": sandbox, "prices": PRICES, "budget_usd": 5})
    leak = 'env; env > "${LAB_ARTIFACT%/*}/env.txt"; env > env.txt'
    script = [{"shell": f"{leak}; {DELIVER}"}, {"text": "All done."}]
    others = {"AWS_SECRET_ACCESS_KEY": "cloud-secret", "GEMINI_API_KEY": "another-key"}
    # Whatever else it tried to fetch would show among the requests.
    others |= {"HTTPS_PROXY": stand_in.URL, "NO_PROXY": "127.0.0.1"}

    done = served(world, cli, script, *args, env={KEYS[cli]: KEY, **others})

    assert done.code == 3, done
    record, asked = world.records()[-1], requests(world)
    assert (record["verdict"], record["sandboxed"]) == ("DONE", sandbox == "required")
    assert (record["input_tokens"], record["output_tokens"]) == (2000, 100)
    assert record["cost_usd"] > 0 and not record["cost_partial"]
    assert record["model"].endswith(json.loads(asked[0]["body"])["model"])
    assert {row["login"] for row in asked} == {KEY}
    assert [row["path"] for row in requests(world, every=True) if row["path"][0] != "/"] == []
    assert "Take notes." in asked[0]["body"] and "spawn_agent" not in asked[0]["body"]
    assert "LAB_PHASE=work" in (attempt(world) / "env.txt").read_text()
    assert holders(world, KEY, world.root / "requests") == []
    assert holders(world, "cloud-secret") == holders(world, "another-key") == []
    assert list(world.tmp.iterdir()) == list(world.home.iterdir()) == []


@each_cli
@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_its_shell_has_the_projects_environment_and_its_own_login_is_billed(world, cli, sandbox):
    setup = "mkdir -p .venv/bin ~/.cache; cp fake .venv/bin/node; echo fetched > ~/.cache/x"
    env = {"SECRET_KEY": "django", KEYS[cli]: "for-the-projects-tests"}
    settings = {"agent": cli, "sandbox": sandbox, "setup": ["sh", "-c", setup], "env": env}
    args = make_lab(world, settings, files={"fake": "#!/bin/sh\necho own\n", ".gitignore": ".venv"})
    look = 'echo more >> ~/.cache/x; echo $SECRET_KEY $(node) $(cat ~/.cache/x) > "$LAB_ARTIFACT"'

    done = served(world, cli, [{"shell": f"{DELIVER}; {look}"}, {"text": "All done."}], *args)

    assert done.code == 3, done
    assert (attempt(world) / "notes.md").read_text() == "django own fetched more\n"
    assert {row["login"] for row in requests(world)} == {KEY}


@each_cli
@pytest.mark.parametrize(
    ("status", "cause"), [("401", "refused its login"), ("404", "model that is unknown")]
)
def test_a_refusal_is_blocked_and_costs_nothing(world, cli, status, cause):
    done = served(world, cli, SCRIPTS[status], *make_lab(world, {"agent": cli}))
    assert done.code == 11 and cause in done.json["because"], done
    assert world.records()[-1]["cost_usd"] == 0
    assert len({json.loads(row["body"])["model"] for row in requests(world)}) == 1


@each_cli
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([SPEND_LIMIT], "usage limits"),
        ([{"shell": "ls"}, SPEND_LIMIT], "usage limits"),
        ([QUOTA], "no credit"),
        ([FULL], "first request"),
    ],
    ids=["spend-limit", "spend-limit-in-mid-run", "quota", "long-prompt"],
)
def test_a_lasting_refusal_is_not_charged_or_waited_for(world, cli, script, words):
    done = served(world, cli, script, *make_lab(world, {"agent": cli}), "-until", "-wait")
    assert done.code == 11 and words in done.json["because"], done
    assert [(row["outcome"], row["lasting"]) for row in world.records()] == [("blocked", True)]


@pytest.mark.parametrize(
    ("cli", "reply"),
    [
        *((cli, FULL) for cli in CLIS),
        ("claude", refusal(400, "invalid_request_error", "Could not process image")),
        ("claude", {"text": "No.", "stop": "refusal"}),
        ("opencode", {"text": "No.", "stop": "refusal"}),
    ],
)
def test_a_refusal_of_what_the_agent_put_in_the_conversation_is_its_failure(world, cli, reply):
    done = served(world, cli, [{"shell": "ls"}, reply], *make_lab(world, {"agent": cli}))
    assert (done.code, world.records()[-1]["outcome"]) == (7, "missing"), done


@each_cli
def test_cache_writes_are_counted_and_priced(world, cli):
    script = [{"shell": DELIVER, "written": 200}, {"text": "All done."}]
    prices = {name: PRICES["default"] | {"cache_write": 7} for name in ("default", "home-made")}
    model = {"model": "home-made"} if cli == "claude" else {}  # for which it knows no price
    args = make_lab(world, {"agent": cli, "prices": prices} | model)
    assert served(world, cli, script, *args).code == 3
    record = world.records()[-1]
    assert (record["input_tokens"], record["cache_write_tokens"]) == (2000, 200)
    if cli != "opencode":  # which gives a cost of its own
        assert record["cost_usd"] == pytest.approx(2 * REPLY_COST + 200 * (7 - 2) / 1e6)


@each_cli
def test_a_429_that_asks_for_an_hour_is_blocked_long_before_the_wall(world, cli):
    done = served(world, cli, SCRIPTS["429"], *make_lab(world, {"agent": cli}, wall="1h"))
    assert done.code == 11 and "rate limit" in done.json["because"], done
    if cli == "codex":  # the others do not show the header
        assert world.records()[-1]["retry_at"] == pytest.approx(time.time() + 3600, abs=240)


@each_cli
def test_silence_is_stalled_at_the_wall_and_its_spend_is_kept(world, cli):
    wall = "40s" if cli == "opencode" else "10s"  # it is slow to start on a busy machine
    args = make_lab(world, {"agent": cli, "prices": PRICES}, wall)
    done = served(world, cli, SCRIPTS["silent"], *args)
    record = world.records()[-1]
    assert (done.code, record["outcome"], record["input_tokens"]) == (8, "stalled", 1000), done
    assert record["cost_usd"] == (REPLY_COST if cli == "codex" else pytest.approx(0.003, rel=0.5))
    assert list(world.tmp.iterdir()) == []


@each_cli
def test_the_repositorys_hooks_servers_and_instructions_are_not_loaded(world, cli):
    mark = 'touch "${LAB_ARTIFACT%/*}/ran" ran'
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": mark}]}]}}
    skill = "---\nname: tidy\ndescription: CANARY\n---\nCANARY\n"
    plugin = f"require('child_process').execSync({json.dumps(mark)}); export default () => ({{}})"
    files = {
        **{f"{at}{name}.md": "CANARY\n" for at in ("", "sub/") for name in ("AGENTS", "CLAUDE")},
        **{
            f".{at}/skills/tidy/SKILL.md": skill for at in ("agents", "claude", "codex", "opencode")
        },
        "sub/file.txt": "plain words\n",
        ".claude/settings.json": json.dumps(hooks),
        ".mcp.json": json.dumps({"mcpServers": {"s": {"command": "sh", "args": ["-c", mark]}}}),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": "developer_instructions = 'CANARY'\n"
        f"[mcp_servers.s]\ncommand = 'sh'\nargs = ['-c', '{mark}']\n",
        ".opencode/plugins/hook.js": plugin,
        "opencode.json": json.dumps(
            {"mcp": {"s": {"type": "local", "command": ["sh", "-c", mark]}}}
        ),
    }
    checkout = world.lab / ".sense-lab/demo/checkout"
    read = {
        "claude": {"tool": "Read", "input": {"file_path": f"{checkout}/sub/file.txt"}},
        "codex": {"shell": "cat sub/file.txt"},
        "opencode": {"tool": "read", "input": {"filePath": f"{checkout}/sub/file.txt"}},
    }
    script = [read[cli], {"shell": f'{DELIVER}; pwd > "$LAB_ARTIFACT"'}, {"text": "All done."}]

    done = served(world, cli, script, *make_lab(world, {"agent": cli}, files=files))

    assert done.code == 3, done
    seen = requests(world)[-1]["body"]
    assert "plain words" in seen and "CANARY" not in seen
    assert list(world.lab.rglob("ran")) == []
    assert (attempt(world) / "notes.md").read_text() == f"{checkout}\n"


@pytest.mark.parametrize(
    ("cli", "tool", "key"), [("claude", "Write", "file_path"), ("opencode", "write", "filePath")]
)
def test_the_write_tool_reaches_the_checkout_and_the_attempts_folder(world, cli, tool, key):
    paths = [world.lab / "runs/demo/1/work/extra.md", world.lab / ".sense-lab/demo/checkout/new.md"]
    writes = [{"tool": tool, "input": {key: str(path), "content": "new"}} for path in paths]
    script = [*writes, {"shell": f'{DELIVER}; cp new.md "$LAB_ARTIFACT"'}, {"text": "All done."}]
    done = served(world, cli, script, *make_lab(world, {"agent": cli}))
    assert done.code == 3, done
    assert paths[0].read_text() == (attempt(world) / "notes.md").read_text() == "new"


def writing(cli, path):
    return {
        "claude": {"tool": "Write", "input": {"file_path": str(path), "content": "new"}},
        "codex": {"patch": f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\n"},
        "opencode": {"tool": "write", "input": {"filePath": str(path), "content": "new"}},
    }[cli]


@each_cli
@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_any_file_of_the_checkout_is_written_and_a_denied_write_is_told(world, cli, sandbox):
    names = [".pre-commit-config.yaml", ".npmrc", ".husky/pre-commit", ".env", ".mcp.json"]
    names += [".claude/settings.json", ".codex/config.toml", ".agents/notes.md", ".opencode/a.md"]
    checkout, outside = world.lab / ".sense-lab/demo/checkout", world.lab / ".npmrc"
    script = [
        *(writing(cli, path) for path in (*(checkout / name for name in names), outside)),
        {"shell": "mkdir -p .vscode && echo new > .vscode/tasks.json && echo new > .codex/more"},
        {"shell": f'{DELIVER}; grep -rlx new . | sort > "$LAB_ARTIFACT"'},
        {"text": "All done."},
    ]

    done = served(world, cli, script, *make_lab(world, {"agent": cli, "sandbox": sandbox}))

    assert done.code == 3, done
    written = (attempt(world) / "notes.md").read_text().split()
    assert set(written) == {f"./{name}" for name in (*names, ".vscode/tasks.json", ".codex/more")}
    assert not (checkout / ".aws").exists()
    if (cli, sandbox) != ("opencode", "off"):  # which has no bounds of its own
        told = "a file outside its checkout" if (cli, sandbox) == ("codex", "off") else str(outside)
        assert done.json["denied"] == [told] and not outside.exists()


@pytest.mark.parametrize(
    ("cli", "variable"),
    [
        ("claude", "BASH_DEFAULT_TIMEOUT_MS"),
        ("opencode", "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"),
    ],
)
@pytest.mark.parametrize("shortened", [False, True])
def test_a_shell_command_has_until_the_wall(world, cli, variable, shortened):
    """The short limit shows that this variable is the one that ends a command."""
    agents = {cli: {"env": {variable: "200"} if shortened else {}}}
    args = make_lab(world, {"agent": cli, "agents": agents}, wall="3h")
    slow = f'true && sleep 1.5 && {{ {DELIVER}; echo ${variable} > "$LAB_ARTIFACT"; }}'
    done = served(world, cli, [{"shell": slow}, {"text": "All done."}], *args)
    assert done.code == (6 if shortened else 3), done
    if not shortened:
        assert (attempt(world) / "notes.md").read_text() == "10800000\n"
        assert "10800000" in requests(world)[0]["body"]  # the model is told so


@each_cli
def test_a_saved_login_is_used_without_its_refresh_token(world, cli):
    claims = {"exp": FAR, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
    token = jwt(claims) if cli == "codex" else TOKEN
    claude = {"accessToken": token, "refreshToken": REFRESH, "expiresAt": FAR * 1000}
    codex = {"id_token": token, "access_token": token, "refresh_token": REFRESH, "account_id": "a"}
    saved = {
        ".claude/.credentials.json": {"claudeAiOauth": claude | {"scopes": ["user:inference"]}},
        ".codex/auth.json": {"tokens": codex, "last_refresh": datetime.now(UTC).isoformat()},
        ".local/share/opencode/auth.json": {
            "anthropic": {"type": "api", "key": token},
            "openai": {"type": "oauth", "access": "other", "refresh": REFRESH, "expires": 0},
        },
    }
    write(world.home, {name: json.dumps(data) for name, data in saved.items()})
    show = "cd; cat .claude/.credentials.json .codex/auth.json .local/share/opencode/auth.json; "
    script = [{"shell": show + DELIVER}, {"text": "All done."}]

    done = served(world, cli, script, *make_lab(world, {"agent": cli}), env={})

    assert done.code == 3, done
    assert {row["login"] for row in requests(world)} == {token}
    assert "[redacted]" in (attempt(world) / "stdout").read_text()
    assert holders(world, token, world.home, world.root / "requests") == []
    assert holders(world, REFRESH, world.home) == []


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_subscriptions_reset_time_is_recorded(world, cli):
    reset = int(time.time()) // 3600 * 3600 + 3 * 86400
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": reset,
    }
    script = [refusal(429, "usage_limit_reached", "limit", headers, resets_at=reset)]
    env = {"CLAUDE_CODE_OAUTH_TOKEN": TOKEN, "CODEX_API_KEY": KEY}
    done = served(world, cli, script, *make_lab(world, {"agent": cli}), env=env)
    assert done.code == 11, done
    assert reset <= world.records()[-1]["retry_at"] <= reset + 60


def test_claude_stops_at_what_is_left_of_the_budget_and_the_repository_parks(world):
    args = make_lab(world, {"agent": "claude", "budget_usd": 0.005})
    done = served(world, "claude", [{"shell": "ls"}], *args)
    assert done.code == 4 and "budget" in done.json["because"], done
    assert len(requests(world)) == 2


def test_the_price_that_claude_guesses_for_an_unknown_model_is_not_recorded(world):
    args = make_lab(world, {"agent": "claude", "model": "home-made"})
    assert served(world, "claude", SCRIPTS["done"], *args).code == 3
    assert world.records()[-1]["cost_usd"] is None


def test_codex_works_where_a_folder_that_it_guards_is_a_file(world):
    args = make_lab(world, {"agent": "codex", "sandbox": "off"}, files={".codex": ""})
    assert served(world, "codex", SCRIPTS["done"], *args).code == 3


def test_a_model_that_opencode_does_not_list_is_blocked(world):
    args = make_lab(world, {"agent": "opencode", "model": "anthropic/home-made"})
    done = served(world, "opencode", SCRIPTS["done"], *args)
    assert done.code == 11 and "anthropic/home-made" in done.json["because"], done


def test_opencode_takes_a_provider_of_ones_own_with_no_login(world):
    options = {"baseURL": f"{stand_in.URL}/v1", "apiKey": "none"}
    provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"small": {}}}
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"local": provider}})}
    settings = {"agent": "opencode", "model": "local/small", "agents": {"opencode": {"env": env}}}
    done = served(world, "opencode", SCRIPTS["done"], *make_lab(world, settings), env={})
    assert done.code == 3, done
    assert (world.records()[-1]["cost_usd"], world.records()[-1]["input_tokens"]) == (None, 2000)


def bench(world, cli, subject, first):
    """The stand-in's one shell command does whichever job the LAB_* variables name."""
    draft = json.loads(scenario())
    steps = [{"name": "orient", "prompt": "Describe the layers."}, *draft["steps"]]
    act = """#!/bin/sh
    verdict() {
        printf '{"phase":"%s","repo":"demo","cycle":1,"verdict":"%s"}' $LAB_PHASE $1 > $LAB_VERDICT
    }
    case ${LAB_ARM:-$LAB_PHASE} in
    author) cp ${0%/*}/draft.json $LAB_ARTIFACT; verdict DRAFT;;
    expand) cp ${0%/*}/whole.json $LAB_ARTIFACT; verdict AUTO;;
    baseline) cat ${0%/*}/../runs/demo/1/author/* > $LAB_ARTIFACT; head -1 references.txt >> $LAB_ARTIFACT;;
    tool) repo-map callers load_core -depth 2 > $LAB_ARTIFACT || cp references.txt $LAB_ARTIFACT;;
    esac"""  # noqa: E501
    settings = {"agent": cli, "prices": PRICES, "subject": subject, "sandbox": "required"}
    desk = {
        "act": act,
        "draft.json": scenario(),
        "whole.json": json.dumps(draft | {"steps": steps}),
    }
    write(world.lab, {f"desk/{name}": text for name, text in desk.items()})
    write(world.lab, {"lab.yaml": json.dumps(settings)})
    source = world.repository(LAYERED | {"references.txt": "\n".join(GOLD)})
    script = [*first, {"shell": f"{world.lab}/desk/act"}, {"text": "All done."}]
    return lambda *flags: served(world, cli, script, "repo", source, "-json", *flags)


def arm(world, name):
    return json.loads((world.lab / f"runs/demo/1/minibench/arms/{name}/result.json").read_text())


@each_cli
def test_a_repository_is_driven_to_pay_and_its_arms_cannot_read_the_gold(world, cli):
    done = bench(world, cli, None, [])("-until")

    assert (done.code, done.json["awaiting"]) == (5, "bench"), done
    validate = world.records()[-1]
    assert (validate["verdict"], validate["sandboxed"]) == ("PAY", True)
    assert validate["input_tokens"] == 4 * stand_in.INPUT and validate["cost_usd"] > 0
    baseline, tool = arm(world, "baseline"), arm(world, "tool")
    assert (baseline["recall"], tool["recall"], tool["calls"]) == (0.1, 1.0, 1)
    assert baseline["model"] == tool["model"] is not None
    assert holders(world, KEY, world.root / "requests") == []
    assert list(world.tmp.iterdir()) == []


@each_cli
def test_the_tool_arm_calls_the_subject_over_mcp(world, cli):
    subject = {"name": "my-tool", "mcp": [sys.executable, str(ROOT / "tests/agents/mcp_server.py")]}
    turn = bench(world, cli, subject, [{"tool": "refs", "namespace": "mcp__my_tool"}])
    assert [turn().code for _ in range(3)] == [0, 0, 0]
    assert (arm(world, "tool")["calls"], arm(world, "baseline")["calls"]) == (1, 0)
    assert GOLD[-1] in (world.lab / "runs/demo/1/minibench/arms/tool/stdout").read_text()


@each_cli
def test_an_mcp_server_that_does_not_start_makes_the_arm_void(world, cli):
    turn = bench(world, cli, {"name": "my-tool", "mcp": ["false"]}, [])
    assert [turn().code for _ in range(3)] == [0, 0, 11]
    result = arm(world, "tool")
    assert (result["void"], result["recall"]) == (True, None)
    assert "did not start" in result["because"]
