"""A model server on loopback that speaks enough of Anthropic's and OpenAI's protocols.

    stand_in.py SCRIPT LOG COMMAND...

serves SCRIPT while COMMAND runs, and appends each request to LOG. The tests start it in a network
namespace of its own, so the port is free and nothing else can be reached.

SCRIPT is a JSON list of replies. The number of tool results in a request picks the reply, and the
last one repeats, so the server keeps no state:

    {"shell": "ls"}    {"tool": "Write", "input": {...}}    {"text": "Done."}    {"silence": 600}
    {"status": 429, "error": {"type": "rate_limit_error", "message": "..."}, "headers": {...}}
    {"error": {...}}, which breaks off a reply that has begun
    {"text": "No.", "stop": "refusal"}    {"patch": "*** Begin Patch..."}

A reply's `written` says how many of its fresh tokens went into the cache. A request that offers
no tools, as one for a summary does, gets the last reply.
"""

import base64
import json
import re
import struct
import subprocess
import sys
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8642
URL = f"http://127.0.0.1:{PORT}"
# What every reply reports. INPUT includes CACHED.
INPUT, CACHED, OUTPUT = 1000, 400, 50


def tool_call(reply, tools):
    """The name and arguments of the call that `reply` asks for, in this CLI's words."""
    for name in tools:
        if "tool" in reply and name.rpartition("_")[2] == reply["tool"]:
            return name, reply.get("input", {})
    reply = {"shell": "echo no such tool"} | reply
    if "exec_command" in tools:
        return "exec_command", {"cmd": reply["shell"], "yield_time_ms": 30000}
    return "Bash" if "Bash" in tools else "bash", {"command": reply["shell"], "description": "run"}


def messages_events(request, reply, turn):
    if "text" in reply:
        block, stop = {"type": "text", "text": ""}, reply.get("stop", "end_turn")
        delta = {"type": "text_delta", "text": reply["text"]}
    else:
        name, arguments = tool_call(reply, [tool["name"] for tool in request["tools"]])
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": {}}
        delta, stop = (
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
            "tool_use",
        )
    written = reply.get("written", 0)
    usage = {"input_tokens": INPUT - CACHED - written, "output_tokens": 1}
    usage |= {"cache_read_input_tokens": CACHED, "cache_creation_input_tokens": written}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "content": []}
    model = request.get("model", "named-in-the-path")
    yield "message_start", {"message": message | {"model": model, "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT}}
    yield "message_stop", {}


def responses_events(request, reply, turn):
    item = {"id": f"item_{turn}", "status": "completed"}
    if "text" in reply:
        content = [{"type": "output_text", "text": reply["text"], "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    elif "patch" in reply:
        item |= {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": "apply_patch"}
        item |= {"input": reply["patch"]}
    else:
        spaces = {
            member.get("name", ""): tool["name"] if "tools" in tool else None
            for tool in request.get("tools", [])
            for member in tool.get("tools", [tool])
        }
        # For its own models, Codex lists its tools elsewhere, and takes these calls all the same.
        spaces = spaces or {"exec_command": None, reply.get("tool", ""): reply.get("namespace")}
        name, arguments = tool_call(reply, list(spaces))
        item |= {"type": "function_call", "call_id": f"call_{turn}", "name": name}
        item |= {"arguments": json.dumps(arguments)}
        item |= {"namespace": spaces[name]} if spaces.get(name) else {}
    response = {"id": f"resp_{turn}", "created_at": 1, "model": request["model"]}
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    usage["input_tokens_details"]["cache_write_tokens"] = reply.get("written", 0)
    yield "response.created", {"response": response}
    yield "response.output_item.added", {"output_index": 0, "item": item}
    if "text" in reply:
        yield "response.output_text.delta", {"item_id": item["id"], "delta": reply["text"]}
    yield "response.output_item.done", {"output_index": 0, "item": item}
    yield "response.completed", {"response": response | {"usage": usage}}


BEDROCK, VERTEX = "invoke-with-response-stream", "streamRawPredict"
PROTOCOLS = dict.fromkeys(("messages", BEDROCK, VERTEX), messages_events)
PROTOCOLS["responses"] = responses_events


def bedrock_frame(event):
    """One message of AWS's binary event stream."""
    fields = {b":message-type": b"event", b":event-type": b"chunk"}
    head = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
        for name, value in fields.items()
    )
    body = json.dumps({"bytes": base64.b64encode(event.encode()).decode()}).encode()
    frame = struct.pack(">II", 16 + len(head) + len(body), len(head))
    for part in (b"", head + body):
        frame += part + struct.pack(">I", zlib.crc32(frame + part))
    return frame


def tool_results(request):
    blocks = list(request.get("input", []))
    for message in request.get("messages", []):
        blocks += message["content"] if isinstance(message["content"], list) else []
    return sum(block.get("type", "").endswith(("tool_result", "call_output")) for block in blocks)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.note("")
        self.answer(426 if self.headers.get("Upgrade") else 404, "{}")

    do_CONNECT = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        self.note(body)
        verb = re.split("[/:]", self.path.partition("?")[0])[-1]
        events = PROTOCOLS.get(verb)
        if not events:
            return self.answer(404, "{}")
        request, script = json.loads(body), self.server.script
        turn = tool_results(request)
        is_aside = events is messages_events and not request.get("tools")
        reply = script[-1 if is_aside else min(turn, len(script) - 1)]
        if "silence" in reply:
            return time.sleep(reply["silence"])
        if "status" in reply:
            error = json.dumps({"type": "error", "error": reply["error"]})
            return self.answer(reply["status"], error, reply.get("headers", {}))
        said = events(request, reply, turn)
        if "error" in reply:
            failed = {"response": {"status": "failed"} | reply, "sequence_number": 1}
            last = ("response.failed", failed) if verb == "responses" else ("error", reply)
            said = next(events(request, {"text": ""}, turn)), last
        rows = [(kind, json.dumps({"type": kind, **data})) for kind, data in said]
        if verb == BEDROCK:
            frames = b"".join(bedrock_frame(data) for _, data in rows)
            return self.answer(200, frames, {"Content-Type": "application/vnd.amazon.eventstream"})
        lines = "".join(f"event: {kind}\ndata: {data}\n\n" for kind, data in rows)
        return self.answer(200, lines, {"Content-Type": "text/event-stream"})

    def answer(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def note(self, body):
        login = self.headers.get("x-api-key") or self.headers.get("Authorization", "")
        row = {"path": self.path, "login": login.removeprefix("Bearer "), "body": body}
        row["headers"] = {name.lower(): value for name, value in self.headers.items()}
        with open(self.server.log, "ab", buffering=0) as log:
            log.write(json.dumps(row).encode() + b"\n")

    def handle(self):
        with suppress(ConnectionError):  # a CLI may hang up at any time
            super().handle()

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.log = json.loads(Path(sys.argv[1]).read_text()), sys.argv[2]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[3:]))
