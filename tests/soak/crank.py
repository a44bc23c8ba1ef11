"""Kill `repo -until` at random moments."""

import time
from collections import Counter

from tests.soak.checks import SIGNALS, common_faults, died_of
from tests.toy import GRAPH, Toy

CYCLES = 4
AGENT = """\
echo "$LAB_REPO ${OUT#"$TREE/"}" >> "$MARKS/launches"
(setsid sleep 300 &) 2>/dev/null || sleep 300 &
in_phase judge && say FAIL || behave
sleep 0.01
"""


def soak(world, kills, dice):
    """Returns what was done, counted, and the faults. Each repository is cranked to its park."""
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
            stopped = died_of(number, code, err)
            assert stopped or code == 4, f"{repos[-1]} exited {code} after {number.name}: {err}"
            dealt[number.name] += stopped
    records = [record for repo in repos for record in world.records(repo)]
    interrupted = sum(record.get("outcome") == "interrupted" for record in records)
    done = Counter(
        kills=dealt.total(), repositories=len(repos), records=len(records), interrupted=interrupted
    )
    return done, list(faults(world, repos))


def faults(world, repos):
    for repo in repos:
        finished = [r.get("verdict") or r["outcome"] for r in world.records(repo)]
        if [result for result in finished if result != "interrupted"] != ["DONE", "FAIL"] * CYCLES:
            yield f"{repo}: a phase was lost, repeated or refused: {finished}"
    yield from common_faults(world, repos, world.root / "marks/launches")
