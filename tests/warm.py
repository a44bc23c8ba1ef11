"""`sense-lab` in a fork of an interpreter that has already imported it.

Most of a short command's time goes to imports. The fork is a real process with its own folder,
variables and streams, nothing in it is patched, and whatever it starts is started as usual.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from tempfile import TemporaryFile

LANG = "C.UTF-8"
SECONDS = 200


def suits(env):
    """Python reads its own variables and the locale only as it starts."""
    early = {name: env[name] for name in env if name.startswith(("PYTHON", "LC_", "LANG"))}
    return early == {"LANG": LANG}


def run(argv, cwd, env):
    """Like `subprocess.run`, with empty input and both outputs captured."""
    request = json.dumps([argv, str(cwd), env]).encode()
    answer, theirs = socket.socketpair()
    with answer, TemporaryFile() as out, TemporaryFile() as err:
        with theirs:
            socket.send_fds(_server(), [request], [out.fileno(), err.fileno(), theirs.fileno()])
        code = int(answer.recv(16))
        return subprocess.CompletedProcess(argv, code, _text(out), _text(err))


def _text(file):
    file.seek(0)
    return file.read().decode(errors="replace")


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env={"LANG": LANG},
            stdin=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.communicate)  # the end of its input ends it
    return ours


def _serve(requests):
    """Returns only in a fork, which is then set up to be the command."""
    while sys.stdin not in select.select([requests, sys.stdin], [], [])[0]:
        request, (out, err, answer), *_ = socket.recv_fds(requests, 1 << 18, 3)
        pid = os.fork()
        if pid == 0:
            os.dup2(out, 1)
            os.dup2(err, 2)
            requests.close()
        else:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            with suppress(BrokenPipeError):  # the test ran out of time
                os.write(answer, str(code).encode())
        for fd in (out, err, answer):
            os.close(fd)
        if pid == 0:
            return json.loads(request)
    sys.exit()


def _become(argv, cwd, env):
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.chdir(cwd)
    os.environ.update(env)
    sys.argv = argv
    signal.alarm(SECONDS)


if __name__ == "__main__":
    from lab.cli.dispatch import VERBS
    from lab.cli.main import main

    for verb in VERBS:
        import_module(f"lab.cli.{verb}")
    gc.freeze()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
    main()
