"""Whole turns of an agent that speaks the Agent Client Protocol, and its entry in lab.yaml."""

import json
import signal
import sys
from importlib.util import find_spec

import pytest

from lab.agents.kinds import KINDS
from lab.agents.settings import agent_named, kind_named, read_agents
from lab.formats import LabError
from lab.process.sandbox import unavailable
from lab.store.settings import parse_settings
from tests.agents.rig import DELIVER, KEY, attempt, holders, make_lab, needs_sandbox
from tests.agents.test_real_clis import arm, bench
from tests.world import ROOT, is_alive, wait_for, write

needs_sdk = pytest.mark.skipif(not find_spec("acp"), reason="the acp extra is not installed")
ENV = {"MADE_UP_KEY": KEY}


def made(*words, line=DELIVER):
    return [sys.executable, "-I", str(ROOT / "tests/agents/acp_agent.py"), line, "{folder}", *words]


def lab_of(world, argv, wall="2m", env=None, **settings):
    entry = {"acp": argv, "credentials": list(ENV), "env": env or {}}
    return make_lab(world, {"agent": "made", "agents": {"made": entry}, **settings}, wall)


def survivors(world):
    return list(filter(is_alive, map(int, (attempt(world) / "pids").read_text().split())))


@needs_sdk
def test_an_agent_is_logged_in_given_its_model_and_allowed_its_tool(world):
    env = {"PYTHONHOME": "/for/the/project"}
    args = lab_of(world, made("login", "noisy"), env=env, model="large")

    done = world.cli(*args, env=ENV)

    assert done.code == 3, done
    record, notes = world.records()[-1], (attempt(world) / "seen").read_text()
    assert notes.startswith("maker/large allow_once [redacted]\n") and "Take notes." in notes
    assert (record["cost_usd"], record["cost_partial"]) == (0.25, False)
    assert record["sandboxed"] == (not unavailable())
    logs = world.cli("logs", "demo").out.splitlines()
    assert {"# stdout: Welcome!", "> take notes", "The key is [redacted]."} <= set(logs)
    assert holders(world, KEY) == holders(world, KEY[5:]) == list(world.tmp.iterdir()) == []


@needs_sdk
def test_an_agent_that_dies_broke_off_whatever_it_wrote_and_leaves_no_process(world):
    done = world.cli(*lab_of(world, made("die"), sandbox="off"), env=ENV)
    assert done.code == 7 and "exited with status 3" in done.json["because"], done
    assert survivors(world) == []


@needs_sdk
def test_a_program_that_is_no_agent_is_blocked_with_its_own_words(world):
    done = world.cli(*lab_of(world, ["sh", "-c", "echo no such flag >&2; exit 2"]), env=ENV)
    assert done.code == 11 and "status 2" in done.json["because"], done
    assert "no such flag" in done.json["because"] and world.records()[-1]["cost_usd"] == 0


@needs_sdk
@pytest.mark.agents
class TestSlowly:
    """These wait for a wall, or differ from the above in one step, so `make test` leaves them."""

    def test_a_turn_that_the_model_refuses_broke_off(self, world):
        done = world.cli(*lab_of(world, made("refuse")), env=ENV)
        assert done.code == 7 and "the model refused" in done.json["because"], done

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
    def test_a_crank_that_is_ended_leaves_no_process_and_claims_no_cost(self, world, number):
        crank = world.start(*lab_of(world, made("hang"), sandbox="off"), env=ENV)
        log = world.lab / "runs/demo/1/work/stdout"
        wait_for(lambda: log.exists() and "acp.output" in log.read_text())
        crank.send_signal(number)
        crank.wait()
        wait_for(lambda: not list(world.tmp.iterdir()))
        assert not any(map(is_alive, map(int, log.with_name("pids").read_text().split())))
        wait_for(lambda: world.cli("repo", "demo", env={"MADE_UP_KEY": ""}).code == 11)
        first = world.records()[0]
        assert (first["outcome"], first["cost_usd"]) == ("interrupted", None)
        assert first["cost_partial"]

    @needs_sandbox
    def test_an_arm_is_void_if_the_agent_never_starts_the_subjects_server(self, world):
        turn = bench(world, "claude", {"name": "my-tool", "mcp": ["cat"]}, [])
        settings = json.loads((world.lab / "lab.yaml").read_text())
        settings["agents"] = {"claude": {"acp": made(line=f"{world.lab}/desk/act")}}
        write(world.lab, {"lab.yaml": json.dumps(settings)})
        assert [turn().code for _ in range(3)] == [0, 0, 11]
        assert "my-tool did not start" in arm(world, "tool")["because"]

    def test_a_hang_is_stalled_and_the_agent_is_first_asked_what_it_spent(self, world):
        done = world.cli(*lab_of(world, made("hang"), "20s", sandbox="off"), env=ENV)
        assert (done.code, world.records()[-1]["cost_usd"]) == (8, 0.25), done
        assert world.records()[-1]["cost_partial"] and survivors(world) == []

    @pytest.mark.parametrize(
        ("argv", "model", "because"),
        [
            (["sleep", "600"], None, "gave no answer to initialize"),
            (["cat"], None, "refused initialize"),
            (["sh", "-c", "exec >&-; sleep 600"], None, "closed its stdout"),
            (["cat", "/dev/zero"], None, "a line of more than 50 MiB"),
            (["./absent"], None, "could not be started"),
            (made(), "huge", 'offers no model "huge"'),
            (made("fallback"), "large", 'from the model "maker/large" to "maker/small"'),
            (["env", "-u", "MADE_UP_KEY", *made("login")], None, "has no login that works"),
        ],
    )
    def test_an_agent_that_cannot_be_used_is_blocked(self, world, argv, model, because):
        wall = "15s" if "sleep" in argv else "2m"
        done = world.cli(*lab_of(world, argv, wall, model=model), env=ENV)
        assert done.code == 11 and because in done.json["because"], done
        assert world.records()[-1]["lasting"] and list(world.tmp.iterdir()) == []


def test_check_names_a_program_that_is_not_installed(world):
    lab_of(world, ["no-such-agent", "--acp"])
    done = world.cli("check", env=ENV)
    assert done.code and "no-such-agent is not found" in done.text


def settings(agents):
    return parse_settings(f"agents: {agents}".encode(), "lab.yaml")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("mine: {acp: true}", "like [gemini, --acp]"),
        ("claude: {acp: }", "like [gemini, --acp]"),
        ("mine: {acp: {command: [gemini]}}", "like [gemini, --acp]"),
        ("mine: {acp: true, command: [gemini]}", "both `acp` and `command`"),
        ("mine: {acp: gemini --acp}", "Write [gemini, --acp]"),
        ("mine: {acp: []}", "names no program"),
        ("offline: {acp: [gemini]}", "another name"),
    ],
)
def test_a_mistaken_entry_is_named_once_with_its_remedy(entry, words):
    with pytest.raises(LabError) as caught:
        settings(f"{{{entry}}}").section(read_agents)
    (problem,) = caught.value.problems
    assert problem.startswith("lab.yaml:1: ") and words in problem


def test_the_key_decides_the_kind_and_never_the_name():
    given = settings(json.dumps({"opencode": {"acp": "opencode"}, "acp": {"command": ["./a"]}}))
    agents = [agent_named(given, name) for name in ("opencode", "acp")]
    assert [(agent.kind, agent.sandbox) for agent in agents] == [
        (KINDS["acp"], "auto"),
        (KINDS["custom"], "off"),
    ]


def test_a_records_kind_is_known_even_from_a_lab_yaml_with_mistakes():
    given = settings("{mine: {acp: true}, other: 3}")
    kinds = [kind_named(given, name) for name in ("mine", "other", "codex", None)]
    assert kinds == [KINDS[name] for name in ("acp", "custom", "codex", "custom")]
    assert kind_named(settings("[mine]"), "mine") is KINDS["custom"]
