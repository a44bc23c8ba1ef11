"""Start-up, turns, status and memory, against the floor of importing the three libraries."""

import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lab.core.script import Cue
from lab.store.lab import Lab
from lab.turn.rehearsal import REPO, rehearse
from tests.toy import GRAPH, Toy
from tests.world import BIN, World

FLOOR = (sys.executable, "-c", "import click, attrs, ruamel.yaml")
BARE_LOAD = """
import glob, json, time
paths = glob.glob("runs/*/attempts/*.json")
started = time.perf_counter()
for path in paths:
    with open(path) as file:
        json.load(file)
print(time.perf_counter() - started)
"""
AT_ONCE = """\
#!/bin/sh
[ "$LAB_PHASE" = draft ] && verdict=DONE || verdict=FAIL
echo notes > "$LAB_ARTIFACT"
printf '{"phase": "%s", "repo": "%s", "cycle": %s, "verdict": "%s", "table": "Too thin."}' \\
  "$LAB_PHASE" "$LAB_REPO" "$LAB_CYCLE" "$verdict" > "$LAB_VERDICT"
"""
ROUNDS = 15


def night(folder, records):
    """A lab whose one repository will park after that many records."""
    toy = Toy(World(folder), graph=GRAPH.replace("ceiling: 2", f"ceiling: {records // 2}"))
    (toy.lab / "agent.sh").write_text(AT_ONCE)
    return toy


def seconds(world, *argv):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.perf_counter()
    code = subprocess.run(argv, cwd=world.lab, env=world.env, check=False, **quiet).returncode
    assert code in (0, 4, 9), f"{argv} exited {code}"
    return time.perf_counter() - started


def side_by_side(**timers):
    """Each timer's median, taking them in turn so that all meet the same machine."""
    rounds = [[timer() for timer in timers.values()] for _ in range(ROUNDS)]
    medians = dict(zip(timers, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    print(", ".join(f"{name} {value * 1000:.0f} ms" for name, value in medians.items()))
    return medians.values()


def lab_timer(world, *args):
    return lambda: seconds(world, BIN / "sense-lab", *args)


def cranked(folder, records):
    """The lab once parked, and the time of a turn, admission and start-up included."""
    toy = night(folder, records)
    whole = lab_timer(toy.world, "repo", "-until", toy.source, "-plans", "toy")()
    assert len(toy.results()) == records
    return toy, whole / records


def rehearsed(folder, records):
    """A ready repository of the shipped `repo` set, with that many records by the real crank."""
    world = World(folder)
    world.cli("init", "-plans", "repo")
    graph = world.lab / "plans/repo/graph.yaml"
    graph.write_text(graph.read_text().replace("ceiling: 6", f"ceiling: {records}"))
    said = itertools.chain(["AUTO"], itertools.cycle(["DRAFT", "REQUESTION"]))
    script = [Cue(next(said), "", table="The answer is one search away.") for _ in range(records)]
    assert len(list(rehearse(Lab(world.lab), "repo", script))) == records
    return world


def turns_and_show(root):
    nights = [cranked(root / f"night-{n}", 100) for n in range(3)]
    turn = statistics.median(turn for _, turn in nights)
    print(f"a turn {turn * 1000:.1f} ms")
    hundred, thousand = rehearsed(root / "hundred", 100), rehearsed(root / "thousand", 1000)
    floor, show, show_more = side_by_side(
        floor=lambda: seconds(hundred, *FLOOR),
        show_100=lab_timer(hundred, "repo", "-show", REPO),
        show_1000=lab_timer(thousand, "repo", "-show", REPO),
    )
    yield "repo -show with 100 records, over the floor", show / floor, 1.7
    yield "a turn of -until, averaged over 100, over the floor", turn / floor, 0.5
    yield "repo -show with ten times the records", show_more / show, 12


def crowd(folder, repos):
    world = rehearsed(folder, 10)
    unread = shutil.ignore_patterns("index", "author", "minibench")
    for number, place in itertools.product(range(1, repos), ("runs", ".sense-lab")):
        shutil.copytree(world.lab / place / REPO, world.lab / place / f"r{number}", ignore=unread)
    return world


def status(root):
    few, many = crowd(root / "few", 100), crowd(root / "many", 1000)
    floor, load, small, large = side_by_side(
        floor=lambda: seconds(many, *FLOOR),
        bare_load=lambda: float(many.run(sys.executable, "-c", BARE_LOAD).out),
        status_100=lab_timer(few, "status", "-json"),
        status_1000=lab_timer(many, "status", "-json"),
    )
    print(f"status -json of 1,000 is a bare load and {(large - load) / floor:.2f} times the floor")
    yield "status -json of 1,000, over the floor plus a bare load", large / (floor + load), 2.5
    yield "status -json of ten times the repositories", large / small, 12


def memory(root):
    toy = Toy(World(root / "loud"), "yes | head -c 1000000000; behave")
    crank, peak = toy.start(), 0
    while crank.poll() is None:
        with suppress(psutil.Error):
            process = psutil.Process(crank.pid)
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
        time.sleep(0.005)
    assert toy.results() == ["DONE"]
    toy.world.close()
    yield "MB resident in the crank and its warden while an agent prints 1 GB", peak / 1e6, 100


def measure():
    with tempfile.TemporaryDirectory() as folder:
        return [row for part in (turns_and_show, status, memory) for row in part(Path(folder))]
