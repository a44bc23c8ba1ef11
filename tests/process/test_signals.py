"""A signal can arrive where Python will not pass its exception on as it is."""

import subprocess
import sys

import pytest

PROGRAM = """\
import signal
from lab.cli import dispatch
from lab.cli.main import main
from lab.process import signals

def stop(*_):
    signal.raise_signal(signal.SIGTERM)

class Field:
    __set_name__ = stop

class Garbage:
    __del__ = stop

def run(_):
    {verb}
    return 0

dispatch.run = run
main()
"""


@pytest.mark.parametrize(
    "verb",
    [
        pytest.param("type('Late', (), {'field': Field()})", id="while a class is defined"),
        pytest.param("Garbage(); signals.check()", id="in a finaliser"),
        pytest.param("Garbage(); stop()", id="in a finaliser, and then again"),
    ],
)
def test_a_signal_stops_the_lab_with_its_code_and_one_line(world, verb):
    ended = world.run(sys.executable, "-c", PROGRAM.format(verb=verb))
    assert ended.code == 143
    assert ended.err.startswith("Interrupted by SIGTERM.")
    assert len(ended.err.splitlines()) == 1


def test_a_fault_without_a_signal_is_not_hidden(world):
    verb = "Garbage.__del__ = lambda _: [][0]; Garbage(); 1 / 0"
    program = [sys.executable, "-c", PROGRAM.format(verb=verb)]
    # Not `world.run`, which refuses a traceback.
    ended = subprocess.run(program, env=world.env, capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert "IndexError" in ended.stderr
    assert "ZeroDivisionError" in ended.stderr


@pytest.mark.parametrize(
    "hook",
    [
        "made = os.mkdir; os.mkdir = lambda *words: (made(*words), stop())",
        "gone = folders.remove; folders.remove = lambda path: (stop(), gone(path))",
    ],
)
@pytest.mark.parametrize("folder", ["folders.temporary()", "environment.scratch()"])
def test_a_signal_as_a_temporary_folder_comes_or_goes_leaves_none(world, hook, folder):
    imports = "import os; from lab.process import environment, folders"
    verb = f"{imports}; {hook}\n    with {folder}: pass"
    ended = world.run(sys.executable, "-c", PROGRAM.format(verb=verb))
    assert (ended.code, list(world.tmp.iterdir())) == (143, [])
