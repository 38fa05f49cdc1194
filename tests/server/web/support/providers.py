"""OpenID Connect providers on loopback: a real one, and a stand-in that can be made to answer wrongly."""

import json
import os
import secrets
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey
from pydantic import SecretStr

SECRET = "a secret: with+signs%"
_REAL = Path(__file__).with_name("provider")


def settings(issuer):
    return {"oidc_issuer": issuer, "oidc_client_id": "arena", "oidc_client_secret": SecretStr(SECRET)}


@contextmanager
def real_provider(port, site):
    if not (shutil.which("node") and (_REAL / "node_modules").exists()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"it needs Node, and `npm ci` in {_REAL}")
    command = ["node", _REAL / "provider.js", str(port), SECRET, f"{site}/sign-in/campus/callback"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert "listening\n" in process.stdout
            yield
        finally:
            process.terminate()


def new_key():
    return ECKey.generate_key("P-256", auto_kid=True)


class StandIn(ThreadingHTTPServer):
    """It lets everyone in at once, as `claims`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answers)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.claims = {"sub": "1", "email": "ann@example.edu", "email_verified": True}
        self.userinfo, self.metadata, self.nonces = {"sub": "1"}, {}, {}
        self.key = self.published = new_key()
        self.other_keys, self.prompts = [], []
        self.secret_in_form, self.token_answer = False, None
        self.sign = lambda claims: jwt.encode({"alg": "ES256", "kid": self.key.kid}, claims, self.key)
        self.awake = threading.Event()
        self.awake.set()


class _Answers(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, document, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((document if isinstance(document, str) else json.dumps(document)).encode())

    def do_GET(self):
        it, address = self.server, urlsplit(self.path)
        if not it.awake.is_set():
            return it.awake.wait()
        if address.path == "/authorization_endpoint":
            query, code = dict(parse_qsl(address.query)), secrets.token_hex(8)
            it.nonces[code] = query["nonce"]
            it.prompts.append(query.get("prompt"))
            return self._send(
                {}, 303, Location=f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            )
        if address.path == "/userinfo_endpoint" and isinstance(it.userinfo, str):
            return self._send(it.userinfo, **{"Content-Type": "application/jwt; charset=UTF-8"})
        ends = {
            name: f"{it.url}/{name}"
            for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")
        }
        documents = {
            "/.well-known/openid-configuration": {"issuer": it.url} | ends | it.metadata,
            "/jwks_uri": {"keys": [*it.other_keys, it.published.as_dict(private=False)]},
            "/userinfo_endpoint": it.userinfo,
        }
        return self._send(documents[address.path])

    def do_POST(self):
        it, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        if it.token_answer:
            return self._send(*it.token_answer)
        ways = form.get("client_secret") == SECRET, "authorization" in self.headers
        if ways != (it.secret_in_form, not it.secret_in_form):
            return self._send({"error": "invalid_client"}, 401)
        if (nonce := it.nonces.pop(form["code"], None)) is None:
            return self._send({"error": "invalid_grant"}, 400)
        claims = {"iss": it.url, "aud": "arena", "exp": int(time.time()) + 3600, "nonce": nonce} | it.claims
        return self._send({"id_token": it.sign(claims), "access_token": "a"})


@contextmanager
def stand_in():
    with StandIn() as provider:
        threading.Thread(target=provider.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.awake.set()
            provider.shutdown()
