"""`sense-lab` in a fork of an interpreter that has already imported it.

Most of a short command's time goes to imports. The fork is a real process with its own folder,
variables and streams, and whatever it starts is started as usual, with one exception: where it
would start `sense-lab` itself for a phase, it starts tests/relay.py, which asks for another fork.
That one is no descendant of its warden, so a test that signals a phase of the lab's own, or lets
it meet its wall, must use `World.run` or `World.start`.
"""

import atexit
import gc
import marshal
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from tests import relay

LANG = "C.UTF-8"
SECONDS = 200


def suits(env):
    """Python reads its own variables and the locale only as it starts."""
    early = {name: env[name] for name in env if name.startswith(("PYTHON", "LC_", "LANG"))}
    return early == {"LANG": LANG}


def run(argv, cwd, env):
    """Like `subprocess.run`, with empty input and both outputs captured."""
    with open(os.devnull) as nothing, TemporaryFile() as out, TemporaryFile() as err:
        streams = [file.fileno() for file in (nothing, out, err)]
        code = relay.ask(_server(), argv, str(cwd), env, streams)
        return subprocess.CompletedProcess(argv, code, _text(out), _text(err))


def _text(file):
    file.seek(0)
    return file.read().decode(errors="replace")


@cache
def _server():
    """Starts it, and gives its address."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as requests:
        requests.bind(f"{folder.name}/warm")
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(requests.fileno())],
            cwd=Path(__file__).parent.parent,
            env={"LANG": LANG},
            stdin=subprocess.PIPE,
            pass_fds=[requests.fileno()],
        )
        atexit.register(process.communicate)  # the end of its input ends it
        return requests.getsockname()


def _warm_up():
    from lab.cli.dispatch import PHASE_VERBS, VERBS
    from lab.store.plansets import SHIPPED, load_plans, set_names

    for verb in (*VERBS, *PHASE_VERBS):
        import_module(f"lab.cli.{verb.replace('-', '_')}")
    for package in map(import_module, ("lab.fleet.phases", "lab.bench.phases")):
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    for name in set_names(SHIPPED):
        load_plans(SHIPPED / name)


def _relay_phases(address):
    """Only where a fork is as good as a new interpreter: not in the sandbox, for one."""
    from lab.process import supervisor, warden

    def keep_watch(command, *pipes):
        if command.argv[:4] == (sys.executable, "-P", "-m", "lab") and suits(command.env):
            argv = (sys.executable, "-IS", relay.__file__, address, *command.argv[3:])
            command = command._replace(argv=argv)
        return warden.keep_watch(command, *pipes)

    supervisor.keep_watch = keep_watch


def _serve(requests):
    """Returns only in a fork, with the request and the streams of the command that it is to be."""
    ended, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    askers = {}
    while True:
        ready = select.select([sys.stdin, requests, ended, *askers.values()], [], [])[0]
        for pid in [pid for pid, asker in askers.items() if asker in ready]:
            os.kill(pid, signal.SIGTERM)  # its test ran out of time, or its relay was killed
            askers.pop(pid).close()
        if sys.stdin in ready:
            sys.exit()
        if ended in ready:
            ended.recv(4096)
            _answer(askers)
        if requests in ready:
            request, (*streams, asker), *_ = socket.recv_fds(requests, 1 << 18, 4)
            askers[pid := os.fork()] = socket.socket(fileno=asker)
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for end in (requests, ended, bell, *askers.values()):
                    end.close()
                return *marshal.loads(request), streams
            for fd in streams:
                os.close(fd)


def _answer(askers):
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            if asker := askers.pop(child[0], None):
                with asker, suppress(BrokenPipeError):
                    asker.send(str(os.waitstatus_to_exitcode(child[1])).encode())


def _become(argv, cwd, env, streams):
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
        os.close(fd)
    # The old ones remember what kind of file they were opened on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.update(env)
    sys.argv = argv
    signal.alarm(SECONDS)


if __name__ == "__main__":
    del sys.path[0]  # as with -P
    from lab.cli.main import main

    requests = socket.socket(fileno=int(sys.argv[1]))
    os.chdir(Path(requests.getsockname()).parent)  # a set is cached by its path from here
    _warm_up()
    _relay_phases(requests.getsockname())
    gc.freeze()
    _become(*_serve(requests))
    try:
        main()
    except SystemExit as end:  # taking every module apart would cost more than most commands
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(end.code or 0)
