"""Mutual TLS for a cluster. Whoever can talk to Dask can run code on all of it."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from agent_sdk.client.http import is_loopback
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show

Role = Literal["server", "scheduler", "worker"]

DEFAULT_PORT = 8786


def require_extra() -> None:
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise UsageError("a cluster needs the extra `cluster`: pip install '.[cluster]' in a clone")


@dataclass(frozen=True)
class Endpoint:
    """The scheduler's address, and the certificates with which one role reaches it."""

    host: str
    port: int
    role: Role
    certificates: Path | None

    @classmethod
    def read(cls, address: str, role: Role, certificates: Path | None) -> "Endpoint":
        """From HOST, HOST:PORT, or either behind tcp:// or tls://."""
        require_extra()
        try:
            parts = urlsplit(address if "://" in address else f"//{address}")
            host, port = parts.hostname, DEFAULT_PORT if parts.port is None else parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in ("", "tcp", "tls"):
            raise UsageError(f"{show(address)} is not a scheduler's address, such as tls://arena.example.edu:8786")
        if certificates is None and (parts.scheme == "tls" or not is_loopback(host)):
            raise UsageError(
                f"a cluster at {host} needs mutual TLS: make certificates with `arena cluster certificates DIR`, "
                "and name the folder with --tls or ARENA_TLS"
            )
        endpoint = cls(host, port, role, certificates)
        try:
            if security := endpoint.security():
                security.get_connection_args("client")
        except OSError as error:
            raise UsageError(f"can't use ca.pem and {role}.pem in {certificates}: {error.strerror or error}") from None
        return endpoint

    @property
    def protocol(self) -> str:
        return "tls" if self.certificates else "tcp"

    @property
    def address(self) -> str:
        return f"{self.protocol}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    def security(self) -> Any:
        if self.certificates is None:
            return None
        from distributed import Security

        own = {
            f"tls_{kind}_cert": str(self.certificates / f"{self.role}.pem")
            for kind in ("client", "scheduler", "worker")
        }
        return Security(require_encryption=True, tls_ca_file=str(self.certificates / "ca.pem"), **own)
