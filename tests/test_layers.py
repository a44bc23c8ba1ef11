"""The linters hold the layers: each ban fires where it should, and only there."""

import shutil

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


def test_an_import_that_runs_upwards_breaks_the_contract(world):
    shutil.copy(ROOT / "pyproject.toml", world.lab)
    shutil.copytree(ROOT / "lab", world.lab / "lab", ignore=shutil.ignore_patterns("__pycache__"))
    write(world.lab, {"lab/store/x.py": "import lab.git.command\n"})
    done = world.run(BIN / "lint-imports", "--no-cache")
    assert (done.code, "lab.store.x -> lab.git.command" in done.out) == (1, True), done
