"""Nothing outlives an attempt, and every launch gets exactly one record."""

import os
import signal

import psutil
import pytest

from tests.toy import GRAPH, Toy, contents
from tests.world import BIN, is_alive, wait_for, write

OWN_SESSION = (
    f"{BIN}/python -c 'import os, sys; os.setsid(); os.execvp(\"sh\", sys.argv[1:])' sh -c"
)
BROOD = f"""\
sleep 300 & mark plain $!
({OWN_SESSION} 'exec sleep 300' & mark detached $!)
{OWN_SESSION} 'trap "" TERM; echo $$ > "$MARKS/deaf"; exec sleep 300' &
while [ ! -s "$MARKS/deaf" ]; do sleep 0.02; done
mark warden $PPID; mark agent $$
"""
NAMES = ("agent", "plain", "detached", "deaf", "warden")


def survivors(toy, names=NAMES):
    return [name for name in names if is_alive(int(toy.marked(name)))]


def test_children_left_after_a_clean_exit_are_ended_and_the_verdict_counts(world):
    toy = Toy(world, f"{BROOD}behave")
    assert toy.turn().code == 0
    assert survivors(toy) == []


def test_the_wall_ends_the_whole_tree_whatever_it_wrote(world):
    toy = Toy(world, f"behave; {BROOD}trap '' TERM; sleep 300", wall="4s")
    done = toy.turn()
    assert (done.code, "ran past its 4s wall" in done.json["because"]) == (8, True)
    assert survivors(toy) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_crank_ends_the_tree_and_the_same_command_goes_on(world, number):
    spend = 'echo \'{"cost_usd": 0.5}\' >> "$LAB_USAGE"'
    script = f"behave; if in_phase judge && once; then {spend}; {BROOD}sleep 300; fi"
    toy = Toy(world, script, graph=GRAPH + "tries: 1\n")
    crank = toy.start("-until")
    toy.marked("agent")
    os.killpg(crank.pid, number)
    assert crank.wait(60) == (-9 if number == signal.SIGKILL else 128 + number)
    if number != signal.SIGKILL:
        assert (survivors(toy), toy.results()) == ([], ["DONE", "interrupted"])
    assert toy.turn("-until").code == 5
    assert (survivors(toy), toy.results()) == ([], ["DONE", "interrupted", "PASS"])
    assert world.records()[1]["cost_usd"] == 0.5
    assert contents(world.tmp) == {}
    assert world.cli("audit").code == 0


def test_after_a_kill_the_home_is_removed_without_a_further_turn(world):
    toy = Toy(world, "mark agent $$; sleep 300")
    crank = toy.start()
    toy.marked("agent")
    crank.kill()
    wait_for(lambda: not os.listdir(world.tmp))
    assert survivors(toy, ["agent"]) == []
    assert world.cli("status", "-json").json["standing"] == "ready"


def test_under_nohup_a_hangup_changes_nothing(world):
    crank = f'$({BIN}/python -c "import psutil; print(psutil.Process($PPID).ppid())")'
    toy = Toy(world, f"kill -HUP {crank}; sleep 0.5; behave")
    assert world.run("nohup", "sense-lab", "repo", toy.source, "-plans", "toy").code == 0


@pytest.mark.parametrize(("blow", "code"), [("kill -KILL $PPID", 7), ("kill -TERM $PPID", 7)])
def test_an_agent_that_strikes_its_warden_does_not_get_away(world, blow, code):
    toy = Toy(world, f"behave; {BROOD}{blow}; sleep 300")
    assert toy.turn().code == code
    assert survivors(toy) == []


def test_a_signal_during_admission_leaves_no_clone_running_and_nothing_behind(world):
    toy = Toy(world)
    hang = f"cd {toy.marks}; echo $$ > .ssh; mv .ssh ssh; exec sleep 300"
    write(world.root, {"slow-ssh": f"#!/bin/sh\n{hang}"})
    env = {"GIT_SSH": str(world.root / "slow-ssh"), "GIT_SSH_VARIANT": "simple"}
    before = contents(toy.lab)
    for number in (signal.SIGTERM, signal.SIGKILL):
        crank = world.start("repo", "git@localhost:demo.git", "-plans", "toy", env=env)
        ssh = int(toy.marked("ssh"))
        crank.send_signal(number)
        crank.wait(60)
        wait_for(lambda ssh=ssh: not is_alive(ssh))
        (toy.marks / "ssh").unlink()
        assert number == signal.SIGKILL or contents(toy.lab) == before
    assert world.cli("status", "-json").out == ""
    assert toy.turn().code == 0


@pytest.mark.parametrize("point", range(1, 11))
def test_a_crash_at_any_sync_to_disk_loses_and_doubles_nothing(world, point):
    toy = Toy(world, 'echo "$LAB_PHASE" >> "$MARKS/launched"; behave')
    crash = (
        "import itertools, os; from lab.cli.main import main; calls = itertools.count(1); "
        f"os.fsync = lambda fd: next(calls) == {point} and os.kill(os.getpid(), 9); main()"
    )
    args = ("repo", toy.source, "-plans", "toy", "-until")
    assert world.run(BIN / "python", "-c", crash, *args).code == -9
    assert toy.turn("-until").code == 5
    results = toy.results()
    assert [result for result in results if result != "interrupted"] == ["DONE", "PASS"]
    assert len(toy.marked("launched").split()) == len(results)
    assert all(name.endswith(".json") for name in os.listdir(toy.tree / "attempts"))
    assert world.cli("audit").code == 0


def test_of_several_cranks_one_works_and_the_others_are_busy(world):
    toy = Toy(world, 'while [ ! -e "$MARKS/go" ]; do sleep 0.05; done; behave')
    cranks = [toy.start() for _ in range(4)]
    wait_for(lambda: sum(crank.poll() is not None for crank in cranks) == 3)
    wait_for((toy.tree / "1/draft/prompt").exists)
    assert world.cli("resume", "demo", "-why", "x").code == 10
    assert world.cli("pay", "demo").code == 10
    (toy.marks / "go").touch()
    assert sorted(crank.wait(60) for crank in cranks) == [0, 10, 10, 10]
    assert toy.results() == ["DONE"]


def test_a_bystander_is_left_alone(world):
    toy = Toy(world, "sleep 300 & behave")
    bystander = psutil.Popen(["sleep", "300"])
    try:
        assert toy.turn().code == 0
        assert is_alive(bystander.pid)
    finally:
        bystander.kill()
        bystander.wait()
