"""What ten times the records cost: the time of a turn, and the disk that the run tree takes."""

import re
import statistics
import tempfile
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from benchmarks.crank import cranked, lab_timer

ROUNDS, TURNS = 7, 10


def blocks(toy):
    return sum(path.lstat().st_blocks for path in (toy.lab / "runs").rglob("*"))


def next_turns(toy):
    """The seconds from each launch to the next, in a few more turns of one `-until`."""
    graph, ceiling = toy.lab / "plans/toy/graph.yaml", (len(toy.results()) + TURNS) // 2
    graph.write_text(re.sub(r"ceiling: \d+", f"ceiling: {ceiling}", graph.read_text()))
    lab_timer(toy.world, "repo", "-until", "demo")()
    records = toy.world.records()
    assert len(records) == 2 * ceiling
    starts = [datetime.fromisoformat(record["started"]) for record in records[-TURNS:]]
    return [(later - earlier).total_seconds() for earlier, later in pairwise(starts)]


def measure():
    with tempfile.TemporaryDirectory() as folder:
        large, _ = cranked(Path(folder, "large"), 1000)
        on_disk = blocks(large)
        early, late = [], []
        for number in range(ROUNDS):
            small, _ = cranked(Path(folder, f"small-{number}"), 100)
            disk = on_disk / blocks(small)
            early += next_turns(small)
            late += next_turns(large)
    at_100, at_1000 = statistics.median(early), statistics.median(late)
    print(f"a turn at 100 records {at_100 * 1000:.0f} ms, at 1,000 {at_1000 * 1000:.0f} ms")
    return [
        ("a turn of -until at 1,000 records, over one at 100", at_1000 / at_100, 2),
        ("the disk that runs/ takes at 1,000 records, over that at 100", disk, 12),
    ]
