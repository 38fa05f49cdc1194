"""A real nginx on loopback, with the configuration that the docs give."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest

from server.play.pools.cluster.certificates import make_certificates
from tests.docs import pages
from tests.support.servers import until


def _listens(port):
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, port, target, **changes):
    """Only its addresses and its certificate are changed, and any directives in `changes`."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("nginx is not installed")
    make_certificates(folder)
    ((site, _),) = pages.blocks(pages.ROOT / "docs" / "staff" / "deployment.md", "nginx")
    own = {"listen": f"127.0.0.1:{port} ssl"} | dict.fromkeys(
        ("ssl_certificate", "ssl_certificate_key"), folder / "server.pem"
    )
    for directive, value in (own | changes).items():
        site, found = re.subn(rf"\b{directive} [^;]*;", f"{directive} {value};", site)
        assert found, directive
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = site.replace("http://127.0.0.1:8000", target)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    )
    with subprocess.Popen([program, "-e", folder / "log", "-c", folder / "nginx.conf"]) as process:
        try:
            until(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None, (folder / "log").read_text()
            yield
        finally:
            process.terminate()
