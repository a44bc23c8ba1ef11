"""Has tests/forks.py run a command, with this process's folder, variables and streams.

As a program it waits in the command's place, so it imports only what costs nothing.
"""

import _socket
import marshal
import posix
import sys


def ask(address, argv, cwd, env, streams):
    """The command's exit code, or minus the signal that ended it."""
    post = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    answer, theirs = _socket.socketpair()
    try:
        fds = b"".join(fd.to_bytes(4, sys.byteorder) for fd in (*streams, theirs.fileno()))
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, fds)
        post.sendmsg([marshal.dumps((argv, cwd, env))], [rights], 0, address)
        theirs.close()
        return int(answer.recv(16))
    finally:
        for end in (post, answer, theirs):
            end.close()


if __name__ == "__main__":
    code = ask(sys.argv[1], sys.argv[2:], posix.getcwd(), posix.environ, (0, 1, 2))
    if code < 0:
        posix.kill(posix.getpid(), -code)
    posix._exit(code)
