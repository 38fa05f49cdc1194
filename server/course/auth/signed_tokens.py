"""The one way to verify a JSON Web Token, whether a campus sign-in or an LMS signed it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from joserfc import jwt
from joserfc.errors import ExceededSizeError, JoseError, UnsupportedAlgorithmError, UnsupportedHeaderError
from joserfc.jwk import KeySet, import_key
from joserfc.jws import JWSRegistry

from agent_sdk.core.text import one_line

_CLOCK_SKEW_SECONDS = 60
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
"""Only those with a public key: never `none`, and never a shared secret."""
_UNREADABLE = (JoseError, ValueError, KeyError, TypeError, RecursionError)
"""What joserfc raises on JSON of the wrong shape."""

# RFC 7515 has unknown header fields ignored, unless `crit` names them. A header may hold a chain of certificates.
_RULES = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
_RULES.max_header_length = 64_000
_RULES.max_signature_length = 4096


class BadToken(Exception):
    """Its text is the cause, in plain words."""


def _said(claims: dict[str, Any], name: str) -> str:
    return one_line(repr(claims[name]), 200) if name in claims else "nobody"


def usable_keys(published: list[dict[str, Any]]) -> KeySet:
    """RFC 7517 has a key that isn't understood passed over, so that it doesn't spoil the others."""
    keys = []
    for each in published:
        with suppress(*_UNREADABLE):
            key = import_key(each)
            if JWSRegistry.filter_algorithms(key, _ALGORITHMS):
                keys.append(key)
    if not keys:
        raise BadToken("none of the published keys is an RSA or elliptic-curve key for signing")
    return KeySet(keys)


def signed_claims(token: str, keys: KeySet) -> dict[str, Any]:
    """Checks the signature, and nothing that the token says."""
    try:
        return jwt.decode(token, keys, registry=_RULES).claims
    except UnsupportedAlgorithmError:
        raise BadToken(f"it isn't signed by a public-key algorithm ({', '.join(_ALGORITHMS)})") from None
    except UnsupportedHeaderError:
        raise BadToken("its header demands an extension that this server doesn't know") from None
    except ExceededSizeError:
        raise BadToken("it is too long") from None
    except _UNREADABLE:
        raise BadToken("it isn't signed with one of its sender's present keys") from None


def check_parties(claims: dict[str, Any], *, issuers: Sequence[str], client_id: str) -> None:
    """It must be from one of the issuers, and for this client alone."""
    if claims.get("iss") not in list(issuers):
        raise BadToken(f"it was issued by {_said(claims, 'iss')}, not by {issuers[0]}")
    if claims.get("aud") not in (client_id, [client_id]):
        raise BadToken(f"it is meant for {_said(claims, 'aud')}, not for the client {client_id} alone")
    if claims.get("azp", client_id) != client_id:
        raise BadToken(f"it was given to {_said(claims, 'azp')}, not to the client {client_id}")


def verified_claims(token: str, keys: KeySet, *, issuers: Sequence[str], client_id: str, nonce: str) -> dict[str, Any]:
    """An ID token's claims, checked as section 3.1.3.7 of OpenID Connect Core asks. `sub` is text, and not empty."""
    claims = signed_claims(token, keys)
    check_parties(claims, issuers=issuers, client_id=client_id)
    if not nonce or claims.get("nonce") != nonce:
        raise BadToken("its nonce belongs to another sign-in")
    needed = jwt.JWTClaimsRegistry(leeway=_CLOCK_SKEW_SECONDS, sub={"essential": True}, exp={"essential": True})
    try:
        needed.validate(claims)
    except JoseError as error:
        cause = error.description or error.error
        raise BadToken(cause[:1].lower() + cause[1:]) from None
    return claims
