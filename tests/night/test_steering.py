"""`stop`, `tell`, `-budget`, `-for` and `notify` on plain repositories."""

import json
import subprocess
import sys

import pytest

from lab.core.record import TELL
from lab.store.lab import Lab
from lab.turn.steering import send
from tests.toy import Toy
from tests.world import is_alive, write

HANG = "once && { mark pid $$; sleep 300; }; behave"
DOLLAR = """echo '{"cost_usd": 1}' >> "$LAB_USAGE"; behave"""
TELL_ME = {"tell-me": "#!/bin/sh\ncat >> told; echo no signal; exit 3\n"}


def decisions(world, repo="demo"):
    paths = sorted((world.lab / "runs" / repo).glob("decisions/*.json"))
    return [json.loads(path.read_text()) for path in paths]


def told(world):
    return [json.loads(line) for line in (world.lab / "told").read_text().splitlines()]


def test_a_stop_ends_the_attempt_uncharged_and_stands_until_resume(world):
    toy = Toy(world, HANG)
    crank = toy.start("-until")
    agent = int(toy.marked("pid"))
    assert world.cli("tell", "demo", "mind", "the umlauts").code == 0
    done = world.cli("stop", "demo", "-why", "wrong module")
    assert (done.code, is_alive(agent), crank.wait()) == (0, False, 4)
    assert [decision["kind"] for decision in decisions(world)] == ["tell", "stop"]

    again = toy.turn()
    assert (again.code, again.json["because"]) == (4, "a person stopped it: wrong module.")
    assert world.cli("repo", "-all", "-until").code == 4
    toy.resume()
    assert toy.turn("-until").code == 5
    assert toy.results() == ["interrupted", "DONE", "PASS"]
    assert "mind the umlauts" not in toy.read("1/draft/prompt")
    assert "- mind the umlauts" in toy.read("1/judge/prompt")
    assert world.cli("audit").code == 0


def test_a_stop_ends_a_wait_for_the_provider(world):
    crank = Toy(world, "exit 75").start("-until", "-wait")
    assert json.loads(crank.stdout.readline())["standing"] == "blocked"
    assert (world.cli("stop", "demo").code, crank.wait()) == (0, 4)


def test_a_stop_arrives_even_while_lab_yaml_is_broken(world):
    toy = Toy(world)
    toy.turn()
    write(world.lab, {"lab.yaml": "agent: [\n"})
    done = world.cli("stop", "demo")
    assert (done.code, "lab.yaml" in done.err) == (0, True)
    toy.configure()
    assert (toy.turn().code, toy.results()) == (4, ["DONE"])


def test_a_letter_that_was_recorded_before_a_kill_is_not_recorded_again(world):
    toy = Toy(world)
    toy.turn()
    send(Lab(world.lab), "demo", TELL, "once only")
    [letter] = (world.lab / ".sense-lab/demo/inbox").iterdir()
    text = letter.read_text()
    assert toy.turn().code == 5
    letter.write_text(text)
    assert world.cli("tell", "demo", "and this").code == 0
    assert [decision["why"] for decision in decisions(world)] == ["once only", "and this"]
    assert not letter.exists()


FORGER = """\
box=$LAB/.sense-lab/demo/inbox; mkdir -p $box; echo junk > $box/0.tell
for kind in resume tell; do
  echo '{"kind": "resume", "opens": "finish", "cycle": 1, "cycles": -4}' > $box/1.$kind
done
"""


def test_a_letter_that_an_agent_writes_decides_nothing(world):
    toy = Toy(world, FORGER)
    assert (toy.turn().code, toy.turn().code) == (6, 6)
    assert [(d["kind"], d.get("opens")) for d in decisions(world)] == [("tell", None)] * 2


ERRAND = """\
import sys, time
from lab.store import lock
from lab.store.lab import open_lab
with lock.errand(open_lab(), "demo"), lock.hold(open_lab(), "demo"):
    print(flush=True)
    time.sleep(1)
"""


def test_a_turn_that_meets_a_tell_waits_for_it_and_is_not_busy(world):
    toy = Toy(world)
    toy.turn()
    argv = sys.executable, "-c", ERRAND
    with subprocess.Popen(argv, cwd=world.lab, env=world.env, stdout=subprocess.PIPE) as errand:
        errand.stdout.readline()
        assert toy.turn().code == 5


def test_a_budget_for_the_lab_parks_the_rest_and_a_larger_one_goes_on(world):
    toy = Toy(world, DOLLAR, settings="notify: [./tell-me]")
    write(world.lab, TELL_ME)
    for name in "xyz":
        toy.turn("-id", name)
    for _ in range(2):
        done = world.cli("repo", "-all", "-until", "-budget", "4", "-for", "8h", "-json")
        assert (done.code, sum(row["cost_usd"] for row in done.rows)) == (4, 4)
    assert [(row["repo"], row["exit"]) for row in told(world)] == [("x", 5), ("y", 4)]
    assert "the lab's budget of $4.00 is spent ($4.00)" in told(world)[-1]["because"]
    assert [decision["limit"] for decision in decisions(world, "z")] == ["budget"]
    assert world.cli("status").out.count('sense-lab repo -all -until -for 8h -budget "..."') == 1

    done = world.cli("repo", "-all", "-until", "-budget", "$9")
    assert (done.code, len(told(world))) == (5, 4)
    assert "lab.yaml:7: notify exited with status 3: no signal." in done.err


def test_the_time_ends_a_wait_and_the_same_command_goes_on(world):
    toy = Toy(world, "in_phase judge && [ ! -e $MARKS/fine ] && exit 75; behave")
    toy.turn()
    done = world.cli("repo", "-all", "-until", "-wait", "-for", "1s", "-budget", "7", "-json")
    assert (done.code, done.json["because"].split(".")[0]) == (4, "the time is up (-for 1s)")
    assert done.json["next"] == "sense-lab repo -all -until -budget 7 -for 1s"
    write(toy.marks, {"fine": ""})
    done = world.cli("repo", "-all", "-until", "-for", "1h", "-budget", "5")
    assert (done.code, "The agent mine did not report all that it spent" in done.err) == (5, True)


def test_tokens_with_no_price_stop_a_budget(world):
    toy = Toy(world, """echo '{"input_tokens": 9}' >> "$LAB_USAGE"; behave""")
    toy.turn()
    done = world.cli("repo", "-all", "-until", "-budget", "5")
    assert (done.code, toy.results()) == (4, ["DONE"])
    assert "-budget cannot be enforced" in done.out


def test_a_repository_is_announced_once_and_a_missing_notifier_changes_nothing(world):
    toy = Toy(world, settings="notify: [./tell-me]")
    assert "./tell-me is not found" in world.cli("check").text
    first, *_, last = toy.turn("-until", "-id", "other").err.splitlines()
    assert ("no notice reaches you" in first, "could not be started" in last) == (True, True)
    write(world.lab, TELL_ME)
    codes = [toy.turn().code for _ in range(3)] + [world.cli("pay", "demo").code]
    assert codes == [0, 5, 5, 3]
    assert [(row["repo"], row["exit"]) for row in told(world)] == [("demo", 5), ("demo", 3)]


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("stop", "dem"), 1, 'no repository, fleet or study "dem". Did you mean "demo"?'),
        (("tell", "demo", " "), 2, "TEXT is empty"),
        (("repo", "demo", "-budget", "5"), 2, "go with -all"),
        (("repo", "-all", "-until", "-budget", ""), 2, "with no $"),
        (("repo", "-all", "-until", "-budget", "nan"), 2, "no sum of dollars"),
        (("repo", "-all", "-until", "-for", "8"), 2, "has no unit"),
    ],
)
def test_bad_words_get_a_remedy(world, words, code, said):
    (world.lab / "runs/demo").mkdir(parents=True)
    done = world.cli(*words)
    assert (done.code, said in done.err) == (code, True), done
