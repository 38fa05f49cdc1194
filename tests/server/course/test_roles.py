"""What a TA can do where only a part is open to them, and changing a role. `test_permissions` lists the rest."""

from contextlib import ExitStack, closing

import pytest
from aiosmtpd.controller import Controller
from sqlalchemy import text

from server.course.auth.oidc_accounts import CampusAccount, person_of
from server.course.auth.sign_ins import SignIns
from server.course.auth.tokens import first_admin_token, hash_token
from server.course.errors import Forbidden
from server.store.database import Database, upgrade
from tests.server.api.test_refusals import refusal
from tests.server.cli.terminal import Terminal
from tests.server.course.test_invitations import SITE, Inbox, opened
from tests.support.servers import ADMIN_TOKEN, free_port, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox


@pytest.fixture
def ta(course):
    return course.entrant("tia", staff=True, role="ta")


def log(course):
    return [(each["login"], each["action"]) for each in course.get("/log")]


def set_role(course, login, role, token=ADMIN_TOKEN):
    return course.request("PUT", f"/people/{login}/role", token, json={"role": role})


def test_a_ta_starts_only_a_run_that_sets_nothing(course, ta):
    course.create(game="rps", games=1)
    course.entrant("ann")
    choices = {"final": True, "without": ["ann"], "seed": 0, "games": 1, "minutes": 1, "opponents": 1, "unranked": True}
    for field, value in [*choices.items(), ("settings", {"rounds": 3}), ("minutes", None), ("opponents", None)]:
        for query in ({}, {"confirmed": ""}):
            refused = course.request("POST", "/competitions/c/runs", ta, json={field: value}, params=query)
            assert f"a TA can't start any but an ordinary run (this one sets {field})" in refusal(refused, 403)
    assert course.get("/competitions/c/runs") == []
    course.post("/competitions/c/runs", {"seed": None, "final": False, "without": []}, ta)
    assert log(course)[0] == ("tia", "started run 1 of c")


def start(course, token=ADMIN_TOKEN, **query):
    return course.request("POST", "/competitions/c/runs", token, json={}, params=query)


@needs_sandbox
def test_a_ta_s_run_never_moves_the_graded_run(course, ta):
    def after_a_ta_s_run():
        assert course.ended(start(course, ta).json()["id"])["status"] == "finished"
        return course.get("/competitions/c/grades")["run"]

    create(course, games=3)
    enter(course, "ann")
    assert after_a_ta_s_run() is None
    final = course.run(final=True, games=3)["id"]
    assert after_a_ta_s_run() == final
    course.call("DELETE", "/competitions/c/freeze")
    assert after_a_ta_s_run() == final
    assert course.get("/competitions/c/gradebook")["run"] == final


def test_a_ta_resets_only_a_token_that_a_student_has(course, ta):
    old, prof = course.entrant("ann"), course.entrant("prof", staff=True)
    course.entrant("tom", staff=True, role="ta")
    for login in ("prof", "PROF", "tom", "tia"):
        assert "a TA can't reset a staff token" in refusal(course.request("POST", f"/people/{login}/token", ta), 403)
    assert course.get("/me", prof)["role"] == "instructor"
    reply = course.request("POST", "/people/ann/token", ta)
    assert (reply.json()["token"], reply.json()["mailed"], "arena_" in reply.text) == (None, False, False)
    assert course.request("GET", "/me", old).status_code == 401
    assert log(course)[0] == ("tia", "reset the token of ann")
    course.call("DELETE", "/people/ann/token")
    assert "was revoked" in refusal(course.request("POST", "/people/ann/token", ta), 403)


def test_without_mail_a_ta_is_told_how_the_student_gets_back_in(course, ta, tmp_path):
    course.entrant("ann", email="ann@example.edu")
    with Terminal(tmp_path / "ta", course.url, ARENA_TOKEN=ta) as terminal:
        told = terminal.run("admin token reset ann").out
        assert "this server sends no mail. To get back in, ann must ask an instructor" in " ".join(told.split())
        assert "arena_" not in told
        new = terminal.run("admin token reset ann --json", ARENA_TOKEN=ADMIN_TOKEN).json["token"]
    assert course.get("/me", new)["login"] == "ann"
    course.arena.config.oidc_issuer = "http://127.0.0.1"
    assert "must sign in with their campus account, or" in course.post("/people/ann/token", token=ta)["notes"][0]


def test_a_ta_s_reset_mails_the_student_a_link(tmp_path, database_url):
    relay = Controller(inbox := Inbox(), hostname="127.0.0.1", port=free_port())
    relay.start()
    settings = {"smtp_host": "127.0.0.1", "smtp_port": relay.port, "smtp_security": "none", "public_url": SITE}
    with ExitStack() as stack:
        stack.callback(relay.stop)
        course = stack.enter_context(server_thread(tmp_path, database_url, smtp_from="s@example.edu", **settings))
        ta = course.entrant("tia", staff=True, role="ta")
        course.entrant("ann", email="ann@example.edu"), course.entrant("bo"), course.entrant("cy@example.edu")
        course.call("PATCH", "/people/cy@example.edu", json={"withdrawn": True})
        for login, cause in (("bo", "no valid email address is known"), ("cy@example.edu", "is withdrawn")):
            unsent = course.post(f"/people/{login}/token", token=ta)
            assert (unsent["token"], unsent["mailed"], cause in unsent["notes"][0]) == (None, False, True)
        assert course.post("/people/ann/token")["mailed"] is False  # an instructor hands it over
        reset = course.post("/people/ann/token", token=ta)
        assert (reset["token"], reset["mailed"]) == (None, True)
        until(lambda: inbox)
        [(to, code)] = inbox
        assert (to, opened(course, code).status_code) == ("ann@example.edu", 200)


def test_a_ta_sees_each_seat_of_a_game_and_never_its_seed(course, ta, tmp_path):
    course.create(game="rps", games=1, opens="never")
    course.ended(course.post("/competitions/c/runs", {}, ta)["id"])
    game = course.get("/runs/1/games", ta)[0]["id"]
    seed = course.get(f"/games/{game}")["seed"]
    assert "whole record" in refusal(course.request("GET", f"/games/{game}", ta), 403)
    with Terminal(tmp_path / "ta", course.url, ARENA_TOKEN=ta) as terminal:
        told = terminal.run(f"replay {game} --seat 1 --json")
        assert (told.json["seat"], seed in told.out) == (1, False)
        assert "your role is TA" in terminal.run("games --all --run 1 --save records", code=1).err
        assert not list(terminal.folder.rglob("*.json*"))


def test_roles_at_a_terminal(course, tmp_path):
    course.create(game="rps", games=1)
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as terminal:
        ta = terminal.run("admin staff add tia --role ta --json").json["token"]
        terminal.run("admin staff add prof")
        listed = [line.split() for line in terminal.run("admin staff list").out.splitlines()]
        assert [row for row in listed if len(row) == 2] == [["tia", "ta"], ["prof", "instructor"]]
        assert "as tia (TA)" in terminal.run(f"login {course.url}", ARENA_TOKEN=ta).out
        terminal.run("admin run c", ARENA_TOKEN=ta)
        assert "your role is TA" in terminal.run("admin staff role tia instructor --yes", code=1, ARENA_TOKEN=ta).err
        assert "can do everything" in terminal.run("admin staff role tia instructor", code=1, stdin="no\n").err
        assert course.get("/me", ta)["role"] == "ta"
        terminal.run("admin staff role tia instructor --yes")
        terminal.run("admin staff role prof ta", ARENA_TOKEN=ta)
    assert log(course)[:2] == [("tia", "demoted the instructor prof"), ("admin", "promoted the TA tia")]


def test_staff_get_an_address_by_which_campus_sign_in_knows_them(course, ta, tmp_path):
    def signs_in(subject, name):
        with course.arena.database.write() as session:
            return person_of(session, CampusAccount("https://idp.test", subject, name, True), None).login

    def give(login, email):
        return course.request("PUT", f"/people/{login}/email", json={"email": email})

    course.entrant("ann", email="ann@example.edu")
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as terminal:
        terminal.run("admin staff email tia typo@example.edu --yes")
    assert signs_in("stranger", "typo@example.edu") == "tia"
    assert give("tia", "tia@example.edu").json()["campus"] is False
    with pytest.raises(Forbidden, match="nobody on the roster"):
        signs_in("stranger", "typo@example.edu")
    assert signs_in("tia", "Tia@example.edu") == "tia"
    assert give("tia", "TIA@example.edu").json()["campus"] is True
    assert "ann has that address" in refusal(give("tia", "Ann@example.edu"), 409)
    assert "ann is a student" in refusal(give("ann", "other@example.edu"), 409)
    assert "not an email address" in give("tia", "tia").text


def test_only_staff_have_a_role(course):
    course.entrant("ann")
    assert "ann is a student" in refusal(set_role(course, "ann", "ta"), 409)
    assert "only staff" in refusal(course.request("POST", "/people", json={"login": "bo", "role": "ta"}), 422)


def test_the_last_instructor_stays_however_many_tas_there_are(course, ta):
    prof = course.entrant("prof", staff=True)
    course.arena.config.admin_token = None
    assert "last instructor" in refusal(course.request("DELETE", "/people/prof/token", prof), 409)
    assert "last instructor" in refusal(set_role(course, "prof", "ta", prof), 409)
    assert set_role(course, "tia", "instructor", prof).is_success
    assert set_role(course, "prof", "ta", prof).is_success
    refusal(course.request("GET", "/log", prof), 403)


def test_a_server_with_only_tas_makes_an_instructor_s_token_when_it_starts(course, ta):
    for _ in range(2):  # the second time, `admin` is one of the TAs
        with course.arena.database.write() as session:
            token = first_admin_token(session)
        assert course.get("/me", token)["role"] == "instructor"
        assert set_role(course, "admin", "ta").is_success


def test_staff_from_before_roles_are_instructors(database_url):
    with closing(Database(database_url)) as database:
        with database.engine.begin() as connection:
            upgrade(connection, "0013")
            columns = "login, folded_login, real_name, email, section, staff, bot, withdrawn, token_used, token_hash"
            values = "'old', 'old', '', '', '', true, false, false, true, :digest"
            connection.execute(text(f"INSERT INTO people ({columns}) VALUES ({values})"), {"digest": hash_token("t")})
        database.migrate()
        with database.read() as session:
            assert SignIns(None).by_token(session, "t").role == "instructor"
