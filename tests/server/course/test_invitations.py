import csv
import email
import email.policy
import io
import re

import httpx
import pytest
from aiosmtpd.controller import Controller
from sqlalchemy import update

from server.store.models import Invitation, now
from tests.support.servers import ADMIN_TOKEN, arena, free_port, server_thread, until

SITE = "https://arena.example.edu"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        if envelope.rcpt_tos == ["gone@example.edu"]:
            return "550 no such mailbox"
        text = email.message_from_bytes(envelope.content, policy=email.policy.default).get_content()
        self.append((*envelope.rcpt_tos, re.search(rf"{SITE}/invitation\?code=(\w+)", text)[1]))
        return "250 OK"


@pytest.fixture
def course(tmp_path, database_url):
    relay = Controller(inbox := Inbox(), hostname="127.0.0.1", port=free_port())
    relay.start()
    settings = {"smtp_host": "127.0.0.1", "smtp_port": relay.port, "smtp_security": "none", "public_url": SITE}
    with server_thread(tmp_path / "data", database_url, smtp_from="Staff <staff@example.edu>", **settings) as course:
        course.inbox = inbox
        yield course
    relay.stop()


def opened(course, code):
    return httpx.get(f"{course.url}/invitation", params={"code": code}, trust_env=False)


def test_a_link_to_a_wrong_address_dies_when_the_address_is_corrected(course):
    course.post("/roster", {"text": "login,email\nann,anne@example.edu\nbo,bo@example.edu"})
    course.post("/invitations", {})
    course.post("/roster", {"text": "login,email,section\nann,ann@example.edu,\nbo,BO@example.edu,S1"})
    assert [opened(course, code).status_code for _, code in course.inbox] == [404, 200]
    assert course.post("/invitations", {})["invited"] == ["ann"]


def test_a_link_survives_opening_and_works_once(course):
    old = course.entrant("ann", email="ann@example.edu")
    course.post("/invitations", {})
    [(_, code)] = course.inbox
    assert opened(course, code).status_code == 200
    with httpx.Client(base_url=course.url, trust_env=False) as browser:
        key = re.search(r'name="form_key" value="(\w+)"', browser.get(f"/invitation?code={code}").text)[1]
        assert browser.post("/invitation", data={"code": code}).status_code == 403
        assert course.get("/me", old)["login"] == "ann"
        form = {"code": code, "form_key": key}
        token = re.search("arena_[0-9a-f]{48}", browser.post("/invitation", data=form, follow_redirects=True).text)[0]
        assert browser.get("/me").status_code == 200
        assert browser.post("/invitation", data=form, follow_redirects=True).status_code == 404
        asked = browser.post("/new-link", data={"login": "ann", "form_key": key}, follow_redirects=True)
        assert "on its way" in asked.text
    until(lambda: len(course.inbox) == 2)
    assert course.get("/me", token)["login"] == "ann"
    assert course.request("GET", "/me", old).status_code == 401
    course.post("/people/ann/token")
    assert opened(course, course.inbox[1][1]).status_code == 404


def test_invite_names_whom_it_missed_and_mails_nobody_twice(course, tmp_path):
    for login in ("gone@example.edu", "bob@example.edu", "nomail"):
        course.entrant(login)
    done = arena("admin", "invite", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
    assert done.returncode == 1
    assert all(words in done.stdout for words in ("Invited 1 student", "550 no such", "Not nomail"))
    assert course.post("/invitations", {"dry_run": True})["invited"] == ["gone@example.edu"]
    [(to, code)] = course.inbox
    assert to == "bob@example.edu"
    with course.arena.database.write() as session:
        session.execute(update(Invitation).values(expires_at=now()))
    assert opened(course, code).status_code == 404


def test_asking_tells_nothing_and_is_limited(course):
    for login in ("ann", "bob", "out", "ta"):
        course.entrant(login, email=f"{login}@example.edu", staff=login == "ta")
    course.call("DELETE", "/people/out/token")

    def ask(login):
        reply = course.request("POST", "/link-requests", None, json={"login": login})
        return reply.status_code, reply.text

    replies = {ask(login) for login in ("nobody", "out", "ta")}
    for sent in (1, 2, 3, 3, 3):
        replies.add(ask("ANN@example.edu"))
        until(lambda sent=sent: len(course.inbox) == sent and not course.arena.mail.letters().unsent())
    [(status, _)] = replies | {ask("bob")}
    assert status == 202
    until(lambda: course.inbox and course.inbox[-1][0] == "bob@example.edu")
    assert [to for to, _ in course.inbox] == ["ann@example.edu"] * 3 + ["bob@example.edu"]
    assert [ask("nobody")[0] for _ in range(22)] == [202] * 21 + [429]


def test_mail_is_not_sent_in_the_clear_when_the_relay_lacks_starttls(course):
    course.entrant("ann@example.edu")
    course.arena.config.smtp_security = "starttls"
    assert "STARTTLS" in course.request("POST", "/invitations", json={}).text
    assert not course.inbox


def test_only_unused_tokens_are_reissued(course, tmp_path):
    ann, bob = course.entrant("ann"), course.entrant("bob", real_name="Bob B", email="bob@example.edu")
    course.get("/me", ann)
    done = arena("admin", "token", "reissue", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
    [row] = csv.DictReader(io.StringIO(done.stdout))
    assert (row["name"], row["email"]) == ("Bob B", "bob@example.edu")
    assert [course.request("GET", "/me", each).status_code for each in (ann, bob, row["token"])] == [200, 401, 200]
