"""Browsers' sessions and computers' tokens."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from server.course.auth.tokens import hash_token
from server.store.models import Invitation, Person, SignIn, now
from server.web.rendering import STATIC
from tests.server.web.support.browsing import press, says, sign_in
from tests.server.web.support.visitors import Visitor, form_key, table_rows, text
from tests.support.servers import ADMIN_TOKEN, server_thread, until
from tests.support.uploads import create


@pytest.fixture
def course(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        yield course


def ask(course, name="laptop"):
    return course.post("/login-codes", {"name": name}, token=None)


def log_in(course, visitor, name="laptop"):
    asked = ask(course, name)
    assert course.request("GET", "/me", asked["token"]).json()["error"]["code"] == "code-waiting"
    assert "is signed in" in text(visitor.confirm(visitor.send_form("/computers", code=asked["code"])))
    return asked["token"]


def works(course, token):
    return course.request("GET", "/me", token).is_success


def signed_in(visitor):
    return visitor.get("/computers").url.path == "/computers"


def test_sessions_and_computers_end_one_by_one_or_all_with_the_token(course, visit):
    token, bob = course.entrant("ann"), course.entrant("bob")
    ann, elsewhere, thief = visit(token), visit(token), visit()
    secret = ann.cookies["arena_session"]
    thief.cookies.set("arena_session", token)
    assert (works(course, secret), signed_in(thief)) == (False, False)
    first, second = log_in(course, ann, "<b>one</b>"), log_in(course, ann, "two")
    assert "&lt;b&gt;one" in ann.get("/me").text
    by_first = visit(first)

    one, _ = course.get("/computers", token)
    assert course.request("DELETE", f"/computers/{one['id']}", bob).status_code == 404
    ann.send_form(f"/computers/{one['id']}/remove")
    assert (works(course, first), signed_in(by_first), works(course, second)) == (False, False, True)

    thief.cookies.set("arena_session", secret)
    assert signed_in(thief)
    ann.send_form("/sign-out")
    assert (signed_in(thief), signed_in(elsewhere), works(course, second)) == (False, True, True)

    course.post("/people/ann/token")
    assert (signed_in(elsewhere), works(course, second)) == (False, False)


def test_a_computer_has_one_row_and_removing_it_ends_all_its_logins(course, visit):
    ann, bob = visit(course.entrant("ann")), visit(course.entrant("bob"))
    tokens = [log_in(course, who, name) for who, name in [(ann, "lap"), (ann, "pc"), (ann, "lap"), (bob, "lap")]]
    _, twice, once = table_rows(ann.get("/computers"))
    assert (twice[:3], once[0]) == (["lap", "2", "logins"], "pc")
    first = course.get("/computers", tokens[0])[0]["id"]
    assert "lap is signed out. That ended 2 logins" in text(ann.send_form(f"/computers/{first}/remove"))
    assert [works(course, token) for token in tokens] == [False, True, False, True]


def test_a_link_says_what_it_ends(course, visit):
    elsewhere, here = visit(course.entrant("ann")), visit()
    laptop = log_in(course, elsewhere)
    with course.arena.database.write() as session:
        ann = session.scalar(select(Person.id).where(Person.login == "ann"))
        session.add(Invitation(token_hash=hash_token("code"), person_id=ann, expires_at=now() + timedelta(hours=1)))
    page = here.get("/invitation?code=code")
    assert "other browsers are signed out. Computers that you signed in with a code stay" in text(page)
    here.send_form("/invitation", form_key=form_key(page), code="code")
    assert (signed_in(here), signed_in(elsewhere), works(course, laptop)) == (True, False, True)


def test_a_download_after_signing_out_asks_to_sign_in(course, window):
    create(course)
    page, ann = window(course.url), course.entrant("ann")
    sign_in(page, ann)
    page.goto("competitions/c/materials")
    says(page, f"first run arena login {course.url}")
    with page.expect_download() as caught:
        page.get_by_role("link", name="my_agent.py").click()
    assert caught.value.suggested_filename == "my_agent.py"
    course.post("/people/ann/token")
    press(page, "my_agent.py", "link")
    says(page, "Sign in")


def test_no_link_makes_the_browser_save_whatever_comes():
    templates = list(STATIC.with_name("templates").rglob("*.html"))
    assert templates
    assert [each.name for each in templates if re.search(r"<a [^>]*\sdownload[ >=]", each.read_text())] == []


def test_a_code_works_once_expires_and_cant_be_guessed_at(course, visit, time_machine):
    time_machine.move_to(now(), tick=False)  # all within one of the limit's minutes
    ann, bob = visit(course.entrant("ann")), visit(course.entrant("bob"))
    used, old = ask(course), ask(course)
    ann.confirm(ann.send_form("/computers", code=used["code"]))
    with course.arena.database.write() as session:
        session.execute(update(SignIn).where(SignIn.code.is_not(None)).values(expires_at=now() - timedelta(seconds=1)))
    for code in (used["code"], old["code"], *"ABCDEFG", ""):
        assert "wrong, used, or older" in text(bob.send_form("/computers", code=code, here="computers"))
    assert bob.send_form("/computers", code=ask(course)["code"]).status_code == 429
    assert (course.get("/me", used["token"])["login"], works(course, old["token"])) == ("ann", False)
    assert 429 in (course.request("POST", "/login-codes", None, json={}).status_code for _ in range(130))


def test_only_expired_sign_ins_are_pruned(course):
    def names():
        with course.arena.database.read() as session:
            return set(session.scalars(select(SignIn.name)))

    for name in ("old", "new"):
        ask(course, name)
    with course.arena.database.write() as session:
        session.execute(update(SignIn).where(SignIn.name == "old").values(expires_at=now() - timedelta(seconds=1)))
    course.arena.janitor.wake()
    until(lambda: names() == {"new"})


def test_what_came_from_the_servers_own_token_ends_when_that_changes(tmp_path):
    with server_thread(tmp_path / "data") as course, Visitor(course.url) as admin:
        admin.sign_in(ADMIN_TOKEN)
        laptop = log_in(course, admin)
        assert course.get("/me", laptop)["staff"]
        course.arena.sign_ins = type(course.arena.sign_ins)("another secret of the operator's")
        course.request("POST", "/people", "another secret of the operator's", json={"login": "ann"})
        assert (works(course, laptop), signed_in(admin)) == (False, False)
