"""Has the lab start tests/relay.py in place of an interpreter for which a warm fork can stand in.

As a program it is `sense-lab` in a process of its own, which starts its phases that way.
"""

import os
import sys
from pathlib import Path
from zlib import crc32

from lab.cli.main import main
from lab.process import supervisor, warden

RELAY = (sys.executable, "-IS", str(Path(__file__).with_name("relay.py")))
LAB_ENV = {"LANG": "C.UTF-8"}
GATE_ENV = LAB_ENV | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}


def read_at_start(env):
    """Python reads its own variables and the locale only as it starts."""
    return {name: env[name] for name in env if name.startswith(("PYTHON", "LC_", "LANG"))}


def lab_address(servers):
    return f"{servers}/lab"


def gate_address(servers, python):
    return f"{servers}/{crc32(os.fsencode(python))}"


def install(servers):
    """`servers` is the folder of their sockets."""

    def keep_watch(command, *pipes):
        return warden.keep_watch(command._replace(argv=_relayed(command, servers)), *pipes)

    supervisor.keep_watch = keep_watch


def _relayed(command, servers):
    """Only where a fork is as good as a new interpreter: not in the sandbox, for one."""
    argv, early = command.argv, read_at_start(command.env)
    if argv[:4] == (sys.executable, "-P", "-m", "lab") and early == LAB_ENV:
        return *RELAY, lab_address(servers), *argv[3:]
    is_script = len(argv) == 2 and argv[1].endswith("/sense_lab_main.py")
    address = gate_address(servers, argv[0])
    if is_script and early == GATE_ENV and os.path.exists(address):
        return *RELAY, address, *argv[1:]
    return argv


if __name__ == "__main__":
    install(sys.argv.pop(1))
    main()
