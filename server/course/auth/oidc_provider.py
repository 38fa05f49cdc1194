"""Talking to an OpenID Connect provider: discovery, and the code flow with PKCE.

Nothing of the provider's is kept between sign-ins, so new keys and addresses hold at once.
"""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus

import httpx
from joserfc.jwk import KeySet
from pydantic import BaseModel, RootModel, ValidationError

from agent_sdk.core.text import one_line
from server.config import Config, SecureUrl
from server.course.auth.oidc_accounts import CampusAccount
from server.course.auth.remote import Remote, client_for
from server.course.auth.signed_tokens import BadToken, check_parties, signed_claims, verified_claims
from server.course.errors import Forbidden, Unavailable

CALLBACK = "sign-in/campus/callback"
PATIENCE_SECONDS = 10.0
GOOGLE = "https://accounts.google.com"
"""Its docs depart from the standard twice: a token's `iss` may lack the scheme, and there is no `prompt=login`."""


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: SecureUrl
    token_endpoint: SecureUrl
    jwks_uri: SecureUrl
    userinfo_endpoint: SecureUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]
    authorization_response_iss_parameter_supported: bool = False

    @property
    def issuers(self) -> list[str]:
        """What its tokens may call it."""
        return [self.issuer, httpx.URL(GOOGLE).netloc.decode()] if self.issuer == GOOGLE else [self.issuer]


class Reason(BaseModel):
    """Why a provider says no, in the two fields of OAuth."""

    error: str = ""
    error_description: str | None = None

    @classmethod
    def of(cls, response: httpx.Response) -> "Reason":
        try:
            return cls.model_validate_json(response.content)
        except ValidationError:
            return cls()

    @property
    def aside(self) -> str:
        """To follow a sentence."""
        words = one_line(": ".join(filter(None, (self.error, self.error_description))), 400)
        return f" ({words})" if words else ""


class _Tokens(BaseModel):
    id_token: str
    access_token: str = ""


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


_PROVIDER = Remote(_out_of_order)


def _refused(cause: str) -> Forbidden:
    return Forbidden(f"the campus sign-in's answer can't be trusted ({cause}); try again, or ask the course's staff")


def _refuses_code(response: httpx.Response) -> bool:
    return response.is_client_error and Reason.of(response).error == "invalid_grant"


class Provider:
    def __init__(self, config: Config) -> None:
        assert config.oidc_issuer and config.oidc_client_id and config.oidc_client_secret
        self._issuer, self._client_id, self._claim = config.oidc_issuer, config.oidc_client_id, config.oidc_claim
        self._secret, self._client_auth = config.oidc_client_secret.get_secret_value(), config.oidc_client_auth

    @asynccontextmanager
    async def _talking(self) -> AsyncIterator[tuple[httpx.AsyncClient, _Metadata]]:
        base = self._issuer.rstrip("/")
        try:
            async with _PROVIDER.waiting(PATIENCE_SECONDS), client_for(base) as http:
                metadata = _PROVIDER.read(
                    _Metadata, await http.get(f"{base}/.well-known/openid-configuration"), "configuration"
                )
                if metadata.issuer.rstrip("/") != base:
                    raise _out_of_order(
                        f"it calls itself {one_line(metadata.issuer, 200)}, which is not ARENA_OIDC_ISSUER"
                    )
                yield http, metadata
        except BadToken as error:
            raise _refused(str(error)) from None

    async def _exchange(
        self, http: httpx.AsyncClient, metadata: _Metadata, attempt: Attempt, code: str
    ) -> httpx.Response:
        """Raises if the provider doesn't know this server. It asks once, since even a refusal may spend the code."""
        grant = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": attempt.redirect_uri,
            "code_verifier": attempt.verifier,
        }
        ways = [self._client_auth] if self._client_auth else metadata.token_endpoint_auth_methods_supported
        if basic := "client_secret_basic" in ways:
            login = quote_plus(self._client_id), quote_plus(self._secret)
            response = await http.post(metadata.token_endpoint, data=grant, auth=login)
        else:
            grant |= {"client_id": self._client_id, "client_secret": self._secret}
            response = await http.post(metadata.token_endpoint, data=grant)
        reason = Reason.of(response)
        if response.status_code == 401 or reason.error == "invalid_client":
            raise _out_of_order(
                f"it refuses this server's client id or secret{reason.aside}; the secret may have expired, or the "
                f"client may need ARENA_OIDC_CLIENT_AUTH=client_secret_{'post' if basic else 'basic'}"
            )
        return response

    async def check(self, redirect_uri: str) -> str:
        """Says what a made-up code has shown. Some providers refuse the code before they look at the secret."""
        async with self._talking() as (http, metadata):
            _PROVIDER.keys(await http.get(metadata.jwks_uri))
            response = await self._exchange(http, metadata, Attempt(redirect_uri), "arena-doctor")
        if not _refuses_code(response):
            raise _PROVIDER.unexpected(response, "tokens with a made-up code")
        return (
            f"{metadata.issuer} has usable keys, and refused a made-up code with no complaint about the client; "
            "only a real sign-in proves the secret, the registered address and the claims"
        )

    async def address_for(self, attempt: Attempt, *, prompt: bool) -> str:
        """Where the browser is to go. With `prompt`, the provider asks who is there even if it remembers someone."""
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
            if prompt:
                query["prompt"] = "select_account" if metadata.issuer == GOOGLE else "login"
            return str(httpx.URL(metadata.authorization_endpoint).copy_merge_params(query))

    def _userinfo(self, response: httpx.Response, metadata: _Metadata, keys: KeySet) -> dict[str, Any]:
        if not (response.is_success and response.headers.get("content-type", "").lower().startswith("application/jwt")):
            return _PROVIDER.read(_Claims, response, "userinfo").root
        details = signed_claims(response.text.strip(), keys)
        # The first edition of the standard lets it leave these two out.
        parties = {"iss": metadata.issuer, "aud": self._client_id} | details
        check_parties(parties, issuers=metadata.issuers, client_id=self._client_id)
        return details

    async def account(self, attempt: Attempt, code: str, answered_by: str | None) -> CampusAccount:
        """Who has come back with this code. Some providers name themselves in the address, as `answered_by`."""
        async with self._talking() as (http, metadata):
            if answered_by not in (None, metadata.issuer):
                raise _refused("it came from another provider")
            if answered_by is None and metadata.authorization_response_iss_parameter_supported:
                raise _refused("it doesn't name the provider, which promises that it will")
            response = await self._exchange(http, metadata, attempt, code)
            if _refuses_code(response):
                raise Forbidden(
                    f"this sign-in has expired or was used already{Reason.of(response).aside}; sign in again"
                )
            tokens, wanted = _PROVIDER.read(_Tokens, response, "tokens"), self._claim or "email"
            keys = _PROVIDER.keys(await http.get(metadata.jwks_uri))
            claims = verified_claims(
                tokens.id_token, keys, issuers=metadata.issuers, client_id=self._client_id, nonce=attempt.nonce
            )
            needed = {wanted} if self._claim else {"email", "email_verified"}
            if not needed <= claims.keys() and metadata.userinfo_endpoint:
                bearer = {"Authorization": f"Bearer {tokens.access_token}"}
                details = self._userinfo(await http.get(metadata.userinfo_endpoint, headers=bearer), metadata, keys)
                if details.get("sub") != claims["sub"]:
                    raise _refused("its userinfo is about someone else")
                claims = details if wanted in details else claims  # never mixed, so `verified` is about that address
        name, verified = claims.get(wanted), str(claims.get("email_verified")).lower()
        trusted = verified == "true" if self._claim is None else wanted != "email" or verified != "false"
        return CampusAccount(metadata.issuer, str(claims["sub"]), name if isinstance(name, str) else None, trusted)
