"""Stands between an arm and the subject. It counts each call, and notes what it asked and got.

    relay.py command ARGS...   run the subject's command, and end as it does
    relay.py mcp               pass stdio to and from its MCP server

The tally has one word for each event. The journal has a line for each piece of a call, written
before that piece is passed on, so a relay that is killed has lost nothing that the arm saw.

This file is copied out of the lab and run alone, so it imports the standard library only.
"""

import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import termios
import threading
import time
import tty
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn

# Compressed, because it names the subject's folder, which may be the lab's: an arm that reads or
# searches the files around it must not come upon the way to the gold.
PLAN = "relay.plan"
TALLY, JOURNAL = "tally", "journal"
CALL, UNSTARTABLE = "call", "unstartable"
LAUNCHED, ANSWERED, READY = "launched", "answered", "ready"
# Of each part of a call, and of the journal. Past half of that, parts get only the least.
PART_BYTES, LEAST_BYTES, JOURNAL_BYTES = 64 << 10, 256, 32 << 20

_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_CHUNK = 1 << 16
_CHUNKS_IN_A_PIPE = 16
_PR_SET_PDEATHSIG = 1

Message = dict[str, Any]


def _append(path: str, line: str) -> None:
    """In one write, which those of other calls cannot split. A full disk fails no call."""
    with suppress(OSError), open(path, "ab", buffering=0) as file:
        file.write(f"{line}\n".encode())


def _count(state: str, event: str) -> None:
    _append(os.path.join(state, TALLY), event)


class JournalEntry:
    """One call, as it is written down."""

    def __init__(self, state: str, **asked: object) -> None:
        self.journal, self.key = os.path.join(state, JOURNAL), os.urandom(8).hex()
        self.started, self.sizes = time.monotonic(), Counter[str]()
        self.used = os.path.getsize(self.journal) if os.path.isfile(self.journal) else 0
        self.room = PART_BYTES if self.used < JOURNAL_BYTES // 2 else LEAST_BYTES
        _count(state, CALL)
        for part, value in asked.items():
            self.add(part, json.dumps(value).encode())

    def add(self, part: str, data: bytes) -> None:
        room = self.room - self.sizes[part]
        self.sizes[part] += len(data)
        if room >= 0:
            self._write(part=part, data=data[:room].decode("latin-1"), size=self.sizes[part])

    def end(self, status: int | None = None) -> None:
        seconds = round(time.monotonic() - self.started, 3)
        self._write(seconds=seconds, exit=status, sizes=self.sizes)

    def _write(self, **piece: object) -> None:
        if self.used < JOURNAL_BYTES:
            _append(self.journal, json.dumps({"call": self.key, **piece}))


class CommandRelay:
    """The subject's command, with the arm's own stdin. `outlets` maps its streams to the arm's."""

    def __init__(self, argv: list[str], entry: JournalEntry) -> None:
        self.entry = entry
        self.outlets: dict[int, int] = {}
        # Under `2>&1` one stream serves for both, which keeps their order.
        is_joined = os.path.sameopenfile(1, 2)
        stderr = subprocess.STDOUT if is_joined else self._stand_in_for(2)
        stdout = self._stand_in_for(1)
        self.child = subprocess.Popen(
            argv, stdout=stdout, stderr=stderr, close_fds=False, preexec_fn=_die_with_parent
        )
        os.close(stdout)
        _let_go(0)
        if is_joined:
            _let_go(2)
        else:
            os.close(stderr)
        _on_signals(self._pass_on)

    def run(self) -> NoReturn:
        while self.outlets and self.child.poll() is None:
            self._pump(0.05)
        self.child.wait()
        for _ in range(_CHUNKS_IN_A_PIPE):
            self._pump(0)
        # It has left a process behind that holds its streams. The arm must not wait for that one.
        if self.outlets and os.fork() == 0:
            while self.outlets:
                self._pump(None)
            os._exit(0)
        self._end()

    def _stand_in_for(self, outlet: int) -> int:
        if os.isatty(outlet):
            ours, its = os.openpty()
            tty.setraw(its)
            termios.tcsetwinsize(its, termios.tcgetwinsize(outlet))
        else:
            ours, its = os.pipe()
        self.outlets[ours] = outlet
        return its

    def _pump(self, patience: float | None) -> None:
        for source in select.select(list(self.outlets), [], [], patience)[0]:
            outlet, data = self.outlets[source], b""
            with suppress(OSError):  # a terminal ends with an error
                data = os.read(source, _CHUNK)
            if data:
                self.entry.add("stdout" if outlet == 1 else "stderr", data)
            # Once the reader has gone, as `head` does, the subject's next write fails too.
            if not (data and _deliver(outlet, data)):
                del self.outlets[source]
                os.close(source)
                _let_go(outlet)

    def _pass_on(self, number: int, _frame: object) -> None:
        self.child.send_signal(number)
        # The sender may have stopped reading, and must not be kept waiting by a write.
        signal.signal(signal.SIGALRM, self._end_if_over)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)

    def _end_if_over(self, _number: int, _frame: object) -> None:
        if self.child.poll() is not None:
            self._end()

    def _end(self) -> NoReturn:
        self.entry.end(self.child.returncode)
        _end_as(self.child.returncode)


def _end_as(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to remove
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


def _on_signals(handler: Callable[[int, object], None]) -> None:
    for name in _PASSED_ON:
        signal.signal(signal.Signals[name], handler)


def _die_with_parent() -> None:
    """SIGKILL cannot be passed on."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _let_go(stream: int) -> None:
    """The other end of a pipe waits for everyone who holds it, and that should be the subject."""
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), stream)


def _deliver(outlet: int, data: bytes) -> bool:
    while data:
        try:
            data = data[os.write(outlet, data) :]
        except BlockingIOError:
            select.select([], [outlet], [])
        except OSError:
            return False
    return True


class ServerRelay:
    """The subject's MCP server. It is ready once the agent has been told of its tools."""

    def __init__(self, argv: list[str], state: str) -> None:
        self.state = state
        self.calls: dict[str, JournalEntry] = {}
        # The requests whose answers give the agent no tools, and those that it has given up on.
        self.idle: set[str] = set()
        self.reached: set[str] = set()
        self._reach(LAUNCHED)
        self.server = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=_die_with_parent
        )
        _on_signals(lambda number, _frame: self.server.send_signal(number))

    def run(self) -> NoReturn:
        assert self.server.stdout
        threading.Thread(target=self._forward, args=(self.server.stdin,), daemon=True).start()
        with self.server.stdout as replies:
            for line in replies:
                events = [event for reply in _messages(line) for event in self._hear(reply)]
                if not _deliver(1, line):
                    break
                for event in events:
                    self._reach(event)
        _end_as(self.server.wait())

    def _forward(self, server: IO[bytes]) -> None:
        # Not sys.stdin: the interpreter cannot shut down while a thread holds that one's lock.
        with suppress(BrokenPipeError), open(0, "rb", closefd=False) as client, server:
            for line in client:
                for message in _messages(line):
                    self._ask(message)
                server.write(line)
                server.flush()

    def _ask(self, message: Message) -> None:
        method, key = message.get("method"), repr(message.get("id"))
        params = message["params"] if isinstance(message.get("params"), dict) else {}
        if method == "tools/call":
            asked = {"tool": params.get("name"), "arguments": params.get("arguments")}
            self.calls[key] = JournalEntry(self.state, **asked)
        if method in ("tools/list", "tools/call"):
            self.idle.discard(key)
        elif method == "notifications/cancelled":
            self.idle.add(repr(params.get("requestId")))
        elif method:
            self.idle.add(key)

    def _hear(self, message: Message) -> list[str]:
        """What the message shows of the server, once it is delivered."""
        if "method" in message:
            return []
        key, part = repr(message.get("id")), "result" if "result" in message else "error"
        was_idle = key in self.idle
        self.idle.discard(key)
        if entry := self.calls.pop(key, None):
            entry.add(part, json.dumps(message.get(part)).encode())
            entry.end()
        elif part == "error":
            return []
        return [ANSWERED] if was_idle else [ANSWERED, READY]

    def _reach(self, event: str) -> None:
        if event not in self.reached:
            self.reached.add(event)
            _count(self.state, event)


def _messages(line: bytes) -> list[Message]:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        return []
    return [item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict)]


def main(mode: str, args: list[str]) -> NoReturn:
    # A stream that the arm has closed must not lend its number to a file.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    with open(os.path.join(os.path.dirname(__file__), PLAN), "rb") as file:
        plan = json.loads(zlib.decompress(file.read()))
    argv, state = plan[mode] + args, plan["state"]
    os.environ["HOME"] = plan["home"]  # where the subject's setup may have left its index
    relay: ServerRelay | CommandRelay
    try:
        if mode == "mcp":
            relay = ServerRelay(argv, state)
        else:
            relay = CommandRelay(argv, JournalEntry(state, argv=[plan["name"], *args]))
    except OSError as error:
        print(f"The tool could not be started: {error.strerror}.", file=sys.stderr)
        _count(state, UNSTARTABLE)
        sys.exit(127)
    relay.run()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
