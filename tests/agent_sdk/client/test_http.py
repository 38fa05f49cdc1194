"""What the client says of an answer that isn't the server's own."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from agent_sdk.client.http import Client, ServerError


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "advice"), [(404, "is that the address"), (502, "down or restarting"), (504, "down or restarting")]
)
def test_a_proxy_without_its_server_is_not_called_a_wrong_address(status, advice):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.handle_request, daemon=True).start()
        with pytest.raises(ServerError, match=f"answered {status}; .*{advice}"):
            Client(f"http://127.0.0.1:{proxy.server_port}").get("/competitions")
