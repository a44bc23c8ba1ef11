"""The server of an interpreter that has done its imports: it forks once for each command.

It needs only the standard library, and ends with its input. tests/relay.py is its client.
"""

import atexit
import gc
import io
import marshal
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

SECONDS = 200


def serve(main):
    """Each fork calls `main`, with its command's words, folder, variables and streams."""
    gc.freeze()
    _become(*_fork_on_request(socket.socket(fileno=int(sys.argv[1]))))
    code = 0
    try:
        main()
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        code = end.code
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # taking every module apart would cost more than most commands


def _fork_on_request(requests):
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
    sys.stdout = sys.__stdout__ = _reopened(sys.stdout)
    sys.stderr = sys.__stderr__ = _reopened(sys.stderr)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update({os.fsdecode(name): os.fsdecode(env[name]) for name in env})
    sys.argv = argv
    signal.alarm(SECONDS)


def _reopened(old):
    buffer = os.fdopen(old.fileno(), "wb", 0 if old.write_through else -1, closefd=False)
    return io.TextIOWrapper(
        buffer, old.encoding, old.errors, None, old.line_buffering, old.write_through
    )
