"""Turns on this machine, each in a fork."""

import os
import socket
import traceback
from contextlib import suppress
from multiprocessing import connection

from lab.crank import Turn
from lab.store.state import State
from lab.turn.progress import Tell
from lab.turn.worker import heard, serve_turn


class Forks:
    width: int | None = 1

    def __init__(self, tell: Tell) -> None:
        self.tell = tell
        self.children: dict[socket.socket, tuple[State, int]] = {}

    def start(self, state: State) -> None:
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                for end in (ours, *self.children):
                    end.close()
                serve_turn(state.lab, state.repo, state.edition, theirs.fileno(), self.tell)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        theirs.close()
        self.children[ours] = state, pid

    def wait(self, seconds: float) -> list[Turn]:
        ready = connection.wait(list(self.children), seconds)
        return [self._collect(end) for end in list(self.children) if end in ready]

    def close(self) -> None:
        """Interrupt the turns that are left, and wait for their records."""
        for end in self.children:
            with suppress(OSError):
                end.shutdown(socket.SHUT_WR)
        for end in list(self.children):
            self._collect(end)

    def _collect(self, end: socket.socket) -> Turn:
        state, pid = self.children.pop(end)
        with end, end.makefile("rb") as file:
            answer = file.read()
        os.waitpid(pid, 0)
        return heard(state, answer)
