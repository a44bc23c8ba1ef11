"""`make soak`: kill the crank at random moments, then check the ledger and the process table.

Usage: python -m tests.soak [KILLS [SEED]]
"""

import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.toy import GRAPH, Toy
from tests.world import World

CYCLES = 4
AGENT = """\
echo "$LAB_REPO ${OUT#"$TREE/"}" >> "$MARKS/launches"
(setsid sleep 300 &) 2>/dev/null || sleep 300 &
in_phase judge && say FAIL || behave
sleep 0.01
"""
SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def soak(world, kills, dice):
    """Returns each repository that was cranked to its park, and the kills by signal."""
    toy = Toy(world, AGENT, graph=GRAPH.replace("ceiling: 2", f"ceiling: {CYCLES}"))
    started = time.monotonic()
    assert toy.turn("-until", "-id", "r0").code == 4
    whole = time.monotonic() - started  # so that kills fall all over a run, on any machine
    repos, dealt = ["r0"], Counter()
    while dealt.total() < kills:
        repos.append(f"r{len(repos)}")
        code = None
        while code != 4:
            crank = toy.start("-until", "-id", repos[-1])
            time.sleep(dice.uniform(0.1, 0.8) * whole)
            number = dice.choice(SIGNALS)
            if dealt.total() < kills:
                crank.send_signal(number)
            _, err = crank.communicate(timeout=60)
            code = crank.returncode
            # Before the lab's handlers are in place, Python itself answers an INT, with status 1.
            stopped = code in (-number, 128 + number) or "KeyboardInterrupt" in err
            assert stopped or code == 4, f"{repos[-1]} exited {code} after {number.name}: {err}"
            dealt[number.name] += stopped
    return repos, dealt


def faults(world, repos):
    launches = Counter((world.root / "marks/launches").read_text().splitlines())
    yield from (f"launched twice: {launch}" for launch, count in launches.items() if count > 1)
    recorded = set()
    for repo in repos:
        records = world.records(repo)
        recorded |= {f"{repo} {record['folder']}" for record in records}
        finished = [r.get("verdict") or r["outcome"] for r in records]
        if [result for result in finished if result != "interrupted"] != ["DONE", "FAIL"] * CYCLES:
            yield f"{repo}: a phase was lost, repeated or refused: {finished}"
    yield from (f"no record: {launch}" for launch in launches.keys() - recorded)
    if (audit := world.cli("audit")).code:
        yield audit.text
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE and process.cwd().startswith(
                str(world.root)
            ):
                yield f"survivor: {process.pid} {process.cmdline()}"
    yield from (f"left in the temporary folder: {name}" for name in os.listdir(world.tmp))


def main(kills=1000, seed=None):
    seed = random.randrange(2**32) if seed is None else seed
    with tempfile.TemporaryDirectory() as folder:
        world = World(os.path.realpath(folder))
        try:
            repos, dealt = soak(world, kills, random.Random(seed))
            found = list(faults(world, repos))
        finally:
            world.close()
        records = [record for repo in repos for record in world.records(repo)]
    interrupted = sum(record.get("outcome") == "interrupted" for record in records)
    print(f"seed {seed}: {dealt.total()} kills {dict(dealt)} over {len(repos)} repositories")
    print(f"{len(records)} records, {interrupted} of them interrupted; {len(found)} faults")
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
