"""Eight tickets at once against one.

The agent only sleeps 5 s a phase and writes a file. Each ticket has real gates: py_compile, and
pytest on a file of its own.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lab.git.command import Git

MOST_RATIO = 2.0
AGENT = """\
sleep 5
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


def seconds_for(count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        lab, project = Path(name, "lab"), Path(name, "project")
        (lab / "sprint").mkdir(parents=True)
        (lab / "agent.sh").write_text(AGENT)
        (lab / "lab.yaml").write_text("agent: mine\nagents: {mine: {command: [sh, ./agent.sh]}}\n")
        for n in range(count):
            gates = f"G1 [T0:py_compile]\nG2 [T1:pytest] `test_t{n}.py`\n"
            (lab / f"sprint/t{n}.md").write_text(f"---\nfiles: [t{n}.py]\n---\n{gates}")
        project.mkdir()
        (project / "README").write_text("A project.\n")
        for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "start")):
            Git(project)(*words)
        fleet = ("fleet", "sprint", "-repo", str(project), "-jobs", "8", "-yes")
        started = time.perf_counter()
        done = subprocess.run(
            (sys.executable, "-P", "-m", "lab", *fleet), cwd=lab, capture_output=True, text=True
        )
        if done.returncode != 5:
            raise RuntimeError(f"the fleet did not finish:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - started


def measure() -> list[tuple[str, float, float]]:
    one, eight = seconds_for(1), seconds_for(8)
    what = f"fleet -jobs 8: eight tickets ({eight:.1f} s) against one ({one:.1f} s)"
    return [(what, eight / one, MOST_RATIO)]
