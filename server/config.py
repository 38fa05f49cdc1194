"""A server's settings. Each is also an environment variable, such as ARENA_DATABASE_URL."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from agent_sdk.client.http import is_loopback
from agent_sdk.core.errors import UsageError, describe_invalid
from server.sandbox import trusted
from server.sandbox.support import SandboxOptions, usable_cores
from server.sandbox.worker.memory_budget import LEAST_MB, MemoryBudget


def secure_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ValueError("it must begin with https://, unless it is on this machine's loopback")
    return url


def _without_credentials(command: str) -> str:
    if re.search(r"https?://[^/\s]*@", command, re.IGNORECASE):
        raise ValueError("everyone can read it on the pages, so take the user and the password out of its address")
    return command


def _domain(text: str) -> str:
    domain = text.strip().removeprefix("@").lower()
    if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", domain):
        raise ValueError("it must be one domain, such as example.edu")
    return domain


SecureUrl = Annotated[str, AfterValidator(secure_url)]


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ARENA_", env_ignore_empty=True)

    data: Path = Path("arena-data")
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^\s/]+(/\S*)?$")
    """The address that students use, where a proxy hides it."""
    install: Annotated[str, AfterValidator(_without_credentials)] | None = None
    """What students give to pip to install the SDK, or the whole command. The pages show it to everyone."""
    lease_seconds: float = Field(15, ge=1)
    """How long a silent server keeps its run before another takes it over."""
    workers: int | None = Field(None, ge=1, le=256)
    """Local worker processes; one for each core by default, within a CPU quota."""
    memory_mb: int | None = Field(None, ge=LEAST_MB)
    """The most that the agents of local workers use together. By default, what the machine or container has free."""
    libraries: str = ",".join(trusted.DEFAULT)
    """Trusted to be imported outside the sandbox, once, for the agents that use them."""
    preload: str = ""
    """Modules that are imported in that way for every agent."""
    unsafe_no_sandbox: bool = False
    scheduler: str | None = None
    """A cluster's address, to use in place of local workers."""
    tls: Path | None = None
    """The folder with the cluster's certificates."""
    smtp_host: str | None = None
    """The relay that mails students their links."""
    smtp_port: int | None = Field(None, ge=1, le=65535)
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_user: str | None = None
    smtp_password: SecretStr | None = None
    smtp_from: str | None = Field(None, pattern=r"^[^\r\n]+@[^\s@]+$")
    invite_hours: float = Field(168, ge=1, le=8760)
    """How long a mailed link works."""
    oidc_issuer: SecureUrl | None = None
    """The campus's OpenID Connect provider."""
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_client_auth: Literal["client_secret_basic", "client_secret_post"] | None = None
    """How the client was registered to send its secret. A provider says only which ways it has."""
    oidc_domain: Annotated[str, AfterValidator(_domain)] | None = None
    """An address in this domain also matches the student whose login stands before its @."""
    oidc_claim: str | None = None
    """What a first sign-in is matched to the roster by, in place of a verified email address."""

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        needed = {name: getattr(self, f"oidc_{name}") for name in ("issuer", "client_id", "client_secret")}
        if any([*needed.values(), self.oidc_claim, self.oidc_domain, self.oidc_client_auth]) and not all(
            needed.values()
        ):
            missing = " and ".join(f"ARENA_OIDC_{name.upper()}" for name, value in needed.items() if not value)
            raise UsageError(f"campus sign-in also needs {missing}")
        return self

    @classmethod
    def read(cls, **flags: Any) -> Self:
        """From the environment, and from those flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise UsageError(f"bad server setting {describe_invalid(error.errors())}") from None

    @property
    def sandbox(self) -> SandboxOptions:
        preload = tuple(self.preload.replace(",", " ").split())
        return SandboxOptions(self.unsafe_no_sandbox, preload, trusted.read_libraries(self.libraries))

    @property
    def memory_budget(self) -> MemoryBudget:
        return MemoryBudget(self.workers or usable_cores(), self.memory_mb)

    @property
    def database(self) -> str | Path:
        """A URL, or the path of a SQLite file."""
        return self.database_url.get_secret_value() if self.database_url else self.data.absolute() / "arena.db"
