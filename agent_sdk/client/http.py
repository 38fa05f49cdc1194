"""Requests to a server, with its refusals as `ServerError`."""

import ipaddress
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import httpx
from socksio import SOCKSError

from agent_sdk.client.wire import API_HEADER, API_VERSION, MAX_WAIT
from agent_sdk.core.errors import ServerError, UsageError
from agent_sdk.core.text import printable, show


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _transport(server: httpx.URL) -> httpx.HTTPTransport:
    """Only the proxy for this address is looked at. httpx would fail on any that it doesn't know, needed or not."""
    proxies = {} if is_loopback(server.host) or proxy_bypass(server.netloc.decode()) else getproxies()
    proxy = proxies.get(server.scheme) or proxies.get("all")
    if proxy:  # desktops write socks:// for version 5
        proxy = proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"
    try:
        # Loading certificates is slow, and plain HTTP has no use for them.
        return httpx.HTTPTransport(proxy=proxy or None, verify=server.scheme == "https")
    except (ValueError, httpx.InvalidURL):
        raise UsageError(
            f"the proxy in {server.scheme.upper()}_PROXY or ALL_PROXY is no http://, https:// or socks5:// address; "
            f"correct it, or set NO_PROXY={server.host}"
        ) from None


class Client:
    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            base = httpx.URL(url.strip().rstrip("/"))
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise UsageError(f"{show(url)} is not a server's address; it must start with http:// or https://")
        token = token and token.strip()
        if token and not (token.isascii() and token.isprintable()):
            raise UsageError("the token holds characters that no token has; copy it again")
        self.url = str(base)
        self._http = httpx.Client(
            base_url=self.url,
            headers={API_HEADER: str(API_VERSION)} | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=httpx.Timeout(MAX_WAIT + 30, connect=10),
            transport=_transport(base),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """`path` is below `/api/v1`; the options are httpx's."""
        begun = False
        try:
            with self._http.stream(method, f"/api/v1{path}", **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                begun = True
                yield response
        except httpx.InvalidURL:
            raise UsageError(f"{show(path)} is not a valid name") from None
        except (httpx.HTTPError, SOCKSError) as error:
            if begun:
                raise ServerError(
                    f"{self.url} broke off its answer; if the network is sound, its log says why"
                ) from None
            raise ServerError(f"can't reach the server at {self.url}: {error or type(error).__name__}") from None

    def _refusal(self, response: httpx.Response) -> ServerError:
        try:
            cause = json.loads(response.read())["error"]
            return ServerError(
                printable(cause["message"]), status=response.status_code, code=cause["code"], details=cause
            )
        except (ValueError, KeyError, TypeError):
            moved = f" and points to {show(response.headers['location'])}" if response.has_redirect_location else ""
            advice = "is that the address?"
            if response.status_code in (502, 503, 504):  # from a proxy, with no server behind it
                advice = "the server is down or restarting, so try again soon, and tell the staff if it lasts"
            message = f"{self.url} answered {response.status_code}{moved}; {advice}"
            return ServerError(message, status=response.status_code, code="not-arena")

    def call(self, method: str, path: str, **options: Any) -> Any:
        with self._request(method, path, **options) as response:
            content = response.read()
        try:
            return json.loads(content) if content else None
        except ValueError:
            raise ServerError(f"{self.url} didn't answer in JSON; is that the address?", code="not-arena") from None

    def download(self, method: str, path: str, file: Path) -> None:
        with self._request(method, path, timeout=httpx.Timeout(None, connect=10)) as response, file.open("wb") as out:
            out.writelines(response.iter_bytes())

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, params={key: value for key, value in query.items() if value is not None})

    def post(self, path: str, body: Any = None) -> Any:
        return self.call("POST", path, json=body)


def segment(name: str) -> str:
    """A name as one part of a path."""
    return quote(name, safe="", errors="replace").replace(".", "%2E")


def competition_path(name: str) -> str:
    return f"/competitions/{segment(name)}"
