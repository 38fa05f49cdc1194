"""What campus sign-in refuses, with a provider that can be made to answer wrongly."""

import base64
import json

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey

from agent_sdk.core.errors import UsageError
from server.config import Config
from server.course.auth import oidc_provider as talking
from tests.server.web.support.providers import new_key, settings, stand_in
from tests.server.web.support.visitors import text
from tests.support.servers import server_thread


@pytest.fixture
def provider():
    with stand_in() as provider:
        yield provider


@pytest.fixture
def course(tmp_path, provider):
    with server_thread(tmp_path / "data", **settings(provider.url)) as course:
        course.entrant("ann", email="Ann@Example.edu")
        yield course


def who(visitor):
    me = visitor.get("/me")
    return None if me.url.path == "/sign-in" else text(me).partition("Signed in as ")[2].split()[0]


def refusal(visit, status=403):
    visitor = visit()
    answer = visitor.get("/sign-in/campus")
    assert (answer.status_code, who(visitor)) == (status, None)
    return text(answer)


def gets_in_as(visit):
    visitor = visit()
    visitor.get("/sign-in/campus")
    return who(visitor)


def way_back(visitor):
    there = visitor.get("/sign-in/campus", follow_redirects=False).headers["location"]
    return visitor.get(there, follow_redirects=False).headers["location"]


def test_a_wrong_claim_is_refused(provider, visit):
    right = provider.claims
    wrong = {"iss": "https://other.example", "aud": "other", "azp": "other", "nonce": "old", "exp": 1}
    for claim, value in wrong.items():
        provider.claims = right | {claim: value}
        assert "can't be trusted" in refusal(visit), claim
    for verified in (False, "false", None):
        provider.claims = right | {"email_verified": verified}
        assert "hasn't verified that address" in refusal(visit)
    provider.claims, provider.userinfo = {"sub": "1"}, right | {"sub": "2"}
    assert "about someone else" in refusal(visit)
    provider.userinfo = right
    assert gets_in_as(visit) == "ann"


def test_a_wrong_signature_is_refused_and_new_keys_hold_at_once(provider, visit):
    def unsigned(claims):
        parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in ({"alg": "none"}, claims))
        return b".".join([*parts, b""]).decode()

    def forged(claims):
        return jwt.encode({"alg": "ES256", "kid": provider.key.kid}, claims, new_key())

    def shared(claims):
        return jwt.encode({"alg": "HS256", "kid": provider.key.kid}, claims, OctKey.import_key("x" * 32))

    assert gets_in_as(visit) == "ann"
    right = provider.sign
    for provider.sign in (unsigned, forged, shared, lambda _: "nonsense"):
        assert "isn't signed with one of the provider's present keys" in refusal(visit)
    provider.sign, provider.key = right, new_key()
    assert "present keys" in refusal(visit)
    provider.published = provider.key
    assert gets_in_as(visit) == "ann"


def test_a_way_back_works_once_and_only_in_its_own_browser(provider, visit):
    ann, victim = visit(), visit()
    victim.get("/sign-in")
    assert "another browser" in text(victim.get(way_back(ann)))
    assert ann.get(way_back(ann).replace("state=", "state=x")).status_code == 403
    assert "another provider" in text(ann.get(way_back(ann) + "&iss=https://other.example"))
    assert "didn't let you in (access_denied)" in text(ann.get(way_back(ann) + "&error=access_denied"))
    expired = way_back(ann)
    provider.nonces.clear()
    assert "has expired" in text(ann.get(expired))
    assert who(ann) is who(victim) is None
    used = way_back(ann)
    assert ann.get(used).url.path == "/me"
    assert "used already" in text(ann.get(used))
    assert who(ann) == "ann"


def test_next_stays_on_this_site(course, visit):
    for wanted in ("//other.example", "https://other.example", "/\\other.example", "../x", "computers"):
        landed = visit().get("/sign-in/campus", params={"next": wanted}).url
        assert str(landed) == f"{course.url}/{'computers' if wanted == 'computers' else 'me'}"


def test_later_sign_ins_go_by_the_link_until_staff_undo_it(course, provider, visit):
    first = visit()
    first.get("/sign-in/campus")
    provider.claims |= {"email": "renamed@example.edu"}
    assert gets_in_as(visit) == "ann"
    provider.claims |= {"sub": "2", "email": "ann@example.edu"}
    assert "another campus account" in refusal(visit)
    assert not course.call("DELETE", "/people/ann/campus-account")["campus"]
    assert (who(first), gets_in_as(visit)) == (None, "ann")
    course.call("DELETE", "/people/ann/token")
    assert "revoked" in refusal(visit)
    course.call("DELETE", "/people/ann")
    assert "came as ann@example.edu, and nobody on the roster" in refusal(visit)


def test_the_operators_claim_matches_a_login_and_a_shared_address_matches_nobody(course, provider, visit):
    course.entrant("twin", email="ann@example.edu")
    assert "several people" in refusal(visit)
    course.arena.config.oidc_claim = "upn"
    assert "didn't say which address" in refusal(visit)
    provider.claims |= {"upn": "TWIN", "email_verified": False}
    assert gets_in_as(visit) == "twin"


def test_a_provider_in_trouble_gives_a_clear_page_and_signs_nobody_out(provider, visit, monkeypatch):
    ann = visit()
    ann.get("/sign-in/campus")
    provider.metadata = {"issuer": "https://other.example"}
    assert "which is not ARENA_OIDC_ISSUER" in refusal(visit, 503)
    provider.metadata = {"token_endpoint": "http://other.example/token"}
    assert "must begin with https://" in refusal(visit, 503)
    provider.awake.clear()
    with monkeypatch.context() as impatient:
        impatient.setattr(talking, "PATIENCE_SECONDS", 0.5)
        assert "gave no answer" in refusal(visit, 503)
    provider.shutdown()
    provider.socket.close()
    assert "can't be reached" in refusal(visit, 503)
    assert who(ann) == "ann"


def test_a_provider_must_be_whole_and_secure():
    with pytest.raises(UsageError, match="also needs ARENA_OIDC_CLIENT_ID and ARENA_OIDC_CLIENT_SECRET"):
        Config.read(oidc_issuer="https://login.example.edu")
    with pytest.raises(UsageError, match="https://"):
        Config.read(**settings("http://login.example.edu"))
