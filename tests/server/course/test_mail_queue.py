"""The queue, against real relays that misbehave as campus ones do."""

import asyncio
import email
import email.policy
import json
import re
import ssl
import subprocess
import time
from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pydantic import SecretStr
from sqlalchemy import select, update

from server.course.auth import mail
from server.store.models import Invitation, Letter, now
from tests.support.servers import ADMIN_TOKEN, arena, free_port, server_thread, until


class Inbox:
    def __init__(self, *, share=None, refusal="421 too many messages", seconds=0):
        self.share, self.refusal, self.seconds = share, refusal, seconds
        self.mails, self.connections, self.tries = [], [], []

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.tries.append(time.monotonic())
        if session not in self.connections:
            self.connections.append(session)
            session.taken = 0
        if session.taken == self.share:
            return self.refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        session.taken += 1
        self.mails.append((envelope, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        await asyncio.sleep(self.seconds)
        return "250 OK"

    def recipients(self):
        return sorted(envelope.rcpt_tos[0] for envelope, _ in self.mails)

    def works(self, course):
        codes = [re.search(r"code=(\w+)", message.get_content())[1] for _, message in self.mails]
        return [course.http.get(f"{course.url}/invitation?code={code}").status_code == 200 for code in codes]


@contextmanager
def relay(inbox, port=None, **options):
    controller = Controller(inbox, hostname="127.0.0.1", port=port or free_port(), **options)
    controller.start()
    try:
        yield controller.port
    finally:
        controller.stop()


def server(tmp_path, port, database_url=None, **settings):
    usual = {"smtp_security": "none", "smtp_from": "staff@example.edu", "public_url": "https://arena.example.edu"}
    return server_thread(tmp_path / "data", database_url, smtp_host="127.0.0.1", smtp_port=port, **usual | settings)


def enrol(course, students):
    logins = [f"s{number}@example.edu" for number in range(students)]
    course.post("/roster", {"text": "\n".join(logins)})
    return logins


def statuses(course):
    return [each["status"] for each in course.get("/invitations")["letters"]]


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("server.course.auth.remote.FIRST_PAUSE", 0.05)
    monkeypatch.setattr("server.arena._MAIL_EVERY", 0.02)


@pytest.mark.parametrize("refusal", ["421 too many messages", "554 too many messages"])
def test_a_relay_that_takes_five_a_connection_gets_all_eight(tmp_path, database_url, refusal):
    with relay(inbox := Inbox(share=5, refusal=refusal)) as port, server(tmp_path, port, database_url) as course:
        logins = enrol(course, 8)
        assert course.post("/invitations", {}) == {"invited": logins, "unsent": []}
        assert inbox.recipients() == logins
        assert [each.taken for each in inbox.connections] == [5, 3]
        assert all(inbox.works(course))


def test_421_brings_growing_pauses_and_staff_see_what_is_left(tmp_path):
    with relay(inbox := Inbox(share=0, refusal="421 <b>busy")) as port, server(tmp_path, port) as course:
        logins = enrol(course, 4)
        staff = {"cwd": tmp_path, "ARENA_URL": course.url, "ARENA_TOKEN": ADMIN_TOKEN}
        done = arena("admin", "invite", "--json", **staff)
        unsent = json.loads(done.stdout)["unsent"]
        assert (done.returncode, [each["login"] for each in unsent]) == (1, logins)
        assert all("still queued" in each["reason"] and "421" in each["reason"] for each in unsent)
        assert arena("admin", "mail", **staff).stdout.count("waiting") == 4
        assert all(later - earlier >= 0.05 * 2**n for n, (earlier, later) in enumerate(pairwise(inbox.tries)))
        inbox.share = None
        course.arena.mail._resume_at = 0
        until(lambda: statuses(course) == ["sent"] * 4)
        assert inbox.recipients() == logins


@pytest.mark.parametrize(("patience", "seconds", "status"), [(30, 0.8, "sent"), (2, 600, "unsure")])
def test_a_slow_answer_leaves_the_link_working(tmp_path, monkeypatch, patience, seconds, status):
    monkeypatch.setattr(mail, "ANSWER_SECONDS", patience)
    with relay(inbox := Inbox(seconds=seconds)) as port, server(tmp_path, port) as course:
        enrol(course, 1)
        course.post("/invitations", {})
        assert statuses(course) == [status]
        assert course.post("/invitations", {}) == {"invited": [], "unsent": []}
        assert inbox.works(course) == [True]


def test_the_queue_survives_a_restart_and_holds_no_link(tmp_path):
    port = free_port()
    with server(tmp_path, port) as course:
        first, asker, reset = enrol(course, 3)
        assert course.post("/invitations", {"logins": [first, reset]})["invited"] == []
        course.request("POST", "/link-requests", None, json={"login": asker})
        until(lambda: statuses(course) == ["waiting"] * 3)
        course.post(f"/people/{reset}/token")
        with course.arena.database.read() as session:
            assert not session.scalars(select(Invitation)).all()
    with relay(inbox := Inbox(), port), server(tmp_path, port) as course:
        until(lambda: statuses(course) == ["sent"] * 2)
        assert (inbox.recipients(), inbox.works(course)) == ([first, asker], [True, True])


def test_it_gives_up_after_a_day(tmp_path):
    with server(tmp_path, free_port()) as course:
        enrol(course, 1)
        course.post("/invitations", {})
        with course.arena.database.write() as session:
            session.execute(update(Letter).values(created_at=now() - timedelta(hours=25)))
        until(lambda: statuses(course) == ["failed"])
        assert "within a day" in course.get("/invitations")["letters"][0]["reason"]


@pytest.mark.parametrize("name", ["CS 101, Zoë's staff", '"CS 101, Zoë\'s staff"'])
def test_a_comma_in_the_senders_name(tmp_path, name):
    with relay(inbox := Inbox()) as port, server(tmp_path, port, smtp_from=f"{name} <cs@example.edu>") as course:
        enrol(course, 1)
        course.post("/invitations", {})
    [(envelope, message)] = inbox.mails
    [sender] = message["From"].addresses
    assert envelope.mail_from == sender.addr_spec == "cs@example.edu"
    assert sender.display_name == "CS 101, Zoë's staff"


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_starttls_with_a_login(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=relay"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    logged_in = []

    def check(server, session, envelope, mechanism, given):
        logged_in.append(session)
        return AuthResult(success=(given.login, given.password) == (b"cs", b"right"), handled=False)

    strict = {"tls_context": context, "require_starttls": True, "auth_required": True, "authenticator": check}
    account = {"smtp_security": "starttls", "smtp_user": "cs", "smtp_password": SecretStr("wrong")}
    with relay(inbox := Inbox(), **strict) as port, server(tmp_path, port, **account) as course:
        logins = enrol(course, 3)
        assert "certificate verify failed" in course.post("/invitations", {})["unsent"][2]["reason"]
        assert not logged_in
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "535" in course.post("/invitations", {})["unsent"][2]["reason"]
        assert len(set(logged_in)) == 1
        course.arena.config.smtp_password = SecretStr("right")
        assert course.post("/invitations", {})["invited"] == logins == inbox.recipients()
        assert len(set(logged_in)) == 2


def test_one_full_mailbox_does_not_make_later_mail_look_stalled(tmp_path):
    class OneFull(Inbox):
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address == full:
                return "452 mailbox full"
            envelope.rcpt_tos.append(address)
            return "250 OK"

    with relay(OneFull(seconds=0.2)) as port, server(tmp_path, port) as course:
        full, other = enrol(course, 2)
        assert course.post("/invitations", {"logins": [full]})["invited"] == []
        with course.arena.database.write() as session:  # as after many tries
            session.execute(update(Letter).values(due_at=now() + timedelta(minutes=15)))
        until(lambda: time.monotonic() > course.arena.mail._resume_at)
        assert course.post("/invitations", {"logins": [other]}) == {"invited": [other], "unsent": []}
