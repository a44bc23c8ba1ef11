"""A three-phase plan set and a shell agent, for testing the crank through the installed command."""

from tests.world import wait_for, write

GRAPH = """\
start: draft
ceiling: 2
by_hand: [ship]
routes:
  draft: {DONE: judge}
  judge: {PASS: ship, FAIL: again}
  ship: {AUTO: finish}
"""
PRELUDE = """\
#!/bin/sh
OUT=$(dirname "$LAB_VERDICT")
TREE=$(cd "$OUT/../.." && pwd)
LAB=$(cd "$TREE/../.." && pwd)
verdict() {
  printf '{"phase": "%s", "repo": "%s", "cycle": %s, "verdict": "%s", "table": "%s"}' \\
    "$LAB_PHASE" "$LAB_REPO" "$LAB_CYCLE" "$1" "$2" > "$LAB_VERDICT"
}
say() { echo "notes of $LAB_PHASE" > "$LAB_ARTIFACT"; verdict "$@"; }
behave() { case $LAB_PHASE in draft) say DONE;; judge) say PASS;; *) say AUTO;; esac; }
in_phase() { [ "$LAB_PHASE" = "$1" ]; }
once() { mkdir "$MARKS/once" 2>/dev/null; }
mark() { echo "$2" > "$MARKS/.$1"; mv "$MARKS/.$1" "$MARKS/$1"; }
"""


def plan(phase, emits, wall="2m", header=""):
    return (
        f"---\nphase: {phase}\nwrites: {phase}.md\nemits: [{emits}]\nwall: {wall}\n{header}\n---\n"
        f"Do the {phase} phase.\n"
    )


def plan_files(graph=GRAPH, wall="2m", **headers):
    return {
        "graph.yaml": graph,
        "draft.md": plan("draft", "DONE", wall, headers.get("draft", "")),
        "judge.md": plan(
            "judge", "PASS, FAIL", wall, f"reads: draft.md\n{headers.get('judge', '')}"
        ),
        "ship.md": plan("ship", "AUTO", wall, headers.get("ship", "")),
    }


class Toy:
    """`script` is the agent. It may call the shell functions of PRELUDE."""

    def __init__(self, world, script="behave", settings="", agent="", files=None, **plans):
        self.world = world
        self.lab = world.lab
        self.tree = world.lab / "runs" / "demo"
        self.marks = world.root / "marks"
        self.marks.mkdir(exist_ok=True)
        self.source = world.repository(files)
        write(self.lab / "plans" / "toy", plan_files(**plans))
        self.act(script)
        self.configure(settings, agent)

    def act(self, script):
        write(self.lab, {"agent.sh": f"{PRELUDE}{script}\n"})

    def configure(self, settings="", agent=""):
        mine = f'    command: [./agent.sh]\n    env: {{MARKS: "{self.marks}"}}\n    {agent}'
        write(self.lab, {"lab.yaml": f"agent: mine\nagents:\n  mine:\n{mine}\n{settings}\n"})

    def turn(self, *flags, **options):
        return self.world.cli("repo", self.source, "-plans", "toy", "-json", *flags, **options)

    def start(self, *flags, **options):
        return self.world.start("repo", self.source, "-plans", "toy", "-json", *flags, **options)

    def resume(self, *flags):
        done = self.world.cli("resume", "demo", "-why", "looked at it", "-json", *flags)
        assert done.code == 0, done
        return done.json

    def marked(self, name):
        wait_for((self.marks / name).exists)
        return (self.marks / name).read_text().strip()

    def results(self):
        return [r.get("verdict") or r["outcome"] for r in self.world.records()]

    def read(self, path):
        return (self.tree / path).read_text()


def contents(folder):
    """Every path under `folder`, with each file's bytes."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
