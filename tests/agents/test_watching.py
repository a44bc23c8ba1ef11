"""The live view and `logs`."""

import io
import json
import sys
from contextlib import nullcontext

import pytest

from lab.agents.monitor import Progress
from lab.core.cost import Usage
from lab.crank import Crank
from lab.store.lab import Lab
from lab.turn.admit import admitting
from lab.turn.launcher import Launcher
from lab.turn.request import request
from lab.views.live import live
from lab.views.logs import Transcript
from tests.agents.rig import CLIS, DELIVER, STREAMS, fake, make_lab, replay
from tests.toy import Toy
from tests.world import wait_for, write


class Terminal(io.StringIO):
    def isatty(self):
        return True


def watched(monkeypatch, stream, *moments, **env):
    monkeypatch.setattr(sys, "stderr", stream)
    for name, value in {"TERM": "xterm", "COLUMNS": "100", "NO_COLOR": "", **env}.items():
        monkeypatch.setenv(name, value)
    with live("demo: author", 1800) as watch:
        for seconds in moments:
            watch(Progress(seconds, Usage(0.42), ("Bash [red]ls\x1b]0;title\x07",)))
    return stream.getvalue()


def test_a_terminal_shows_time_cost_and_actions_and_obeys_none_of_them(monkeypatch):
    shown = watched(monkeypatch, Terminal(), 75)
    assert "1m15s of 30m, $0.42 so far" in shown and "Bash [red]ls" in shown
    assert "\x1b]" not in shown and "\x1b[1m" in shown


def test_no_color_leaves_out_every_style(monkeypatch):
    shown = watched(monkeypatch, Terminal(), 75, NO_COLOR="1")
    assert "$0.42" in shown and not any(f"\x1b[{n}" in shown for n in ("0m", "1m", "3", "9"))


def test_elsewhere_a_short_phase_prints_nothing_and_a_long_one_a_few_plain_lines(monkeypatch):
    assert watched(monkeypatch, io.StringIO(), *range(9)) == ""
    shown = watched(monkeypatch, io.StringIO(), *range(1800))
    assert shown.startswith("demo: author: 10s of 30m, $0.42 so far: Bash [red]ls")
    assert len(shown.splitlines()) == 9 and "\x1b" not in shown


@pytest.mark.parametrize("cli", CLIS)
def test_a_stream_is_rendered_without_its_json_or_its_routine_log(tmp_path, cli):
    write(tmp_path, {n: (STREAMS / cli / f"done.{n}").read_text() for n in ("stdout", "stderr")})
    lines = list(Transcript(tmp_path).lines(last=True))
    assert sum(line.startswith("> ") and "echo findings" in line for line in lines) == 1
    assert lines.count("All done.") == 1 and lines[-1].startswith("# 2,000 tokens in, 100 out")
    assert not any(line.startswith("{") or "INFO" in line for line in lines)


@pytest.mark.parametrize(
    ("event", "shown"),
    [
        ({"type": "result", "result": "All done."}, "All done."),
        (
            {"type": "item.completed", "item": {"type": "command_execution", "command": "ls"}},
            "> ls",
        ),
        ({"type": "turn.failed", "error": "no"}, "! no"),
        ({"type": "error", "error": {"data": {"message": "no"}}}, "! no"),
    ],
)
def test_what_only_a_closing_event_tells_is_shown(tmp_path, event, shown):
    write(tmp_path, {"stdout": json.dumps(event)})
    assert list(Transcript(tmp_path).lines(last=True)) == [shown]


def test_another_agents_json_is_shown_as_it_is(tmp_path):
    lines = ['{"type": "text", "content": "hello"}', '{"type": "error", "error": "no"}']
    write(tmp_path, {"stdout": "\n".join(lines)})
    assert list(Transcript(tmp_path).lines(last=True)) == lines


def test_a_command_is_shown_with_the_actions_of_the_latest_launch_that_it_names(world, monkeypatch):
    monkeypatch.setattr("os.environ", world.env)
    script = "".join(
        f"mkdir $OUT/{name}; echo at work > $OUT/{name}/stdout\n"
        f"""echo '{{"logs": "{name}"}}' >> $LAB_USAGE\n"""
        f"until [ -e '{world.root}/{name}: at work' ]; do sleep 0.05; done\n"
        for name in ("tool", "baseline")
    )
    toy = Toy(world, f"{script}behave", draft="run: [./agent.sh]", wall="20s")
    lab = Lab(toy.lab)

    def watch(progress):
        write(world.root, dict.fromkeys(progress.actions, ""))

    with admitting(lab, request(lab, str(toy.source), plans="toy")):
        turn = Crank(lab, Launcher(lambda _: nullcontext(watch))).advance("demo")
    assert turn.attempt.result == "DONE"


def test_a_custom_agents_output_is_shown_as_it_is(tmp_path):
    write(tmp_path, {"stdout": b'one\n{"type": "mine"}\n\xff end', "stderr": "oops\n"})
    lines = list(Transcript(tmp_path).lines(last=True))
    assert lines == ["one", '{"type": "mine"}', "\ufffd end", "stderr: oops"]


def test_logs_shows_the_latest_attempt_or_the_one_that_is_named_and_its_arms(world):
    args = make_lab(world, {"agent": "claude", "sandbox": "off"})
    fake(world, "claude", replay("claude", "401"))
    assert world.cli(*args).code == 11
    fake(world, "claude", f"{DELIVER}; {replay('claude', 'done')}")
    assert world.cli(*args).code == 3
    write(world.lab, {"runs/demo/1/work.2/arms/tool/stdout": "an \x1b]0;arm\n"})

    latest = world.cli("logs", "demo").out
    assert latest.startswith("== runs/demo/1/work.2\n") and "All done." in latest
    assert latest.endswith("== runs/demo/1/work.2/arms/tool\nan \ufffd]0;arm\n")
    assert "! Failed to authenticate" in world.cli("logs", "demo", "-attempt", "1/work").out
    rows = world.cli("logs", "demo", "-attempt", "1-work-2", "-arm", "tool", "-json").rows
    assert rows == [{"folder": "runs/demo/1/work.2/arms/tool", "line": "an \x1b]0;arm"}]
    wrong = world.cli("logs", "demo", "-attempt", "1/wrok")
    assert wrong.code == 1 and 'Did you mean "1/work"?' in wrong.err


def test_follow_prints_a_running_attempt_from_a_second_terminal_until_it_ends(world):
    gate = world.root / "gate"
    wait = f"until [ -e {gate} ]; do sleep 0.05; done"
    fake(world, "codex", f"echo early; {wait}; {DELIVER}; {replay('codex', 'done')}")
    crank = world.start(*make_lab(world, {"agent": "codex", "sandbox": "off"}))
    wait_for((world.lab / "runs/demo/1/work/stdout").exists)
    follower = world.start("logs", "demo", "-follow")
    wait_for(lambda: follower.stdout.readline() == "early\n")
    gate.touch()
    assert "All done." in follower.stdout.read()
    assert (follower.wait(), crank.wait()) == (0, 3)
