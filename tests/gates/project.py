"""A small project with a ticket, for the tests of `verify`."""

import json
import sys
import sysconfig
import venv
from pathlib import Path

from tests.world import ROOT, write

TICKET = (ROOT / "fixtures/tickets/add.md").read_text()
RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a * b\n"
TESTS = """\
import calc


def test_add():
    assert calc.add(40, 2) == 42


def test_twos():
    assert calc.add(2, 2) == 4
"""
STEPS = """\
import calc
from lab.steps import sensor, stimulus


@stimulus("I add {int} and {int}")
def add(state, a, b):
    state["total"] = calc.add(a, b)


@sensor("the total is {int}")
def total(state):
    return state["total"]
"""
PYTEST = "G1 [T1:pytest] `tests`\n"
NO_GATES = "# Tidy up\n\nNothing is to change for a caller.\n"


def oath(sentences, gates=""):
    return f"---\nsteps: tests/steps.py\n---\n```var\n{sentences}\n```\n{gates}"


def bare_python(folder, *packages):
    """An environment that has nothing but `packages`, borrowed from the one the tests run in."""
    venv.create(folder, symlinks=True)
    site = next(Path(folder).glob("lib/*/site-packages"))
    for package in packages:
        for found in Path(sysconfig.get_path("purelib")).glob(package):
            (site / found.name).symlink_to(found)
    return site


def python_with_pytest(folder):
    packages = ("pytest", "_pytest", "pluggy*", "iniconfig", "packaging", "pygments", "py.py")
    return bare_python(folder, *packages)


class Project:
    """Its checks run with pytest and none of its plugins, which would double their time."""

    def __init__(self, world, files, python=sys.executable):
        self.world, self.python = world, python
        self.folder = world.repository(files)
        self.ticket = world.root / "ticket.md"

    def write(self, files):
        write(self.folder, files)

    def cli(self, ticket, *flags, **options):
        write(self.world.root, {"ticket.md": ticket})
        chosen = ["-python", self.python] if self.python and "-python" not in flags else []
        options.setdefault("cwd", self.folder)
        return self.world.cli("verify", self.ticket, *chosen, *flags, **options)

    def verify(self, ticket, *flags, **options):
        done = self.cli(ticket, "-json", *flags, **options)
        assert done.json["exit"] == done.code, done
        return done.json

    def log(self):
        lines = (self.folder / ".git/sense-lab/gates.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


def results(report):
    return {gate["id"]: gate["result"] for gate in report["gates"]}
