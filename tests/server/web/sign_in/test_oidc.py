"""What campus sign-in refuses, with a provider that can be made to answer wrongly."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from joserfc.jws import JWSRegistry
from joserfc.registry import HeaderParameter

from agent_sdk.core.errors import UsageError
from server.config import Config
from server.course.auth import oidc_provider as talking
from server.upkeep.doctor import check_up
from tests.server.web.support.providers import new_key, settings, stand_in
from tests.server.web.support.visitors import form_key, text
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
    for claim, value in [*wrong.items(), ("aud", ["arena", "other"]), ("iss", provider.url.removeprefix("http://"))]:
        provider.claims = right | {claim: value}
        assert "can't be trusted" in refusal(visit), claim
    for verified in (False, "false", None):
        provider.claims = right | {"email_verified": verified}
        assert re.search("hasn't verified that address.*ARENA_OIDC_CLAIM", refusal(visit))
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
    for provider.sign in (unsigned, shared):
        assert "isn't signed by a public-key algorithm" in refusal(visit)
    for provider.sign in (forged, lambda _: "nonsense"):
        assert "isn't signed with one of its sender's present keys" in refusal(visit)
    provider.sign, provider.key = right, new_key()
    assert "present keys" in refusal(visit)
    provider.published = provider.key
    assert gets_in_as(visit) == "ann"


def test_what_the_standards_allow_is_taken(provider, visit):
    def sign(claims, **header):
        rules = JWSRegistry({"client_id": HeaderParameter("As CAS sends it", "str")})
        return jwt.encode({"alg": "ES256", "kid": provider.key.kid} | header, claims, provider.key, registry=rules)

    provider.other_keys = [{"kty": "EC", "crv": "BP-256", "x": "AA", "y": "AA"}, {"kty": "RSA"}, {}]
    provider.sign = lambda claims: sign(claims, client_id="arena", x5c=["A" * 2000] * 3)
    details = provider.claims | {"iss": provider.url, "aud": "arena"}
    provider.claims = {"sub": "1", "aud": ["arena"], "azp": "arena"}
    provider.userinfo = sign(details | {"aud": "other"})
    assert "meant for 'other'" in refusal(visit)
    provider.userinfo = jwt.encode({"alg": "ES256", "kid": provider.key.kid}, details, new_key())
    assert "present keys" in refusal(visit)
    provider.userinfo = sign(details)
    assert gets_in_as(visit) == "ann"
    provider.sign = lambda claims: sign(claims, client_id="arena", crit=["client_id"])
    assert "demands an extension" in refusal(visit)
    provider.published = OctKey.import_key("x" * 32)
    assert "none of the published keys" in refusal(visit, 503)


def test_a_provider_that_promises_to_name_itself_must(provider, visit):
    provider.metadata, ann = {"authorization_response_iss_parameter_supported": True}, visit()
    assert "doesn't name the provider" in refusal(visit)
    assert ann.get(f"{way_back(ann)}&iss={provider.url}").url.path == "/me"


def test_the_secret_goes_as_the_client_was_registered(course, provider, visit):
    provider.secret_in_form = True
    provider.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert gets_in_as(visit) == "ann"
    provider.metadata["token_endpoint_auth_methods_supported"].append("client_secret_basic")
    assert "ARENA_OIDC_CLIENT_AUTH=client_secret_post" in refusal(visit, 503)
    course.arena.config.oidc_client_auth = "client_secret_post"
    assert gets_in_as(visit) == "ann"


def test_the_provider_asks_who_is_there_after_a_sign_out_or_a_refusal(provider, visit, monkeypatch):
    browser = visit()

    def prompt():
        browser.get("/sign-in/campus")
        return provider.prompts[-1]

    def sign_out():
        browser.post("/sign-out", data={"form_key": form_key(browser.get("/me"))})

    assert prompt() is None
    sign_out()
    way_back(browser)  # a trip that is given up
    assert [prompt(), prompt()] == ["login", None]
    provider.claims |= {"sub": "2", "email": "eve@example.edu"}
    assert [prompt(), prompt()] == [None, "login"]

    monkeypatch.setattr(talking, "GOOGLE", provider.url)
    provider.claims |= {"sub": "1", "iss": provider.url.removeprefix("http://")}
    assert [prompt(), prompt()] == ["select_account", None]


def campus_checks(course):
    checks = takewhile(lambda check: check.name != "address to register", check_up(course.arena.config))
    with ThreadPoolExecutor() as thread:  # a browser test may have left an event loop in this one
        return {check.name: check for check in thread.submit(list, checks).result()}


def test_the_doctor_passes_only_a_refusal_of_its_code_and_reasons_are_kept(course, provider, visit, caplog):
    passed = campus_checks(course)["campus sign-in"]
    assert passed.ok
    assert "only a real sign-in" in passed.detail
    unauthorized = {"error": "unauthorized_client", "error_description": "No code\nflow"}
    for provider.token_answer in [({}, 200), ("<html>", 403), ({}, 404), ([], 500), (unauthorized, 400)]:
        failed = campus_checks(course)["campus sign-in"]
        assert not failed.ok
        assert f"status {provider.token_answer[1]}" in failed.detail
    for told in (failed.detail, refusal(visit, 503), caplog.text):
        assert "unauthorized_client: No code flow" in told
    provider.token_answer, ann = ({"error": "invalid_grant", "error_description": "PKCE failed"}, 400), visit()
    assert "PKCE failed" in refusal(visit)
    assert "Not assigned" in text(ann.get(way_back(ann) + "&error=access_denied&error_description=Not+assigned"))
    assert "PKCE failed" in caplog.text
    assert "access_denied: Not assigned" in caplog.text


def test_a_domain_matches_students_bare_logins_and_staff_hear_when_it_is_needed(course, provider, visit):
    def notes(roster, **more):
        return " ".join(course.post("/roster", {"text": roster, "filename": "roster.csv"} | more)["notes"])

    assert "campus addresses" not in campus_checks(course)
    assert re.search("netid7.*ARENA_OIDC_DOMAIN", notes("netid7", dry_run=True))
    notes("netid7")
    assert "ARENA_OIDC_DOMAIN" not in notes("login,email\nnetid7,n@example.edu", dry_run=True)
    assert "ARENA_OIDC_DOMAIN" in campus_checks(course)["campus addresses"].detail
    provider.claims |= {"email": "NetID7@example.EDU"}
    assert "nobody on the roster" in refusal(visit)

    course.arena.config.oidc_domain = Config.read(**settings(provider.url), oidc_domain="@Example.edu").oidc_domain
    assert "campus addresses" not in campus_checks(course)
    assert "ARENA_OIDC_DOMAIN" not in notes("netid7", dry_run=True)
    course.entrant("prof", staff=True)
    assert "prof" in campus_checks(course)["campus addresses"].detail
    right = provider.claims
    for other in ("netid7@other.edu", "netid7@cs.example.edu", "netid7@example.edu.other.edu", "prof@example.edu"):
        provider.claims = right | {"email": other}
        assert "nobody on the roster" in refusal(visit)
    provider.claims = right | {"email_verified": False}
    assert "hasn't verified" in refusal(visit)
    provider.claims, student = right, visit()
    student.get("/sign-in/campus")
    notes("login,email\nnetid7,n@example.edu")  # a first address casts no doubt on the link
    assert who(student) == "netid7"


@pytest.mark.parametrize("linked", [False, True])
def test_a_withdrawn_student_who_is_now_a_ta_gets_in_as_the_ta(course, provider, visit, linked):
    if linked:
        assert gets_in_as(visit) == "ann"
    course.call("PATCH", "/people/ann", json={"withdrawn": True})
    assert "you have been withdrawn" in refusal(visit)
    course.entrant("ann-ta", email="ann@example.edu", staff=True, role="ta")
    provider.claims |= {"email_verified": False}
    refusal(visit)
    provider.claims |= {"email_verified": True}
    assert [gets_in_as(visit), gets_in_as(visit)] == ["ann-ta", "ann-ta"]
    assert [each["login"] for each in course.call("GET", "/people") if each["campus"]] == ["ann-ta"]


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
    with pytest.raises(UsageError, match="one domain"):
        Config.read(**settings("https://login.example.edu"), oidc_domain="a.edu,b.edu")
