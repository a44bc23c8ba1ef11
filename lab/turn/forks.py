"""Turns on this machine, each in a fork."""

import importlib
import os
import selectors
import socket
import traceback
from contextlib import suppress

from lab.store.lab import Lab
from lab.turn.worker import Ended, heard, serve_turn


class Local:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.children: dict[socket.socket, tuple[str, int]] = {}
        importlib.import_module("lab.turn.launcher")  # once here, not once in every fork

    def start(self, repo: str) -> None:
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                for end in (ours, *self.children):
                    end.close()
                serve_turn(self.lab, repo, theirs.fileno())
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        theirs.close()
        self.children[ours] = repo, pid

    def wait(self, seconds: float) -> list[Ended]:
        with selectors.PollSelector() as selector:
            for end in self.children:
                selector.register(end, selectors.EVENT_READ)
            ready = {key.fileobj for key, _ in selector.select(seconds)}
        return [self._collect(end) for end in list(self.children) if end in ready]

    def close(self) -> None:
        for end in self.children:
            with suppress(OSError):
                end.shutdown(socket.SHUT_WR)
        for end in list(self.children):
            self._collect(end)

    def _collect(self, end: socket.socket) -> Ended:
        repo, pid = self.children.pop(end)
        with end, end.makefile("rb") as answer:
            ended = heard(repo, answer.read())
        os.waitpid(pid, 0)
        return ended
