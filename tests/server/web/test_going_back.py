"""Back, and sessions that end, in Chromium."""

import pytest
from playwright.sync_api import expect

from server.course.auth.tokens import hash_token
from server.store.models import Invitation, Person, now
from tests.server.web.support.browsing import choose, fill, press, says, sign_in
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, needs_sandbox


def open_link(course, page, login):
    """Returns the token that a mailed link gives."""
    with course.arena.database.write() as session:
        person = session.query(Person).filter_by(login=login).one()
        until = now().replace(year=2090, day=1)
        session.add(Invitation(token_hash=hash_token(login), person_id=person.id, expires_at=until))
    page.goto(f"invitation?code={login}")
    press(page, "Get my token")
    return page.locator("pre").first.inner_text()


@pytest.mark.parametrize("then", ["signs out", "signs in", "opens a link"])
def test_back_gives_the_next_user_nothing(course, browser, then):
    course.entrant("ann")
    bo = course.entrant("bo")
    with browser.new_context(base_url=f"{course.url}/") as context:
        page = context.new_page()
        token = open_link(course, page, "ann")
        page.reload()
        says(page, token)
        press(page, "My agents", "link")
        if then == "signs out":
            press(page, "Sign out")
        elif then == "signs in":
            sign_in(page, bo)
        else:
            bo = open_link(course, page, "bo")
        while "/token" not in page.url or bo in page.content():
            page.go_back()
            assert token not in page.content()
            assert "in as ann" not in page.content()
        says(page, "this one is gone")
        sessions = [each["value"] for each in context.cookies() if each["name"] == "arena_session"]
        assert len(sessions) == (then != "signs out")
        page.goto("me")
        says(page, "Sign in" if then == "signs out" else "Signed in as bo")


def test_signing_out_ends_only_that_browsers_receipts(course, visit, staff):
    course.entrant("ann")
    token = ADMIN_TOKEN
    colleague = visit(token)
    mine, theirs = (each.confirm(each.send_form("/staff/people/ann/reset")).url for each in (staff, colleague))
    staff.send_form("/sign-out")
    staff.sign_in(token)
    assert ["New tokens" in each.get(url).text for each, url in ((staff, mine), (colleague, theirs))] == [False, True]


def test_a_second_yes_says_that_it_did_nothing(course, ta):
    course.entrant("ann")
    ta.goto("staff/people/ann")
    press(ta, "Revoke token")
    press(ta, "Revoke the token of ann")
    token = course.post("/people/ann/token")["token"]
    ta.go_back()
    press(ta, "Revoke the token of ann")
    says(ta, "Nothing was done this time")
    expect(ta.locator(".note.accepted")).to_have_count(0)
    assert course.get("/me", token)["login"] == "ann"


def test_no_keeps_what_was_typed_and_chosen(course, ta):
    ta.goto("staff/people")
    fill(ta, {"pasted": "ann"})
    press(ta, "Import")
    press(ta, "No, go back", "link")
    expect(ta.locator("[name=pasted]")).to_have_value("ann")
    fill(ta, {"pasted": ""})
    choose(ta, "roster", "class.csv", "login\nbo\n")
    press(ta, "Import")
    press(ta, "No, go back", "link")
    says(ta, "Still chosen: class.csv")
    press(ta, "Import")
    expect(ta.get_by_role("cell", name="bo", exact=True)).to_be_visible()


@needs_sandbox
def test_an_upload_after_the_session_says_that_nothing_was_uploaded(course, window):
    create(course)
    page, token = window(course.url), course.entrant("ann")
    for size in (100, 8_000_000):
        for cookies_gone in (False, True):
            sign_in(page, token)
            page.goto("me/c")
            choose(page, "files", "mine.py", b"#" * size)
            token = course.post("/people/ann/token")["token"]
            if cookies_gone:
                page.context.clear_cookies()
            press(page, "Upload")
            says(page, "nothing was uploaded")
    page.get_by_label("Token").first.fill(token)
    press(page, "Sign in")
    says(page, "Upload a version")
    assert course.get("/competitions/c/status", token)["versions"] == []
