"""What bad requests cost a real server: `python -m benchmarks.load.refusals`. Linux only."""

import io
import socket
import tempfile
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from server.front.connections import raise_descriptor_limit
from tests.support.servers import server_process
from tests.support.uploads import send

CRASHING = """
from agent_sdk import MatrixAgent
class Stuck(MatrixAgent):
    def get_action(self):
        while True: pass
"""


def zip_of(names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return packed.getvalue()


def main():
    raise_descriptor_limit()
    many = zip_of(f"{number}" for number in range(300_000))
    deep = zip_of(["agent.py", *(f"{number}/{'a/' * 110}x" for number in range(499))])
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data")) as course, ExitStack() as stack:
        server, token = psutil.Process(course.process.pid), course.entrant("ann")
        course.create(game="prisoners-dilemma", entry="upload", settings={"rounds": 1_000_000})
        large = {"content": b"[" + b"[]," * 13_000_000 + b"0]", "headers": {"Content-Type": "application/json"}}

        def health_beside_half_sent_requests():
            for _ in range(3000):
                stack.enter_context(socket.create_connection(("127.0.0.1", course.port))).sendall(b"GET /he")
            return course.http.get(f"{course.url}/health")

        for what, attempt in {
            "39 MB of JSON to a staff route": lambda: course.request("POST", "/competitions", token, **large),
            "a zip of 300,000 files": lambda: send(course, token, many),
            "a zip of deep paths": lambda: send(course, token, deep),
            "a trial that hangs in a million-round match": lambda: send(course, token, CRASHING),
            "3,000 half-sent requests, then /health": health_beside_half_sent_requests,
        }.items():
            before, start = server.memory_info().rss, time.perf_counter()
            status = attempt().status_code
            seconds, grown = time.perf_counter() - start, (server.memory_info().rss - before) / 1e6
            print(f"{what}: {status} in {seconds:.2f} s, {grown:+.0f} MB")


if __name__ == "__main__":
    main()
