"""An HTTP server on loopback that logs each request, and lets a test step in around the answer."""

import contextlib
import json
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

# What a hook returns to have the connection closed with no answer.
LOST = object()


class Heard(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Front(ThreadingHTTPServer):
    """`answer`, `before` and `after` each take a `Heard`, and give (status, headers, body).

    A body is bytes, or else a value to send as JSON. A hook may also give None, or LOST.
    What `before` gives is sent in place of serving the request. `after` runs once the request
    has had its effect, and what it gives is sent in place of the answer.
    """

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.site = f"http://127.0.0.1:{self.server_port}"
        self.answer = answer
        self.before = self.after = None
        self.requests, self.faults = [], []
        self.one_at_a_time = threading.Lock()

    @contextlib.contextmanager
    def running(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield self
        finally:
            self.shutdown()
            self.server_close()
        if self.faults:
            raise self.faults[0]

    def reply_to(self, request):
        self.requests.append(request)
        if self.before and (instead := self.before(request)):
            return instead
        with self.one_at_a_time:
            reply = self.answer(request)
        if self.after and (instead := self.after(request)):
            return instead
        return reply


class Exchange(BaseHTTPRequestHandler):
    def exchange(self):
        target = urlsplit(self.path)
        query = dict(parse_qsl(target.query))
        request = Heard(self.command, unquote(target.path), query, self.headers, self.read_body())
        try:
            reply = self.server.reply_to(request)
        except Exception as fault:
            # Else a fault in a hook or in the stand-in would pass for an outage.
            self.server.faults.append(fault)
            return
        if reply is not LOST:
            with contextlib.suppress(ConnectionError):
                self.send(*reply)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = exchange

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def send(self, status, headers, body):
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
            headers = {"Content-Type": "application/json; charset=utf-8", **headers}
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
