"""The linters hold the layers: each ban fires where it should, and only there."""

import re
import shutil
from collections import Counter

import pytest

from tests.world import BIN, ROOT, write

SPAWNS = (
    "import subprocess",
    "import os\nos.system('x')",
    "from os import fork",
    "import os\nos.execv",
)


@pytest.mark.parametrize("source", [*SPAWNS, "import time", "from datetime import datetime"])
def test_the_deciding_layers_can_neither_spawn_nor_read_the_clock(world, source):
    shutil.copy(ROOT / "ruff.toml", world.lab)
    deciding = ["lab/core/x.py", "lab/crank.py", "lab/formats/x.py", "lab/store/x.py"]
    write(world.lab, dict.fromkeys([*deciding, "lab/process/x.py"], source + "\n"))
    done = world.run(BIN / "ruff", "check", "--no-cache", "--output-format=concise", ".")
    assert (
        sorted(line.split(":")[0] for line in done.out.splitlines() if "TID251" in line) == deciding
    )


def test_an_import_that_runs_upwards_or_out_of_its_room_breaks_a_contract(world):
    shutil.copy(ROOT / "pyproject.toml", world.lab)
    shutil.copytree(ROOT / "lab", world.lab / "lab", ignore=shutil.ignore_patterns("__pycache__"))
    strays = {"store": "lab.git.command", "bench": "lab.gates.site"}
    strays |= {"fleet": "subprocess", "views": "click"}
    write(world.lab, {f"lab/{room}/x.py": f"import {name}\n" for room, name in strays.items()})
    done = world.run(BIN / "lint-imports", "--no-cache")
    assert done.code == 1, done
    assert [
        room for room, name in strays.items() if f"lab.{room}.x -> {name}" not in done.out
    ] == []


def test_no_two_classes_share_a_name():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("lab/**/*.py"))
    names = Counter(re.findall(r"(?m)^class (\w+)", source))
    assert names["Attempt"] == 1
    assert [name for name, times in names.items() if times > 1] == []


def test_the_architecture_page_names_every_package_and_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`(?!lab/)(\w+/[\w/]+\.py)`", page)
    assert [path for path in named if not (ROOT / "lab" / path).exists()] == []
    packages = {path.parent.name for path in ROOT.glob("lab/*/__init__.py")}
    assert packages == {path.partition("/")[0] for path in named}
