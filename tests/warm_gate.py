"""A gate's script in a fork of an interpreter that has imported pytest and nothing of a project."""

import os
import runpy
import sys
from importlib import import_module

from tests.forks import serve

# What pytest and the script would import later.
LATE = ("unittest", "pdb", "pkgutil", "email.parser", "decimal")


def run_script():
    os.setsid()  # as its warden would have it
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    del sys.path[0], sys.modules["tests"], sys.modules["tests.forks"]  # a project has its own
    for name in import_module("_pytest.config").default_plugins:
        import_module(f"_pytest.{name}")
    for name in ("pytest", *LATE):
        import_module(name)
    serve(run_script)
