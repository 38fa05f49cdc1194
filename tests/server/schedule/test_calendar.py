"""Drafts, late uploads, planned finals, copies and unranked runs."""

from datetime import timedelta

import httpx
import pytest
from sqlalchemy import update

from server.sandbox.archive import pack
from server.store.models import Competition, Membership, now
from tests.support.clocks import YEARLY
from tests.support.servers import ADMIN_TOKEN, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox, send, source

pytestmark = needs_sandbox


@pytest.fixture
def course(tmp_path):
    with server_thread(tmp_path / "data") as course:
        yield course


def at(**offset):
    return (now() + timedelta(**offset)).isoformat()


def change(course, **fields):
    return course.request("PATCH", "/competitions/c", json=fields)


def turn_clock(course, model, **columns):
    """As if the time had passed."""
    with course.arena.database.write() as session:
        session.execute(update(model).values(**columns))


def add_baseline(course):
    course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": source("Bar").encode()}))


def hidden_from(course, token, paths):
    for path in paths:
        assert course.request("GET", path).status_code == 200, path
        assert course.request("GET", path, token).status_code == 404, path


def test_a_draft_is_the_staffs_alone_and_its_rehearsal_stays_so(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        ann = course.entrant("ann")
        create(course, opens="never", schedule=YEARLY)
        assert send(course, ADMIN_TOKEN, source("rehearser")).json()["verdict"] == "accepted"
        final = course.run(final=True, games=3)
        assert "rehearser" in [row["name"] for row in course.get("/competitions/c/leaderboard")["standings"]]
        run = f"/runs/{final['id']}"
        of_the_run = [run, f"{run}/games", f"{run}/market", f"/runs/+{final['id']}"]
        hidden_from(course, ann, [*of_the_run, "/competitions/c", "/competitions/c/runs", "/competitions/c/status"])
        hidden_from(course, ann, ["/competitions/c/market"])
        assert send(course, ann, source("early")).status_code == 404
        assert course.get("/competitions", ann) == course.get("/competitions", None) == []
        assert "did you mean" not in course.request("GET", "/competitions/cc", ann).text
        assert course.get("/competitions")[0]["next_run"] is None
        for page in ("competitions/c", "competitions/c/rules", "competitions/c/embed", run[1:]):
            assert httpx.get(f"{course.url}/{page}", trust_env=False).status_code == 404
        for page in ("", "metrics"):
            text = httpx.get(f"{course.url}/{page}", trust_env=False).text
            assert not any(sign in text for sign in ("competitions/c", 'competition="c"'))

        assert change(course, opens=at(days=1)).json()["opens"]
        turn_clock(course, Competition, opens_at=now())
        opened = until(lambda: course.get("/competitions", ann))[0]

        assert (opened["opens"], opened["next_run"] is None) == (None, False)
        board = course.get("/competitions/c/leaderboard", ann)
        assert (board["run"], board["overall"]) == (None, [])
        assert course.get("/competitions/c/runs", ann) == []
        hidden_from(course, ann, of_the_run)
        assert send(course, ann, source("anns")).json()["verdict"] == "accepted"
        names = [row["name"] for row in course.run()["standings"]]
        assert ("anns" in names, "rehearser" in names) == (True, False)
        assert "can't become a draft again" in change(course, opens="never").text


def test_lateness_counts_from_each_students_own_deadline(course, time_machine):
    create(course, deadline=at(days=1))
    add_baseline(course)
    tokens = {login: enter(course, login) for login in ("ann", "bob", "cy", "di")}
    time_machine.move_to(now(), tick=False)
    assert change(course, deadline=at(hours=-25, seconds=30), late_until=at(days=1)).is_success
    course.post("/competitions/c/extensions", {"login": "bob", "until": at(minutes=-10, seconds=30)})
    assert "may cost you marks" in course.get("/competitions/c/status", tokens["ann"])["late_warning"]
    sent = {login: send(course, token, source(f"{login}-late")).json() for login, token in tokens.items()}
    assert [sent[login]["late_minutes"] for login in ("ann", "bob")] == [25 * 60, 10]
    time_machine.move_to(now() + timedelta(seconds=1), tick=True)
    course.post("/competitions/c/submissions/1/revert", token=tokens["cy"])
    course.post("/competitions/c/extensions", {"login": "di", "until": at(hours=1)})
    run = course.run()["id"]

    grades = course.get("/competitions/c/gradebook")["entrants"]
    assert {each["login"]: each["late_minutes"] for each in grades} == {"ann": 1500, "bob": 10, "cy": 0, "di": 0}
    sheet = "Student,ID,SIS Login ID,Lab (1)\n    Points Possible,,,10\n" + "".join(
        f"A,1,{login},\n" for login in tokens
    )
    fill = {"text": sheet, "column": "Lab", "value": "mean", "scale": "-100001:-100000", "late_penalty": 15}
    filled = course.post(f"/competitions/c/gradebook/fill?run={run}", fill)
    assert filled["text"].split()[-4:] == ["A,1,ann,7.00", "A,1,bob,8.50", "A,1,cy,10.00", "A,1,di,10.00"]
    assert any("ann (2 days), bob (1 day)" in note for note in filled["notes"])

    assert change(course, late_until=at(minutes=-1)).is_success
    assert "late uploads ended" in send(course, tokens["ann"], source("later")).text
    assert send(course, tokens["di"], source("extended")).json()["late_minutes"] == 0


def test_the_final_waits_for_the_last_extension_and_is_played_once(course):
    create(course, deadline=at(days=1), late_until=at(days=2), final_at="deadline", games=3)
    ann = enter(course, "ann")
    course.post("/competitions/c/extensions", {"login": "ann", "until": at(days=3)})
    turn_clock(course, Competition, deadline=now() - timedelta(days=2), late_until=now() - timedelta(days=1))
    assert send(course, ann, source("extended")).json()["verdict"] == "accepted"
    course.arena.scheduler.ticks.once()
    assert course.get("/competitions/c/runs") == []

    turn_clock(course, Membership, extension=now() - timedelta(minutes=1))
    run = until(lambda: course.get("/competitions/c/leaderboard")["run"])

    assert (run["final"], run["frozen"], run["games"]) == (True, True, 30)
    assert course.get("/competitions/c/gradebook")["entrants"][0]["agent"] == "extended"
    course.arena.scheduler.ticks.once()
    assert len(course.get("/competitions/c/runs")) == 1


def test_a_server_that_was_down_plays_the_final_when_it_is_back(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        create(course, final_at=at(days=1), games=1)
        enter(course, "ann")
        course.arena.scheduler.ticks.stop()
        turn_clock(course, Competition, final_time=now() - timedelta(days=3))
    with server_thread(tmp_path / "data", database_url) as course:
        assert until(lambda: course.get("/competitions/c/leaderboard")["run"])["final"]


def test_dates_that_dont_fit_together_are_refused(course):
    create(course)
    mistakes = {
        "late uploads need a deadline": {"late_until": "2099-01-02"},
        "not after the deadline": {"deadline": "2099-01-02", "late_until": "2099-01-01"},
        "needs a deadline": {"final_at": "deadline"},
        "taken until 2099-01-03 23:59": {
            "deadline": "2099-01-01",
            "late_until": "2099-01-03",
            "final_at": "2099-01-02",
        },
        "already passed": {"final_at": "2020-01-01"},
        "already ended": {"opens": "2099-01-02", "deadline": "2099-01-01"},
        "would open at 2020-12-28": {"opens": "2020-12-28", "deadline": "2020-03-01"},
        "is not a time": {"opens": "tomorrow"},
    }
    for words, fields in mistakes.items():
        assert words in change(course, **fields).text
    saved = change(course, opens="2099-01-01", deadline="2099-01-01 23:59", final_at="2099-01-01 23:59").json()
    assert saved["opens"] == "2099-01-01T00:00:00Z"
    assert "final is already due" in change(course, opens="now", deadline="2020-01-01", final_at="deadline").text
    overdue = {"name": "d", "game": "adx-one-day", "deadline": "2020-01-01", "final_at": "deadline"}
    assert "final is already due" in course.request("POST", "/competitions", json=overdue).text


def test_a_copy_has_the_settings_limits_baselines_and_teams_but_no_dates(course):
    create(course, limits={"cpu_seconds": 3}, deadline=at(days=1), timezone="Europe/Oslo")
    ann, bob = course.entrant("ann"), course.entrant("bob")
    for login in ("ann", "bob"):
        course.call("PATCH", f"/people/{login}", json={"team": "Ants", "competition": "c"})
    add_baseline(course)
    send(course, ann, source("ants"))

    assert course.post("/competitions", {"name": "hidden", "like": "c"})["opens"] == "never"
    copy = course.post("/competitions", {"name": "d", "like": "c", "settings": {"users": 500}, "opens": "now"})

    assert (copy["entry"], copy["games"], copy["timezone"], copy["deadline"]) == ("upload", 6, "Europe/Oslo", None)
    assert (copy["limits"]["cpu_seconds"], copy["game"]["players"], copy["game"]["settings"]["users"]) == (3, 3, 500)
    statuses = [course.get("/competitions/d/status", token) for token in (ann, bob)]
    assert (statuses[0]["id"], statuses[0]["versions"]) == (statuses[1]["id"], [])
    assert "Bar" in [row["name"] for row in course.run("d")["standings"] if row["baseline"]]
    other_game = course.request("POST", "/competitions", json={"name": "e", "like": "c", "game": "rps"})
    assert "leave out the game" in other_game.text


def test_an_unranked_run_changes_nothing_that_a_student_sees(course):
    create(course)
    ann = enter(course, "ann", "bid = 0.5")
    ranked = course.run()
    seen = ["/competitions/c/status", "/competitions/c/runs", f"/competitions/c/agents/{course.get('/me', ann)['id']}"]
    before = [course.get(path, ann) for path in seen]

    asked = course.run(unranked=True, settings={"reserve": 0.9})

    assert next(row["mean"] for row in asked["standings"] if row["name"] == "ann-bot") == 0  # below the reserve
    assert [course.get(path, ann) for path in seen] == before
    assert course.get("/competitions/c")["game"]["settings"]["reserve"] == 0
    assert course.get("/competitions/c/gradebook")["run"] == ranked["id"]
    hidden_from(course, ann, [f"/runs/{asked['id']}", f"{seen[2]}?run={asked['id']}"])
    game = course.get(f"/runs/{asked['id']}/games")[0]["id"]
    assert course.request("GET", f"/games/{game}", ann).is_client_error
    assert "unranked" in course.request("POST", "/competitions/c/freeze", params={"run": asked["id"]}).text
    assert course.ended(course.post(f"/runs/{asked['id']}/rerun")["id"])["unranked"]
    assert (
        "only an unranked run" in course.request("POST", "/competitions/c/runs", json={"settings": {"users": 9}}).text
    )
