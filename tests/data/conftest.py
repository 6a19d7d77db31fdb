import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.headers.append(self.headers)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        if self.server.refusals:
            status, headers = self.server.refusals.pop(0)
            self.answer(status, headers, b"")
        elif not self.server.has_ranges:
            self.answer(200, {}, body)
        elif "Range" not in self.headers:
            self.answer(200, {"Accept-Ranges": "bytes"}, body)
        elif (start := int(self.headers["Range"][6:-1])) < len(body):
            span = f"bytes {start}-{len(body) - 1}/{len(body)}"
            self.answer(206, {"Content-Range": span}, body[start:])
        else:
            self.answer(416, {}, b"")

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        is_cut = len(self.server.requests) <= self.server.cuts
        self.wfile.write(body[: len(body) // 2] if is_cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A web server on loopback that serves ``files`` and cuts its first ``cuts`` answers.

    It first gives any ``refusals``. The client's pauses are noted in ``waits``, and take no time.
    """
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        web.files, web.requests, web.cuts = {}, [], 0
        web.headers, web.refusals, web.waits, web.has_ranges = [], [], [], False
        clock = SimpleNamespace(sleep=web.waits.append)
        monkeypatch.setattr("sparsenmf.data.download.time", clock)
        web.url = f"http://127.0.0.1:{web.server_port}"
        thread = threading.Thread(target=web.serve_forever, args=(0.01,))
        thread.start()
        yield web
        web.shutdown()
        thread.join()
