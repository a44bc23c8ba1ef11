"""A lab with a small layered repository, a scripted agent and a subject of its own.

With this id and this gold, the lot puts the tool arm first in the first minibench.
"""

import json
import os
import shutil
import sys

from tests.world import ROOT, write

LAYERED = {
    "core.py": "def load_core():\n    return 1\n",
    "middle.py": "from core import load_core\n\ndef use_core():\n    return load_core()\n",
    **{
        f"app/leaf{n}.py": f"from middle import use_core\n\ndef leaf_{n}():\n    use_core()\n"
        for n in range(10)
    },
}
GOLD = [f"app/leaf{n}.py:4" for n in range(10)]
QUESTION = "List the callers of the callers of `load_core`."
HINT = "Run `my-tool refs SYMBOL`."
SUBJECT = {"name": "my-tool", "command": ["./bin/my-tool"], "hint": HINT}


def scenario(gold=GOLD, prompts=(QUESTION,)):
    steps = [{"name": "step", "prompt": prompt} for prompt in prompts]
    rows = [{"at": at, "why": "it calls use_core"} for at in gold]
    return json.dumps({"name": "s", "anchor": "load_core", "steps": steps, "gold": rows}, indent=1)


def cites(count, **act):
    return {"write": "\n".join(["Found:", *GOLD[:count]]), **act}


def uses_tool(count, **act):
    return cites(count, **{"shell": ["my-tool refs load_core"], **act})


class Rig:
    def __init__(self, world, subject=SUBJECT, **script):
        self.world = world
        self.source = world.repository(LAYERED)
        self.tree = world.lab / "runs/demo"
        self.desk = world.root / "desk"
        self.acts = {"author": scenario(), "baseline": [cites(1)], "tool": [uses_tool(10)]}
        self.acts["subject"] = subject["name"] if subject else "repo-map"
        agent = [sys.executable, "-S", str(ROOT / "tests/bench/scripted_agent.py"), str(self.desk)]
        self.settings = {"agent": "mine", "agents": {"mine": {"command": agent}}}
        write(self.desk, {"arms.jsonl": ""})
        write(world.lab, {"bin/my-tool": "#!/bin/sh\necho asked\n"})
        self.script(**script)
        self.configure(subject=subject)
        self.admission = [self.source]

    def script(self, **acts):
        self.acts |= acts
        write(self.desk, {"script.json": json.dumps(self.acts)})

    def configure(self, **settings):
        self.settings |= settings
        write(self.world.lab, {"lab.yaml": json.dumps(self.settings, indent=1)})

    def install(self, name):
        write(self.world.root / "installed", {name: "#!/bin/sh\n", "neighbour": "#!/bin/sh\n"})
        folders = (self.world.root / "installed", self.world.lab / "bin", self.world.env["PATH"])
        self.world.env["PATH"] = os.pathsep.join(map(str, folders))

    def shorten_arms(self, wall):
        plans = shutil.copytree(ROOT / "plans/repo", self.world.root / "quick")
        plan = plans / "minibench.md"
        text = plan.read_text()
        assert "-arm-wall, 9m" in text
        plan.write_text(text.replace("-arm-wall, 9m", f"-arm-wall, {wall}"))
        self.admission += ["-plans", plans]

    def resume(self, *flags):
        assert self.world.cli("resume", "demo", "-why", "again", *flags).code == 0

    def next_minibench(self):
        self.turn()
        self.turn()
        assert self.last["phase"] == "minibench"
        return self.last

    def turn(self):
        return self.world.cli("repo", "demo", "-json")

    def up_to_minibench(self):
        assert self.world.cli("repo", *self.admission).code == 0
        assert self.turn().json["awaiting"] == "minibench"

    def minibench(self):
        self.up_to_minibench()
        return self.turn()

    def until(self):
        return self.world.cli("repo", "-until", "-json", *self.admission)

    def pay(self):
        return self.world.cli("pay", "-until", "-json", "demo")

    @property
    def last(self):
        return self.world.records()[-1]

    @property
    def arms(self):
        return [json.loads(line) for line in (self.desk / "arms.jsonl").read_text().splitlines()]

    @property
    def launched(self):
        return [arm["arm"] for arm in self.arms]

    def result(self, name, folder="1/minibench"):
        return json.loads((self.tree / folder / "arms" / name / "result.json").read_text())
