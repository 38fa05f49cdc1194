"""Whose address the limits count by, with the Compose file's setting and a real nginx."""

import sys

import httpx
import pytest

from server.web.sign_in.sessions import FAILURES_A_MINUTE
from tests.deployment.compose import gateway, settings
from tests.server.web.support.nginx import nginx
from tests.server.web.support.visitors import form_key
from tests.support.servers import ADMIN_TOKEN, free_port, server_thread

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, loopback has only one address")

GIVEN = {"POSTGRES_PASSWORD": "p", "ARENA_ADMIN_TOKEN": ADMIN_TOKEN, "ARENA_NETWORK": "127.0.9"}
APPENDS = {"proxy_set_header X-Forwarded-For": "$proxy_add_x_forwarded_for"}


def wrong_sign_ins(site, address, lists):
    """The statuses that a client at `address` gets, as it sends each of the `lists` as X-Forwarded-For."""
    transport = httpx.HTTPTransport(local_address=address, verify=False)
    with httpx.Client(base_url=site, transport=transport, trust_env=False) as client:
        form = client.get("sign-in")
        assert "secure" in form.headers["set-cookie"].lower()
        data = {"form_key": form_key(form), "token": "wrong"}
        return [client.post("sign-in", data=data, headers={"X-Forwarded-For": each}).status_code for each in lists]


@pytest.mark.parametrize(
    ("given", "directives"),
    [({}, {}), ({}, APPENDS), ({"FORWARDED_ALLOW_IPS": "127.0.0.1,127.0.0.7"}, APPENDS)],
    ids=["as in the docs", "appending", "with a load balancer"],
)
def test_each_client_has_a_limit_of_its_own_and_cannot_choose_it(tmp_path, monkeypatch, given, directives):
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", settings("server", GIVEN | given)["FORWARDED_ALLOW_IPS"])
    port, as_in_docker = free_port(), {"proxy_http_version": f"1.1; proxy_bind {gateway(GIVEN)}"}
    site, made_up = f"https://127.0.0.1:{port}/arena/", [f"192.0.2.{n}" for n in range(FAILURES_A_MINUTE + 1)]
    with (
        server_thread(tmp_path / "data") as course,
        nginx(tmp_path / "nginx", port, course.url, **as_in_docker, **directives),
    ):
        assert wrong_sign_ins(site, "127.0.0.2", made_up) == [401] * FAILURES_A_MINUTE + [429]
        assert wrong_sign_ins(site, "127.0.0.3", ["127.0.0.2"]) == [401]
        assert wrong_sign_ins(site, "127.0.0.7", ["127.0.0.2"]) == [429 if given else 401]
