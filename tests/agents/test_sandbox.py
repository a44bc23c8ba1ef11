"""What an agent can reach inside bubblewrap, and what happens where there is none."""

import json
import socket

import pytest

from tests.agents.rig import DELIVER, attempt, fake, make_lab, needs_sandbox, replay
from tests.toy import Toy
from tests.world import write


def custom(world, body, sandbox="required", **more):
    write(world.lab, {"agent": f"#!/bin/sh\n{body}\n"})
    agents = {"mine": {"command": ["./agent"], "sandbox": sandbox}}
    return make_lab(world, {"agent": "mine", "agents": agents}, **more)


@needs_sandbox
def test_it_writes_only_its_checkout_its_folder_and_its_home(world):
    outside = [world.lab, world.lab / "runs/demo", world.home, world.root / "sources/demo"]
    body = f"""
    for place in . "$HOME" "$TMPDIR" "${{LAB_ARTIFACT%/*}}" {" ".join(map(str, outside))}; do
        touch "$place/new" 2>/dev/null && echo yes || echo no
    done
    git log --format=%s; {DELIVER}"""
    assert world.cli(*custom(world, body)).code == 3
    assert (attempt(world) / "stdout").read_text().split() == ["yes"] * 4 + ["no"] * 4 + ["first"]
    assert world.records()[-1]["sandboxed"] is True


@needs_sandbox
def test_it_reads_no_credential_no_other_launch_and_no_socket(world):
    private = [
        *("home/.ssh/id", "home/.aws/credentials", "home/.netrc", "home/.config/gh/hosts.yml"),
        *("home/.claude/.credentials.json", "home/.cargo/credentials.toml", "home/.new-tool/key"),
        *("home/.local/share/opencode/auth.json", "tmp/sense-lab-other/home/key", "cloud.json"),
    ]
    public = ["home/.cargo/bin/tool", "home/.local/bin/tool", "home/src/code"]
    write(world.root, dict.fromkeys(private, "private\n") | dict.fromkeys(public, "public\n"))
    files = " ".join(str(world.root / name) for name in (*private, *public))
    body = f"cat {files}; test -S {world.root}/agent && echo socket; {DELIVER}"
    env = {
        "PATH": f"{world.home}/.cargo/bin:{world.home}/.local/bin:{world.env['PATH']}",
        "GOOGLE_APPLICATION_CREDENTIALS": str(world.root / "cloud.json"),
        "SSH_AUTH_SOCK": str(world.root / "agent"),
    }
    with socket.socket(socket.AF_UNIX) as listener, pytest.MonkeyPatch.context() as patch:
        patch.chdir(world.root)  # a socket's path must be short
        listener.bind("agent")
        assert world.cli(*custom(world, body), env=env).code == 3
    assert (attempt(world) / "stdout").read_text().split() == ["public"] * 3


@needs_sandbox
@pytest.mark.parametrize("place", ["home/.claude/local", "tmp/bin", "home/.local/share/x/1"])
def test_a_cli_runs_from_wherever_it_is_installed_or_linked(world, place):
    body = f'#!/bin/sh\n. "$(dirname "$(readlink -f "$0")")/rest"; {replay("claude", "done")}\n'
    write(world.root / place, {"real": body, "rest": DELIVER})
    fake(world, "claude", "", world.home / ".local/bin")
    (world.home / ".local/bin/claude").unlink()
    (world.home / ".hop").symlink_to(world.root / place)
    (world.home / ".local/bin/claude").symlink_to("../../.hop/real")
    done = world.cli(*make_lab(world, {"agent": "claude"}))
    assert done.code == 3 and world.records()[-1]["sandboxed"] is True, done


@needs_sandbox
@pytest.mark.parametrize(("last", "code"), [("kill -9 $$", 7), ("kill $$", 7), ("exit 137", 3)])
def test_death_by_signal_is_told_from_an_exit_status(world, last, code):
    assert world.cli(*custom(world, f"{DELIVER}; {last}")).code == code


@needs_sandbox
def test_a_program_that_cannot_be_started_in_the_sandbox_is_blocked(world):
    args = custom(world, "")
    (world.lab / "agent").chmod(0o644)
    done = world.cli(*args)
    assert done.code == 11 and "Permission denied" in done.json["because"]


@needs_sandbox
def test_at_the_wall_the_agent_gets_its_signal_and_time_to_answer(world):
    body = "trap 'sleep 0.2; echo goodbye; exit' TERM; while :; do sleep 1 & wait; done"
    assert world.cli(*custom(world, body, wall="3s")).code == 8
    assert (attempt(world) / "stdout").read_text() == "goodbye\n"


def test_where_bubblewrap_does_not_work_required_is_blocked_and_auto_goes_without(world):
    write(world.root, {"broken/bwrap": "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n"})
    env = {"PATH": f"{world.root}/broken:{world.env['PATH']}"}
    args = custom(world, DELIVER)
    done = world.cli(*args, env=env)
    assert done.code == 11 and "no namespaces" in done.json["because"]

    settings = (world.lab / "lab.yaml").read_text().replace("required", "auto")
    write(world.lab, {"lab.yaml": settings})
    assert world.cli(*args, env=env).code == 3
    assert world.records()[-1]["sandboxed"] is False


def test_show_and_the_first_launch_say_that_the_sandbox_could_not_be_had(world):
    write(world.root, {"broken/bwrap": "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n"})
    env = {"PATH": f"{world.root}/broken:{world.env['PATH']}"}
    toy = Toy(world, agent="sandbox: auto")
    said = toy.turn("-show", env=env).json["unsandboxed"]
    assert "no namespaces" in said and "install bubblewrap" in said
    done = toy.turn("-until", env=env)
    assert (toy.results(), done.err.count(said)) == (["DONE", "PASS"], 1)
    assert done.json["unsandboxed"] == said
    assert said in world.cli("pay", "-show", "demo", env=env).out
    toy.configure(agent="sandbox: off")
    assert toy.turn("-show", env=env).json["unsandboxed"] is None


def test_a_custom_agent_is_not_sandboxed_unless_it_asks(world):
    args = custom(world, f"touch {world.root}/outside; {DELIVER}")
    settings = {
        "agent": "mine",
        "sandbox": "required",
        "agents": {"mine": {"command": ["./agent"]}},
    }
    write(world.lab, {"lab.yaml": json.dumps(settings)})
    assert world.cli(*args).code == 3
    assert (world.root / "outside").exists() and world.records()[-1]["sandboxed"] is False
