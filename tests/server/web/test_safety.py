"""Cookies, cross-site requests, headers and signing in."""

import re

from server.store.models import now
from server.web.site import ROUTERS
from tests.server.web.support.visitors import Visitor, form_key, text
from tests.support.servers import ADMIN_TOKEN, server_process

ROUTES = [route for router in ROUTERS for route in router.routes]


def paths(method, prefix=""):
    """An address for every page route."""
    values = {"name": "c", "chart": "means", "login": "ann"}
    for route in ROUTES:
        if method in route.methods and route.path.startswith(prefix):
            yield re.sub(r"{(\w+)}", lambda match: values.get(match[1], "1"), route.path)


def test_cookie_flags(visit):
    for headers, secure in (({}, set()), ({"Origin": "https://127.0.0.1"}, {"secure"})):
        visitor = visit()
        data = {"form_key": form_key(visitor.get("/sign-in")), "token": ADMIN_TOKEN}
        cookie = visitor.post("/sign-in", data=data, headers=headers, follow_redirects=False).headers["set-cookie"]
        assert set(cookie.lower().split("; ")[1:]) == {"httponly", "samesite=lax", "max-age=2592000"} | secure


def test_every_form_refuses_another_site(course, visit, staff):
    course.create(entry="upload")
    ann = visit(course.entrant("ann"))
    log = course.get("/log")
    posts = [each for each in paths("POST") if each not in ("/lti/login", "/lti/launch")]  # the LMS posts these
    assert len(posts) >= 25
    for path in posts:
        visitor, other = (staff, ann) if path.startswith("/staff") else (ann, staff)
        key = form_key(visitor.get("/sign-in")) if path in ("/sign-in", "/invitation", "/new-link") else visitor.key
        for given, site in ((None, None), (other.key, None), ("é", None), (key, "cross-site"), (key, "same-site")):
            data = {"login": "ann", "token": ADMIN_TOKEN} | ({"form_key": given} if given else {})
            response = visitor.post(path, data=data, headers={"Sec-Fetch-Site": site} if site else {})
            assert response.status_code == 403, (path, given, site)
            assert "another site" in text(response)
    assert course.get("/log") == log
    assert staff.post("/api/v1/competitions/c/runs", json={}).status_code == 401  # the cookie is no key to the API


def test_every_page_has_a_strict_policy_and_only_those_without_forms_can_be_framed(course, staff):
    course.create()
    for path in [*paths("GET"), "/nowhere", "/runs/x", f"/games/{10**30}", "/competitions/%00"]:
        response = staff.get(path)
        assert response.status_code < 500, path
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
        may_be_framed = path.endswith("/embed") or path.startswith("/lti/")
        assert ("frame-ancestors 'none'" in policy) != may_be_framed, path
        assert not (may_be_framed and "<form" in response.text), path


def test_failed_sign_ins_are_held_back_but_a_classmate_gets_in(course, visit, time_machine):
    time_machine.move_to(now(), tick=False)  # all within one of the limit's minutes
    guesser = visit()
    assert [guesser.sign_in(f"guess{number}").status_code for number in range(12)] == [401] * 10 + [429] * 2
    assert guesser.sign_in(ADMIN_TOKEN).status_code == 429  # chosen by hand, so it might be guessed
    assert "Signed in as ann" in text(visit().sign_in(course.entrant("ann")))


def test_signing_in_leads_only_to_our_pages(course, visit):
    for wanted in ("//127.0.0.1/x", "http://127.0.0.1/x", "../x", "\\x"):
        visitor = visit()
        data = {"form_key": form_key(visitor.get("/sign-in")), "token": ADMIN_TOKEN, "next": wanted}
        assert visitor.post("/sign-in", data=data, follow_redirects=False).headers["location"] == "./staff"


def test_only_someone_signed_in_may_send_a_large_form(course, visit):
    course.create(entry="upload")
    ann, large = visit(course.entrant("ann")), {"files": ("a.zip", b"x" * 2_100_000)}
    assert ann.send_form("/sign-in", large).status_code == 413
    assert visit().post("/me/c/submissions", files=large).url.path == "/sign-in"
    assert ann.send_form("/me/c/submissions", large).status_code not in (413, 500)


def test_no_token_reaches_an_address_or_the_log(tmp_path):
    with server_process(tmp_path / "data") as course, Visitor(course.url) as visitor:
        addresses = []
        visitor.event_hooks["request"].append(lambda request: addresses.append(str(request.url)))
        refused = visitor.sign_in("a-mistyped-token")
        visitor.sign_in(ADMIN_TOKEN)
        token = re.search(r"arena_\w{48}", visitor.confirm(visitor.send_form("/staff/roster", pasted="ann")).text)[0]
        pages = [refused.text, visitor.get("/staff").text, visitor.get("/staff/people").text]
        pages.append(visitor.sign_in(token).text)
        assert "ann" in pages[-1]
    seen = "\n".join([course.log.read_text(), *addresses, *pages])
    assert [secret for secret in ("a-mistyped-token", ADMIN_TOKEN, token) if secret in seen] == []
