"""A fleet of small tickets, and an agent that does what a test's shell lines say.

Ticket x is done when x.txt exists. Its gate is a shell script, because that starts quickly.
"""

import json

import pytest

from lab.fleet.consent import settle
from lab.fleet.drift import drift_of
from lab.fleet.intake import take_in
from lab.fleet.member import read_fleet
from lab.fleet.update import update
from lab.git.source import Source
from lab.process.sandbox import unavailable
from lab.store.lab import Lab
from lab.store.settings import load_settings
from tests.world import wait_for, write

AGENT = """\
#!/bin/sh
t=${LAB_REPO#*.}; p=$LAB_PHASE; table=fine; more=
n=$(($(grep -c "^$t $p " "$OUT/log") + 1))
echo "$t $p $LAB_CYCLE $LAB_MODEL" >> "$OUT/log"
cat > "$OUT/$t.$p.$n.prompt"
usual() {
  case $p in
    specify) mkdir -p tests; echo "test -f $t.txt" > "tests/$t.sh";;
    implement) echo "$n" > "$t.txt";;
  esac
}
await() { until [ -e "$OUT/$1" ]; do sleep 0.02; done; }
hang() { echo $$ > "$OUT/pid.new"; mv "$OUT/pid.new" "$OUT/pid"; await never; }
case $p in
  specify) v=RED;; implement) v=DONE;; adjudicate) v=BENIGN;; diagnose) v=CAPABILITY;; *) v=PASS;;
esac
if [ -f "$OUT/$t.$p.$n" ]; then . "$OUT/$t.$p.$n"
elif [ -f "$OUT/$t.$p" ]; then . "$OUT/$t.$p"
else usual; fi
echo "notes of $p" >> "$LAB_ARTIFACT"
printf '{"phase": "%s", "repo": "%s", "cycle": %s, "verdict": "%s", "table": "%s"%s}' \\
  "$p" "$LAB_REPO" "$LAB_CYCLE" "$v" "$table" "$more" > "$LAB_VERDICT"
"""

PARK = "v=UNDERSPECIFIED"
sandboxed = pytest.mark.skipif(bool(unavailable()), reason=unavailable() or "")


def ticket(name, header="", gate=None):
    head = f"---\n{header}\n---\n" if header else ""
    return f"{head}# Make {name}\n\nG1 {gate or f'[T2:run] `sh tests/{name}.sh`'}\n"


class Fleet:
    """`tickets` maps ids to headers. `script` maps "x.phase" or "x.phase.launch" to shell lines."""

    def __init__(self, world, tickets, script=None, files=None, settings="", agent=""):
        self.world, self.out, self.folder = world, world.root / "out", world.lab / "sprint"
        self.source = world.repository(files or {"keep.txt": "mine\n"})
        self.clone = world.lab / ".sense-lab/.fleet.sprint/repo.git"
        self.words = ("fleet", "sprint", "-repo", self.source, "-json")
        write(self.out, {"log": "", **(script or {})})
        write(self.folder, {f"{name}.md": ticket(name, head) for name, head in tickets.items()})
        mine = f'{{command: [./agent], env: {{OUT: "{self.out}"}}, {agent}}}'
        yaml = f"agent: mine\nagents:\n  mine: {mine}\n{settings}"
        write(world.lab, {"agent": AGENT, "lab.yaml": yaml})

    def run(self, *flags, **options):
        return self.world.cli(*self.words, *flags, **options)

    def start(self, *flags, **options):
        return self.world.start(*self.words, *flags, warm_phases=True, **options)

    def consent(self):
        """Record consent, and turn nothing."""
        lab = Lab(self.world.lab)
        intake = take_in(lab, load_settings(lab), str(self.folder), str(self.source), *[None] * 3)
        settle(intake, intake.pending, "in a test")

    def update(self):
        """Move to the source's HEAD, and turn nothing."""
        lab = Lab(self.world.lab)
        members = read_fleet(lab, "sprint", load_settings(lab))
        update(members, drift_of(members, Source(str(self.source))))

    def turn_to(self, name, *phases):
        """By hand, until each of `phases` in turn has been next."""
        for phase in phases:
            while True:
                done = self.world.cli("repo", f"sprint.{name}", "-json")
                assert done.code == 0, done
                if done.json["awaiting"] == phase:
                    break

    def launches(self, name=None):
        rows = [line.split() for line in (self.out / "log").read_text().splitlines()]
        return [row[1] if name else f"{row[0]} {row[1]}" for row in rows if name in (None, row[0])]

    def prompt(self, name, phase, launch=1):
        return (self.out / f"{name}.{phase}.{launch}.prompt").read_text()

    def results(self, name, phase):
        records = self.world.records(f"sprint.{name}")
        return [r.get("verdict") or r["outcome"] for r in records if r["phase"] == phase]

    def decisions(self, name):
        paths = sorted((self.world.lab / f"runs/sprint.{name}/decisions").iterdir())
        return [json.loads(path.read_text()) for path in paths]

    def git(self, *args):
        return self.world.git(self.clone, *args)

    def merged_files(self):
        return self.git("ls-tree", "-r", "--name-only", "lab/sprint").splitlines()

    def hanging(self):
        """The pid of the agent that has called `hang`."""
        wait_for((self.out / "pid").exists)
        pid = int((self.out / "pid").read_text())
        (self.out / "pid").unlink()
        return pid


def rows(done):
    return {row["id"]: row for row in done.json["tickets"]}


def counts(done):
    return {id: (r["standing"], r["attempts"], r["uncharged"]) for id, r in rows(done).items()}


def snapshot(folder):
    return {str(p): p.read_bytes() if p.is_file() else None for p in folder.rglob("*")}
