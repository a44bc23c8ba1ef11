"""Stands between an arm and the subject, and writes a line to the tally for each call.

    relay.py command ARGS...   become the subject's command
    relay.py mcp               pass stdio to and from its MCP server

This file is copied out of the lab and run alone, so it imports the standard library only.
"""

import json
import os
import signal
import sys
import zlib
from contextlib import suppress
from typing import IO, Any

# Compressed, because it names the subject's folder, which may be the lab's: an arm that reads or
# searches the files around it must not come upon the way to the gold.
PLAN = "relay.plan"
CALL, UNSTARTABLE, LAUNCHED, ANSWERED = "call", "unstartable", "launched", "answered"


def _note(tally: str, event: str) -> None:
    with open(tally, "a") as file:
        file.write(event + "\n")


def _messages(line: bytes) -> list[dict[str, Any]]:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        return []
    return [item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict)]


def _forward_requests(server: IO[bytes], tally: str) -> None:
    # Not sys.stdin: the interpreter cannot shut down while a thread holds that one's lock.
    with suppress(BrokenPipeError), open(0, "rb", closefd=False) as client, server:
        for line in client:
            for message in _messages(line):
                if message.get("method") == "tools/call":
                    _note(tally, CALL)
            server.write(line)
            server.flush()


def _serve(argv: list[str], tally: str) -> int:
    import subprocess
    import threading

    _note(tally, LAUNCHED)
    server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=_forward_requests, args=(server.stdin, tally), daemon=True).start()
    answered = False
    with suppress(BrokenPipeError):
        for line in server.stdout or ():
            if not answered and any("result" in message for message in _messages(line)):
                answered = True
                _note(tally, ANSWERED)
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    return server.wait()


def main(mode: str, args: list[str]) -> int:
    with open(os.path.join(os.path.dirname(__file__), PLAN), "rb") as file:
        plan = json.loads(zlib.decompress(file.read()))
    argv, tally = plan[mode] + args, plan["tally"]
    os.environ["HOME"] = plan["home"]  # where the subject's setup may have left its index
    try:
        if mode == "mcp":
            return _serve(argv, tally)
        _note(tally, CALL)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(argv[0], argv)
    except OSError as error:
        print(f"The tool could not be started: {error.strerror}.", file=sys.stderr)
        _note(tally, UNSTARTABLE)
        return 127


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
