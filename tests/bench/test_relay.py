"""The relay, started as an arm starts it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from lab.bench.arms import relay
from lab.bench.arms.subject import Kit
from lab.bench.settings import Subject
from tests.world import is_alive, wait_for

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture
def kit(tmp_path):
    """Its command runs the script that it is given, and its server says what it is told to."""
    server = "import sys, json\nfor line in sys.stdin: print(json.loads(line)['say'], flush=True)"
    subject = Subject("tool", ("/bin/sh", "-c"), mcp=(sys.executable, "-Sc", server))
    made = Kit(tmp_path / "subject", subject)
    made.install(None)
    return made


def kept(kit, *secrets):
    kit.keep_calls(kit.folder.parent, secrets)
    lines = (kit.folder.parent / "calls.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def shell(kit, line):
    env = {"PATH": f"{kit.bin}:/usr/bin:/bin", "HOME": str(kit.folder)}
    done = subprocess.run(["bash", "-c", line], env=env, capture_output=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "echo in | tool 'cat; echo err >&2; exit 3'",
        "tool 'for n in 1 2 3; do echo out $n; echo err $n >&2; done' 2>&1",
        "tool 'exec yes' | head -1; echo ${PIPESTATUS[0]}",
        "tool 'kill -TERM $$'",
        "tool 'kill -KILL $$'",
        "tool 'cat $0' <(echo substituted)",
        "tool 'echo out' 2>&- <&-",
        "tool 'seq 200000' | cksum",
        "tool '(sleep 0.3; echo late) & echo early'",
        "echo $(tool 'until [ -e $0 ]; do sleep 0.05; done >&2 & echo a' ~/go); touch ~/go",
        "trap '' HUP; tool 'kill -HUP $$; echo alive'",
    ],
)
def test_the_arm_gets_what_it_would_get_with_no_relay(kit, line):
    assert shell(kit, line) == shell(kit, line.replace("tool '", "sh -c '"))
    assert kit.calls() == len(kept(kit)) == 1


def test_a_call_is_kept_with_its_streams_and_its_status(kit):
    script = r'printf "a\377\303\251"; echo oops >&2; exit 3'
    shell(kit, f"tool '{script}'")
    (call,) = kept(kit)
    assert call.pop("seconds") > 0
    asked = {"argv": ["tool", script], "finished": True, "cut": []}
    assert call == asked | {"stdout": "a\\xffé", "stderr": "oops\n", "exit": 3}


def test_long_output_is_cut_and_marked_and_no_secret_is_left_half_masked(kit):
    filler = relay.PART_BYTES - 8
    shell(kit, f"tool 'head -c {filler} /dev/zero; printf made-up-secret; head -c 1M /dev/zero'")
    (call,) = kept(kit, "made-up-secret")
    assert call["stdout"] == "\0" * filler + f"\n[sense-lab: {2**20 + 6:,} bytes cut]"
    assert call["cut"] == ["stdout"]


def test_calls_at_once_are_kept_apart(kit):
    shell(kit, "for n in 1 2 3 4; do tool 'yes $0 | head -n 30000' $n > /dev/null & done; wait")
    found = {call["argv"][2]: call["stdout"] for call in kept(kit)}
    assert found == {n: f"{n}\n" * 30000 for n in "1234"}


def test_a_full_or_damaged_journal_fails_no_call_and_says_what_is_missing(kit):
    with (kit.state / relay.JOURNAL).open("wb") as journal:
        journal.write(b'{"call": 1, "part": "argv", "data": 7, "size": [], "seconds": {}}\n{"ca')
        journal.truncate(relay.JOURNAL_BYTES)
    assert shell(kit, "tool 'echo a'; tool 'echo b'") == (0, b"a\nb\n", b"")
    assert kept(kit)[-1] == {"calls_not_kept": 1}


def test_output_streams_and_a_signal_reaches_the_subject(kit):
    script = "trap 'echo bye; exit 7' TERM; echo hello; while :; do sleep 0.05; done"
    with subprocess.Popen([kit.bin / "tool", script], **PIPES) as call:
        assert call.stdout.readline() == b"hello\n"
        call.terminate()
        assert (call.stdout.read(), call.wait()) == (b"bye\n", 7)


def test_a_caller_that_reads_no_more_can_still_end_the_call(kit):
    with subprocess.Popen([kit.bin / "tool", "exec yes"], **PIPES) as call:
        wait_for(lambda: kit.calls() and kept(kit)[0].get("cut"))
        call.terminate()
        assert call.wait(60) == -signal.SIGTERM


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_a_call_that_is_killed_ends_the_subject_and_keeps_what_it_had_got(kit):
    with subprocess.Popen([kit.bin / "tool", "echo $$; exec sleep 200"], **PIPES) as call:
        pid = int(call.stdout.readline())
        call.kill()
    wait_for(lambda: not is_alive(pid))
    (call,) = kept(kit)
    assert (call["stdout"], call["exit"], call["finished"]) == (f"{pid}\n", None, False)


def test_a_terminal_stays_a_terminal(kit):
    ours, its = os.openpty()
    with open(ours, "rb", buffering=0) as screen, open(its, "wb") as terminal:
        subprocess.run([kit.bin / "tool", "test -t 1 && echo yes"], stdout=terminal, check=True)
        assert screen.read(3) == b"yes"


def ask(number, method, reply=None, **params):
    say = json.dumps(reply) if reply else ""
    return {"id": number, "method": method, "params": params, "say": say}


def serve(kit, *requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    done = subprocess.run(kit.servers["tool"], input=lines, text=True, capture_output=True)
    assert done.stdout == "".join(request["say"] + "\n" for request in requests)


HELLO = ask(0, "initialize", {"id": 0, "result": {}})
TOOLS = {"id": 1, "result": {"tools": []}}


@pytest.mark.parametrize(
    ("requests", "failure"),
    [
        ([HELLO, ask(1, "tools/list", TOOLS)], None),
        ([ask(0, "initialize")], "did not start"),
        ([HELLO], "never got its tools"),
        ([HELLO, ask(1, "tools/list"), ask(2, "ping", {"id": 2, "result": {}})], "never got"),
        ([HELLO, ask(1, "tools/list", {"id": 1, "error": {}})], "never got"),
        (
            [HELLO, ask(1, "tools/list"), ask(None, "notifications/cancelled", TOOLS, requestId=1)],
            "never got",
        ),
    ],
)
def test_a_server_counts_as_started_once_the_agent_has_its_tools(kit, requests, failure):
    serve(kit, *requests)
    assert failure in kit.failure() if failure else kit.failure() is None


@pytest.mark.parametrize(("trap", "status"), [("trap 'exit 7' TERM", 7), (":", -signal.SIGTERM)])
def test_a_signal_reaches_a_server_and_the_relay_ends_as_it_does(tmp_path, trap, status):
    script = f"{trap}; echo hello; for n in $(seq 600); do sleep 0.05; done"
    kit = Kit(tmp_path, Subject("tool", (), mcp=("/bin/sh", "-c", script)))
    kit.install(None)
    with subprocess.Popen(kit.servers["tool"], **PIPES) as server:
        assert server.stdout.readline() == b"hello\n"
        server.terminate()
        assert server.wait() == status


def test_each_call_of_a_server_is_kept_with_its_own_reply(kit):
    found = {"content": [{"type": "text", "text": "a.py:1 made-up-secret"}]}
    serve(
        kit,
        HELLO,
        ask(1, "tools/call", name="refs", arguments={"symbol": "a"}),
        ask("1", "tools/call", {"id": "1", "error": {"code": -1}}, name="defs"),
        ask(3, "tools/call", {"id": 1, "result": found}, name="slow"),
    )
    first, second, third = kept(kit, "made-up-secret")
    assert (first["tool"], first["arguments"]) == ("refs", {"symbol": "a"})
    assert first["result"]["content"][0]["text"] == "a.py:1 [redacted]"
    assert (second["error"], third["tool"], third["finished"]) == ({"code": -1}, "slow", False)
