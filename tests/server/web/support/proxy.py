"""A reverse proxy on loopback that serves a site under /course/arena, and nothing else."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PREFIX = "/course/arena"


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        if not self.path.startswith(f"{PREFIX}/"):
            self.send_error(404)
            return
        path = self.path.removeprefix(PREFIX) if self.server.strips else self.path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(HTTPConnection(urlsplit(self.server.target).netloc)) as upstream:
            upstream.request(self.command, path, body, dict(self.headers) | {"X-Forwarded-Prefix": PREFIX})
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass


@contextmanager
def proxy(*, strips):
    """It has a `.url`. Set its `.target` to the server's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Forward) as server:
        server.strips, server.url = strips, f"http://127.0.0.1:{server.server_port}{PREFIX}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
