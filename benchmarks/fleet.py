"""What a fleet costs as it grows, in time, CPU, checkouts and runs of the project's suite.

The agent only writes a file, and may sleep. Each ticket has real gates: py_compile, and pytest on
a file of its own. The project's own suite holds them all.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from lab.git.command import Git

MOST_SLOWER, MOST_CPU, MOST_RUNS, JOBS = 2.0, 12.0, 3.0, 8
AGENT = """\
sleep "$1"
ls -d ../../*/checkout | wc -l >> "$2"
name=${LAB_REPO#*.}
case $LAB_PHASE in
  specify) verdict=RED
    printf 'import %s\\ndef test(): assert %s.DONE\\n' "$name" "$name" > "test_$name.py";;
  implement) verdict=DONE; echo 'DONE = True' > "$name.py";;
  *) verdict=PASS;;
esac
echo slept > "$LAB_ARTIFACT"
printf '{"phase": "%s", "repo": "%s", "cycle": %s, "verdict": "%s"}' \\
  "$LAB_PHASE" "$LAB_REPO" "$LAB_CYCLE" "$verdict" > "$LAB_VERDICT"
"""


class Spent(NamedTuple):
    seconds: float
    cpu: float
    runs: int
    checkouts: int  # the most that any agent saw


def spent_on(count: int, sleep: int) -> Spent:
    with tempfile.TemporaryDirectory() as name:
        lab, project, runs = Path(name, "lab"), Path(name, "project"), Path(name, "runs")
        (lab / "sprint").mkdir(parents=True)
        (lab / "agent.sh").write_text(AGENT)
        counts = Path(name, "counts")
        command = ["sh", "./agent.sh", str(sleep), str(counts)]
        (lab / "lab.yaml").write_text(f"agent: mine\nagents: {{mine: {{command: {command}}}}}\n")
        for n in range(count):
            gates = f"G1 [T0:py_compile]\nG2 [T1:pytest] `test_t{n}.py`\n"
            (lab / f"sprint/t{n}.md").write_text(f"---\nfiles: [t{n}.py]\n---\n{gates}")
        project.mkdir()
        (project / "test_old.py").write_text("def test(): assert 1 + 1 == 2\n")
        (project / "conftest.py").write_text(f"open({str(runs)!r}, 'a').write('x')\n")
        for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "start")):
            Git(project)(*words)
        fleet = ("fleet", "sprint", "-repo", str(project), "-jobs", str(JOBS), "-yes")
        started, cpu = time.perf_counter(), _cpu()
        done = subprocess.run(
            (sys.executable, "-P", "-m", "lab", *fleet), cwd=lab, capture_output=True, text=True
        )
        if done.returncode != 5:
            raise RuntimeError(f"the fleet did not finish:\n{done.stdout}{done.stderr}")
        seconds, checkouts = time.perf_counter() - started, map(int, counts.read_text().split())
        return Spent(seconds, _cpu() - cpu, len(runs.read_text()), max(checkouts))


def _cpu() -> float:
    return os.times().children_user + os.times().children_system


def measure() -> list[tuple[str, float, float]]:
    one, eight = spent_on(1, 5), spent_on(8, 5)
    # A machine's speed drifts, and the short run feels that most.
    runs = [spent_on(count, 0) for count in (5, 5, 50, 5, 5)]
    fifty = runs.pop(2)
    five = mean(run.cpu for run in runs)
    jobs = f"eight tickets ({eight.seconds:.1f} s) against one ({one.seconds:.1f} s)"
    cpu = f"fifty tickets ({fifty.cpu:.0f} s) against five ({five:.0f} s)"
    return [
        (f"fleet -jobs 8: {jobs}", eight.seconds / one.seconds, MOST_SLOWER),
        (f"fleet CPU: {cpu}", fifty.cpu / five, MOST_CPU),
        ("fleet: runs of the suite for a ticket alone", one.runs, MOST_RUNS),
        ("fleet: the same for each of fifty, after the base", (fifty.runs - 1) / 50, MOST_RUNS),
        ("fleet: checkouts at once for fifty tickets, over -jobs", fifty.checkouts / JOBS, 2),
    ]
