"""Kill a fleet at random moments, while it is being stopped, told and updated.

The `stop` and `tell` commands are killed too. At the end the fleet is accepted.
"""

import os
import signal
import time
from collections import Counter
from contextlib import suppress
from subprocess import TimeoutExpired

from lab.core.record import Attempt
from lab.process.environment import SCRATCH_PREFIX
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import read_state
from tests.fleet.rig import AGENT, Fleet
from tests.soak.checks import SIGNALS, common_faults, died_of
from tests.world import write

TICKETS = {"a": "", "b": "", "c": "after: [a]"}
ATTEMPTS = {"a": 1, "b": 3, "c": 1}
SCRIPT = {
    "b.implement": 'if [ "$LAB_CYCLE" = 3 ]; then usual; else echo "$LAB_CYCLE" > wrong.txt; fi',
    "b.diagnose": "v=CAPABILITY",
}
LOGGING = """\
folder=${LAB_VERDICT%/*}; echo "$LAB_REPO ${folder#*/runs/$LAB_REPO/}" >> "$OUT/launches"
sleep 0.2
"""
LONGEST_RUN = 4.0
MOST_UPDATES = 3


class Night:
    def __init__(self, world, dice):
        self.world, self.dice, self.done = world, dice, Counter(fleets=1)
        self.fleet = Fleet(world, TICKETS, SCRIPT)
        write(world.lab, {"agent": AGENT.replace("\n", f"\n{LOGGING}", 1)})
        self.fleet.consent()
        self.notes = []  # each with the ticket that must have it, if `tell` said that it has
        self.faults = []
        self.excused = set()  # names in the temporary folder

    def run(self, may_kill):
        """One `fleet` command, and whatever is done to it. Returns whether all is merged."""
        dice, number = self.dice, self.dice.choice(SIGNALS)
        if may_kill and self.done["source commits"] < MOST_UPDATES and dice.random() < 0.25:
            self.done["source commits"] += 1
            self.world.commit(self.fleet.source, {f"up{self.done['source commits']}.txt": "new\n"})
        before = set(os.listdir(self.world.tmp))
        process = self.fleet.start("-jobs", "2", "-update")
        deadline = time.monotonic() + dice.uniform(0.05, 1) * LONGEST_RUN
        while may_kill and process.poll() is None:
            time.sleep(max(0, min(dice.expovariate(0.7), deadline - time.monotonic())))
            errand = self.start_errand() if dice.random() < 0.7 else None
            if time.monotonic() >= deadline:
                time.sleep(dice.uniform(0, 0.8))  # the errand is somewhere in its work by then
                process.send_signal(number)
                may_kill = False
            if errand:
                self.end_errand(*errand)
        out, err = process.communicate(timeout=300)
        if process.returncode == -signal.SIGKILL:  # it may leave git's scratch, but never a HOME
            new = set(os.listdir(self.world.tmp)) - before
            self.excused |= {name for name in new if not name.startswith(SCRATCH_PREFIX)}
        if died_of(number, process.returncode, err):
            self.done["kills"] += 1
        elif process.returncode not in (4, 5, 10):  # the last one's turns may still be ending
            self.faults.append(f"fleet exited {process.returncode}: {err}{out[-3000:]}")
        return process.returncode == 5

    def start_errand(self):
        name = self.dice.choice(["sprint", *(f"sprint.{id}" for id in TICKETS)])
        note = f"note {len(self.notes)}." if self.dice.random() < 0.75 else None
        return self.world.start(*(("tell", name, note) if note else ("stop", name))), name, note

    def end_errand(self, process, name, note):
        if self.dice.random() < 0.25:
            with suppress(TimeoutExpired):
                process.wait(self.dice.uniform(0.2, 1))
            process.kill()
        _, err = process.communicate(timeout=120)
        if process.returncode not in (0, -9):
            self.faults.append(f"{process.args[1:]} exited {process.returncode}: {err}")
        self.done["errands killed" if process.returncode else "notes" if note else "stops"] += 1
        if note:
            self.notes.append((note, None if process.returncode else name))

    def resume(self):
        for row in self.world.cli("status", "-json").rows:
            if row["standing"] == "parked" and " resume " in row["next"]:
                if "a person stopped" not in row["because"]:
                    self.faults.append(f"{row['repo']} parked: {row['because']}")
                self.world.cli("resume", row["repo"], "-why", "go on")

    def ledger_faults(self, repo):
        lab = Lab(self.world.lab)
        state = read_state(lab, repo, load_settings(lab))
        told, is_stopped = [], False
        for event in state.history.events:
            if not isinstance(event, Attempt):
                told += [event.why] * (event.kind == "tell")
                is_stopped = {"stop": True, "resume": False, "go_on": False}.get(
                    event.kind, is_stopped
                )
                continue
            prompt = state.tree / event.folder / "prompt"
            if is_stopped:
                yield f"{repo}: {event.file} was launched while it was stopped"
            if event.outcome not in (None, "interrupted"):
                yield f"{repo}: {event.file} was {event.outcome}: {event.table}"
            if event.verdict and (lacking := [n for n in told if n not in prompt.read_text()]):
                yield f"{repo}: the prompt of {event.file} lacks {lacking}"
        for note, owed in self.notes:
            if told.count(note) > 1 or (owed == repo and note not in told):
                yield f"{repo}: {note} is recorded {told.count(note)} times"
        paid = Counter((a.cycle, a.phase) for a in state.history.attempts if a.verdict and a.agent)
        if repo.startswith("sprint."):
            yield from (f"{repo}: {phase} was paid for twice" for phase, n in paid.items() if n > 1)
        self.done["records"] += len(state.history.events)

    def branch_faults(self):
        world, source = self.world, self.fleet.source
        if (accepted := world.cli("accept", "sprint", "-json")).code:
            yield accepted.text
            return
        attempts = {row["id"]: row["attempts"] for row in accepted.json["tickets"]}
        if attempts != ATTEMPTS:
            yield f"the attempts that were charged: {attempts}"
        subjects = world.git(source, "log", "--format=%s", "main..lab/sprint").splitlines()
        if sorted(subjects) != [f"Make {id}" for id in TICKETS]:
            yield f"a commit was lost or doubled: {subjects}"
        changed = world.git(source, "diff", "--name-only", "main", "lab/sprint").splitlines()
        made = {name for id in TICKETS for name in (f"{id}.txt", f"tests/{id}.sh")}
        if set(changed) != {*made, "wrong.txt"}:
            yield f"the branch differs from the source by {changed}"


def soak(world, kills, dice):
    """Takes one fleet to its end. Returns what was done, counted, and the faults."""
    night = Night(world, dice)
    while not (night.run(night.done["kills"] < kills) or night.faults):
        if dice.random() < 0.7:
            night.resume()
    if night.faults:
        return night.done, night.faults
    if (last := night.fleet.run()).code != 5:  # it takes in a letter whose sender was killed
        return night.done, [last.text]
    repos = Lab(world.lab).repos()
    faults = [fault for repo in repos for fault in night.ledger_faults(repo)]
    faults += night.branch_faults()
    faults += common_faults(world, repos, night.fleet.out / "launches", night.excused)
    return night.done, faults
