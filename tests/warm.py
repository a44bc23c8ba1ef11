"""`sense-lab` in a fork of an interpreter that has already imported it.

Most of a short command's time goes to imports. The fork is a real process with its own folder,
variables and streams, and whatever it starts is started as usual, with two exceptions: a phase of
the lab's own and a gate's Python script are forks too (tests/detour.py). Those are no descendants
of their wardens, so a test that signals one, or counts what it leaves, must use `World.run` or
`World.start`.
"""

import atexit
import os
import pkgutil
import re
import socket
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from tests import detour, forks, relay

ROOT = Path(__file__).parent.parent


def suits(env):
    return detour.read_at_start(env) == detour.LAB_ENV


def run(argv, cwd, env):
    """Like `subprocess.run`, with empty input and both outputs captured."""
    with open(os.devnull) as nothing, TemporaryFile() as out, TemporaryFile() as err:
        streams = [file.fileno() for file in (nothing, out, err)]
        code = relay.ask(detour.lab_address(_servers()), argv, str(cwd), env, streams)
        return subprocess.CompletedProcess(argv, code, _text(out), _text(err))


def program():
    """The words for a `sense-lab` that is no fork itself, but whose phases are."""
    return sys.executable, "-P", detour.__file__, _servers()


def serve_gates(python):
    """From now on, a gate's script that is to run in this interpreter gets a fork."""
    _serve_gates(python, _servers())


def _text(file):
    file.seek(0)
    return file.read().decode(errors="replace")


@cache
def _servers():
    """Starts those of this interpreter, and gives the folder that holds every server's socket."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    _start(sys.executable, __name__, detour.lab_address(folder.name), detour.LAB_ENV)
    _serve_gates(sys.executable, folder.name)
    return folder.name


def _serve_gates(python, servers):
    _start(python, "tests.warm_gate", detour.gate_address(servers, python), detour.GATE_ENV)


def _start(python, module, address, env):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as requests:
        requests.bind(address)
        process = subprocess.Popen(
            [python, "-m", module, str(requests.fileno()), os.path.dirname(address)],
            cwd=ROOT,
            env=env,
            stdin=subprocess.PIPE,
            pass_fds=[requests.fileno()],
        )
        atexit.register(process.communicate)  # the end of its input ends it


def _warm_up():
    from lab.cli.dispatch import PHASE_VERBS, VERBS
    from lab.fleet.message import commit_message
    from lab.store.plansets import SHIPPED, load_plans, set_names
    from lab.store.settings import FORGE_TOKEN, parse_settings

    for verb in (*VERBS, *PHASE_VERBS):
        import_module(f"lab.cli.{verb.replace('-', '_')}")
    for package in map(import_module, ("lab.fleet.phases", "lab.bench.phases")):
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    for name in set_names(SHIPPED):
        load_plans(SHIPPED / name)
    import_module("lab.views.live")
    # These leave their patterns compiled.
    re.compile(FORGE_TOKEN)
    parse_settings(b"{model: a, env: {A: b}, pass_env: [B]}", "warm-up")
    commit_message("title", "purpose", ["account"], "repo")


if __name__ == "__main__":
    del sys.path[0]  # as with -P
    from lab.cli.main import main

    servers = sys.argv[2]
    os.chdir(servers)  # a set is cached by its path from here
    _warm_up()
    detour.install(servers)
    forks.serve(main)
