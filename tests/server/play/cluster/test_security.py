"""Only holders of a cluster's certificates can talk to it."""

import socket
import ssl
import subprocess
import sys

import psutil
import pytest

from agent_sdk.core.errors import UsageError
from server.play.pools.cluster.certificates import make_certificates
from server.play.pools.cluster.security import Endpoint
from tests.server.play.cluster.nodes import family, scheduler_process, worker_process
from tests.support.servers import environment, free_port

# The command ends at its first look-up, connection or bind beyond loopback, so a broken guard reaches nothing.
OFFLINE_ARENA = """
import os, sys
def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.__new__":
        if not (event == "socket.bind" and arguments[1][0] in ("127.0.0.1", "::1")):
            print(event, arguments, file=sys.stderr, flush=True)
            os._exit(99)
sys.addaudithook(watch)
from server.cli.main import main
main()
"""


@pytest.mark.parametrize(
    "command",
    ["worker cluster.invalid", "cluster scheduler --host 0.0.0.0", "serve --port 0 --scheduler cluster.invalid"],
)
def test_off_loopback_tls_is_required(tmp_path, command):
    arguments = [sys.executable, "-c", OFFLINE_ARENA, *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "needs mutual TLS" in done.stderr
    assert not list(tmp_path.iterdir())


def listening(node):
    sockets = [each for process in family(node) for each in process.net_connections()]
    return [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]


def greets(address, certificate):
    """Whether Dask sends its greeting to a TLS client with this certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # only the other end may refuse
    if certificate:
        context.load_cert_chain(certificate)
    try:
        with socket.create_connection(address, timeout=30) as plain, context.wrap_socket(plain) as secured:
            return bool(secured.recv(1))
    except (ssl.SSLError, ConnectionResetError, BrokenPipeError):
        return False


def test_every_open_port_wants_the_clusters_own_certificates(tmp_path):
    ours, others, port = tmp_path / "ours", tmp_path / "others", free_port()
    make_certificates(ours)
    make_certificates(others)
    with (
        scheduler_process(tmp_path, port, "--tls", ours) as scheduler,
        worker_process(tmp_path, port, "--tls", ours, "--unsafe-no-sandbox") as worker,
    ):
        worker.joined()
        # One port each, and it speaks TLS: none is left for HTTP.
        assert listening(scheduler) == [("127.0.0.1", port)]
        (workers_own,) = listening(worker)
        assert workers_own[0] == "127.0.0.1"
        for address in (("127.0.0.1", port), workers_own):
            assert greets(address, ours / "server.pem")
            assert not greets(address, others / "server.pem")
            assert not greets(address, None)


def test_certificates_are_private_and_never_overwritten(tmp_path):
    files = {path: path.read_bytes() for path in make_certificates(tmp_path)}
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    assert b"PRIVATE KEY" not in files[tmp_path / "ca.pem"]
    with pytest.raises(UsageError, match="already exists"):
        make_certificates(tmp_path)
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.parametrize("address", ["", "http://127.0.0.1", "127.0.0.1:port", "127.0.0.1:70000", "[::1"])
def test_a_bad_address_is_named(address):
    with pytest.raises(UsageError, match="is not a scheduler's address"):
        Endpoint.read(address, "worker", None)


def test_missing_certificates_are_named(tmp_path):
    with pytest.raises(UsageError, match=r"can't use ca\.pem and worker\.pem"):
        Endpoint.read("127.0.0.1", "worker", tmp_path)
