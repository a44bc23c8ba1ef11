"""Does the job that the orders name."""

import gc
import importlib
import os
import runpy
import sys
import traceback
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lab.gates.child.sense_lab_events import ORDERS, tell
else:
    from sense_lab_events import ORDERS, tell


def require(runner: str) -> None:
    """Only an installed runner counts: a `pytest.py` in the project must not stand in for it."""
    ours = list(map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    path, sys.path = sys.path, [entry for entry in sys.path if entry not in ours]
    try:
        importlib.import_module(runner)
    except Exception as error:
        absent = isinstance(error, ImportError) and error.name == runner
        fact = "is not installed" if absent else f"cannot be imported ({error})"
        remedy = "Install it there. `verify` can also take another interpreter, with -python"
        tell("unfit", why=f"{runner} {fact} in {sys.executable}. {remedy}")
        sys.exit(1)
    sys.path = path


def compile_files() -> None:
    for name in ORDERS["files"]:
        try:
            with open(name, "rb") as file:
                compile(file.read(), name, "exec", dont_inherit=True)
        except Exception as error:
            sys.stderr.write("".join(traceback.format_exception_only(type(error), error)))
            line = getattr(error, "lineno", None) or 1
            tell("broken", why=f"{name}:{line}: {getattr(error, 'msg', error)}")
    tell("done")


def run_tool() -> None:
    require(ORDERS["tool"])
    sys.argv[1:] = ORDERS["arguments"]
    runpy.run_module(ORDERS["tool"], run_name="__main__", alter_sys=True)


def run_pytest() -> None:
    # A quarter of a short run would be the collector walking pytest's own modules.
    gc.disable()
    require("pytest")
    getattr(gc, "freeze", gc.collect)()  # 3.6 has none
    gc.enable()
    sys.path.insert(0, os.getcwd())  # as `python -m pytest` does
    importlib.import_module("sense_lab_oath").offer_steps()
    sys.argv[1:] = ["-p", "sense_lab_pytest", *ORDERS["arguments"]]
    status = int(sys.modules["pytest"].main(sys.argv[1:]))
    tell("done")
    sys.exit(status)


def run_oath() -> None:
    importlib.import_module("sense_lab_oath").main()


def list_imports() -> None:
    """Where imports come from: the path, and the finders that editable installs leave."""
    packages: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            packages.update(getattr(module, "MAPPING", {}))
    for finder in sys.meta_path:
        packages.update(getattr(finder, "_redirections", {}))
    tell("imports", path=sys.path, packages=packages)


JOBS = {
    "compile": compile_files,
    "tool": run_tool,
    "pytest": run_pytest,
    "oath": run_oath,
    "imports": list_imports,
}

if __name__ == "__main__":
    tell("started")
    JOBS[ORDERS["job"]]()
