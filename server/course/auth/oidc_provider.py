"""Talking to an OpenID Connect provider: discovery, and the code flow with PKCE.

Nothing of the provider's is kept between sign-ins, so new keys and addresses hold at once.
"""

import asyncio
import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote_plus

import httpx
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from pydantic import BaseModel, RootModel, ValidationError

from agent_sdk.client.http import is_loopback
from agent_sdk.core.text import one_line, show
from server.config import Config, SecureUrl
from server.course.auth.oidc_accounts import CampusAccount
from server.course.errors import Forbidden, Unavailable

M = TypeVar("M", bound=BaseModel)

CALLBACK = "sign-in/campus/callback"
PATIENCE_SECONDS = 10.0
_CLOCK_SKEW_SECONDS = 60
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
"""Only those with a public key: never `none`, and never a shared secret."""


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: SecureUrl
    token_endpoint: SecureUrl
    jwks_uri: SecureUrl
    userinfo_endpoint: SecureUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _Tokens(BaseModel):
    id_token: str
    access_token: str = ""


class _Keys(BaseModel):
    keys: list[dict[str, Any]]


_Claims = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class Attempt:
    """One browser's trip to the provider and back."""

    redirect_uri: str
    state: str = field(default_factory=secrets.token_urlsafe)
    nonce: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=secrets.token_urlsafe)


def _out_of_order(cause: str) -> Unavailable:
    return Unavailable(f"the campus sign-in isn't working: {cause}", code="provider")


def _refused(cause: str) -> Forbidden:
    return Forbidden(f"the campus sign-in's answer can't be trusted ({cause}); try again, or ask the course's staff")


def _read(model: type[M], response: httpx.Response, what: str) -> M:
    if not response.is_success:
        raise _out_of_order(f"asked for its {what}, it answered with status {response.status_code}")
    try:
        return model.model_validate_json(response.content)
    except ValidationError as error:
        first = error.errors()[0]
        raise _out_of_order(f"its {what} can't be read ({' '.join(map(str, first['loc']))}: {first['msg']})") from None


class Provider:
    def __init__(self, config: Config) -> None:
        assert config.oidc_issuer and config.oidc_client_id and config.oidc_client_secret
        self._issuer, self._client_id, self._claim = config.oidc_issuer, config.oidc_client_id, config.oidc_claim
        self._secret = config.oidc_client_secret.get_secret_value()

    @asynccontextmanager
    async def _talking(self) -> AsyncIterator[tuple[httpx.AsyncClient, _Metadata]]:
        base = self._issuer.rstrip("/")
        try:
            async with (
                asyncio.timeout(PATIENCE_SECONDS),
                httpx.AsyncClient(timeout=None, trust_env=not is_loopback(httpx.URL(base).host)) as http,
            ):
                metadata = _read(_Metadata, await http.get(f"{base}/.well-known/openid-configuration"), "configuration")
                if metadata.issuer.rstrip("/") != base:
                    raise _out_of_order(f"it calls itself {show(metadata.issuer)}, which is not ARENA_OIDC_ISSUER")
                yield http, metadata
        except TimeoutError:
            raise _out_of_order(f"it gave no answer within {PATIENCE_SECONDS:g} seconds") from None
        except httpx.HTTPError as error:
            raise _out_of_order(f"it can't be reached ({one_line(str(error) or type(error).__name__, 200)})") from None

    async def _keys(self, http: httpx.AsyncClient, metadata: _Metadata) -> KeySet:
        published: Any = _read(_Keys, await http.get(metadata.jwks_uri), "keys").model_dump()
        try:
            return KeySet.import_key_set(published)
        except (JoseError, ValueError, KeyError):
            raise _out_of_order("its keys can't be read") from None

    async def _exchange(self, http: httpx.AsyncClient, metadata: _Metadata, grant: dict[str, str]) -> httpx.Response:
        """Raises if the provider doesn't know this server."""
        grant = grant | {"grant_type": "authorization_code"}
        if "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            login = quote_plus(self._client_id), quote_plus(self._secret)
            response = await http.post(metadata.token_endpoint, data=grant, auth=login)
        else:
            grant |= {"client_id": self._client_id, "client_secret": self._secret}
            response = await http.post(metadata.token_endpoint, data=grant)
        if response.status_code == 401 or (response.is_client_error and "invalid_client" in response.text):
            raise _out_of_order("it refuses this server's client id or secret, which may have expired")
        return response

    async def check(self, redirect_uri: str) -> None:
        """A made-up code is enough to learn whether the provider takes the client's id and secret."""
        async with self._talking() as (http, metadata):
            await self._keys(http, metadata)
            await self._exchange(http, metadata, {"code": "arena-doctor", "redirect_uri": redirect_uri})

    async def address_for(self, attempt: Attempt) -> str:
        """Where the browser is to go."""
        challenge = urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).rstrip(b"=").decode()
        query = {
            "response_type": "code",
            "scope": "openid email profile",
            "client_id": self._client_id,
            "redirect_uri": attempt.redirect_uri,
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        }
        async with self._talking() as (_, metadata):
            return str(httpx.URL(metadata.authorization_endpoint).copy_merge_params(query))

    def _verified(self, id_token: str, keys: KeySet, issuer: str, nonce: str) -> dict[str, Any]:
        expected = jwt.JWTClaimsRegistry(
            leeway=_CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": issuer},
            aud={"essential": True, "value": self._client_id},
            azp={"value": self._client_id},
            nonce={"essential": True, "value": nonce},
            sub={"essential": True},
            exp={"essential": True},
        )
        try:
            claims = jwt.decode(id_token, keys, _ALGORITHMS).claims
        except (JoseError, ValueError):
            raise _refused("it isn't signed with one of the provider's present keys") from None
        try:
            expected.validate(claims)
        except JoseError as error:
            raise _refused(error.description or error.error) from None
        return claims

    async def account(self, attempt: Attempt, code: str, answered_by: str | None) -> CampusAccount:
        """Who has come back with this code. Some providers name themselves in the address, as `answered_by`."""
        async with self._talking() as (http, metadata):
            if answered_by not in (None, metadata.issuer):
                raise _refused("it came from another provider")
            grant = {"code": code, "redirect_uri": attempt.redirect_uri, "code_verifier": attempt.verifier}
            response = await self._exchange(http, metadata, grant)
            if response.status_code == 400:
                raise Forbidden("this sign-in has expired or was used already; sign in again")
            tokens, wanted = _read(_Tokens, response, "tokens"), self._claim or "email"
            claims = self._verified(tokens.id_token, await self._keys(http, metadata), metadata.issuer, attempt.nonce)
            needed = {wanted} if self._claim else {"email", "email_verified"}
            if not needed <= claims.keys() and metadata.userinfo_endpoint:
                bearer = {"Authorization": f"Bearer {tokens.access_token}"}
                details = _read(_Claims, await http.get(metadata.userinfo_endpoint, headers=bearer), "userinfo").root
                if details.get("sub") != claims["sub"]:
                    raise _refused("its userinfo is about someone else")
                claims = details if wanted in details else claims  # never mixed, so `verified` is about that address
        name, verified = claims.get(wanted), str(claims.get("email_verified")).lower()
        trusted = verified == "true" if self._claim is None else wanted != "email" or verified != "false"
        return CampusAccount(metadata.issuer, str(claims["sub"]), name if isinstance(name, str) else None, trusted)
